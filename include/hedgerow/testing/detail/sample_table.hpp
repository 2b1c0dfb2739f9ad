// The seeded tables on which the checks run.
#pragma once

#include <utility>
#include <vector>

#include <hedgerow/core/random.hpp>
#include <hedgerow/data/cuts.hpp>
#include <hedgerow/data/dataset.hpp>
#include <hedgerow/testing/check_failure.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1::detail {

/// It has features of one byte and of two, missing values, categories and rows of weight zero.
struct SampleTable {
  static constexpr Index features = 12, categorical = 3, levels = 9;

  /// Of the rows with these ids, which alone decide their values. In a sparse table nine values in ten are missing.
  SampleTable(std::vector<Index> row_ids, bool is_sparse) : ids(std::move(row_ids)), sparse(is_sparse) {
    for (const Index id : ids) {
      const RandomKey random(id);
      Real signal = random[features].uniform() - (sparse ? 0.6 : 1.5);
      for (Index feature = 0; feature < features; ++feature) {
        const float value = value_of_cell(feature, random[feature]);
        dense.push_back(value);
        if (is_missing(value)) continue;
        indices.push_back(feature);
        values.push_back(value);
        const Real effect = feature == categorical ? static_cast<float>(static_cast<int>(value) % 3) : value;
        signal += effect / static_cast<double>(1 + feature);
      }
      offsets.push_back(length(values));
      labels.push_back(signal > 0 ? 1 : 0);
      weights.push_back(static_cast<float>(random[features + 1].below(4)));
      gradients.push_back({(-signal).to_float(), (0.5 + random[features + 2].uniform()).to_float()});
    }
    for (Index level = 0; level < levels; ++level) categories[categorical].push_back(join(level));
  }

  /// Every `step`-th of all the rows, from `first`; or none, if that is negative.
  static SampleTable of(bool sparse, Index first = 0, Index step = 1) {
    constexpr Index all_rows = 3000;
    std::vector<Index> ids;
    for (Index id = first; id >= 0 && id < all_rows; id += step) ids.push_back(id);
    return {std::move(ids), sparse};
  }

  /// The same rows in another order.
  SampleTable reversed() const { return {std::vector<Index>(ids.rbegin(), ids.rend()), sparse}; }

  Index rows() const { return length(ids); }
  const char* name() const { return sparse ? "sparse rows" : "dense rows"; }

  Features view() const {
    if (!sparse) return row_major(dense.data(), rows(), features);
    return csr(rows(), features, offsets.data(), indices.data(), values.data(), length(values));
  }

  Dataset dataset() const {
    return Dataset{.features = view(), .labels = labels, .weights = weights, .row_ids = ids, .categories = categories};
  }

  static Cuts cuts() {
    Cuts all;
    for (Index feature = 0; feature < features; ++feature) {
      const int bins = feature == 0 ? 300 : 16;
      std::vector<float> of_feature;
      for (int bin = 1; bin < bins; ++bin) of_feature.push_back((Real(bin) / bins).to_float());
      if (feature == categorical) {
        all.add_categories(levels);
      } else {
        all.add_feature(of_feature);
      }
    }
    return all;
  }

  std::vector<Index> ids;
  bool sparse;
  std::vector<float> dense, values, labels, weights;
  std::vector<Index> offsets = {0}, indices;
  std::vector<GradientPair> gradients;
  Categories categories = Categories(features);

 private:
  float value_of_cell(Index feature, RandomKey random) const {
    const double missing_share = sparse ? 0.9 : 0.2 * static_cast<double>(feature % 2);
    if (random[0].uniform() < missing_share) return missing_value;
    return feature == categorical ? static_cast<float>(random[1].below(levels)) : random[1].uniform().to_float();
  }
};

}  // namespace hedgerow::inline v1::detail
