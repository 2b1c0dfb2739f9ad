// One tree at a time, on a table whose codes are known.
#pragma once

#include "support/backend.hpp"
#include "support/binned.hpp"
#include "support/forms.hpp"
#include "support/trees/trees.hpp"

class Growing : public OnBackend {
 protected:
  struct Grown {
    hr::Tree tree;
    std::vector<float> margins;
    bool operator==(const Grown&) const = default;
  };

  Growing() { use(coded); }

  void use(const CodedTable& table) {
    coded = table;
    gradients.clear();
    Random random(6);
    for (Index row = 0; row < coded.table.rows(); ++row) {
      const bool third_is_missing = coded.table.features > 2 && coded.code(row, 2) == 0;
      const hr::Real signal = hr::Real(coded.code(row, 0) % 40) / 20 + (third_is_missing ? 1 : 0);
      gradients.push_back({(signal + random.bell()).to_float(), random.between(0.5, 2).to_float()});
    }
  }

  /// Also checks that every row, sampled or not, is given the value of the leaf that it reaches.
  Grown grow(const hr::Parameters& parameters, const hr::TreeOptions& options = {}, Index page_rows = 1 << 30) {
    const Compressed<> compressed(coded.table);
    const hr::BinnedMatrix bins(context(), coded.cuts,
                                sparse ? hr::Features(compressed.view()) : hr::Features(coded.table.view()), page_rows);
    EXPECT_EQ(bins.pages()[0].view().sparse(), sparse);
    hr::Grower grower(context(), parameters);
    Grown grown{grower.grow(bins, upload(gradients).span(), options), {}};
    auto margins = upload(std::vector<float>(gradients.size()));
    grower.add_leaf_values(margins.span());
    grown.margins = download(margins.span());
    Index astray = 0;
    for (Index row = 0; row < coded.table.rows(); ++row) {
      astray += grown.margins[row] == grown.tree.nodes[path_of(grown.tree, coded.table, row).back()].value ? 0 : 1;
    }
    EXPECT_EQ(astray, 0);
    return grown;
  }

  CodedTable coded{6000, {255, 20, 300, 7, 100}};
  bool sparse = false;
  std::vector<hr::GradientPair> gradients;
};
