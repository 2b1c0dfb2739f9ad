#include "support/backend.hpp"
#include "support/binned.hpp"

namespace grower_test {

class Growers : public OnBackend {
 protected:
  struct Grown {
    hr::Tree tree;
    std::vector<float> margins;
    bool operator==(const Grown&) const = default;
  };

  Growers() {
    Random random(6);
    for (Index row = 0; row < coded.table.rows(); ++row) {
      const hr::Real signal = hr::Real(coded.code(row, 0) % 40) / 20 + (coded.code(row, 2) == 0 ? 1 : 0);
      gradients.push_back({(signal + random.bell()).to_float(), random.between(0.5, 2).to_float()});
    }
  }

  Grown grow(const hr::GrowerOptions& options, Index page_rows = 1 << 30) {
    const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view(), page_rows);
    hr::Grower grower(context(), options);
    const hr::Tree tree = grower.grow(bins, upload(gradients).span());
    auto margins = upload(std::vector<float>(gradients.size()));
    grower.add_leaf_values(margins.span());
    return {tree, download(margins.span())};
  }

  /// Walks every row through the tree, and checks each node against its own rows.
  void expect_consistent(const Grown& grown, const hr::GrowerOptions& options) {
    const auto& nodes = grown.tree.nodes;
    std::vector<double> g(nodes.size()), h(nodes.size());
    for (Index row = 0; row < coded.table.rows(); ++row) {
      int at = 0;
      for (int depth = 0;; ++depth) {
        g[at] += gradients[row].gradient;
        h[at] += gradients[row].hessian;
        ASSERT_TRUE(options.max_depth == 0 || depth <= options.max_depth);
        if (nodes[at].is_leaf()) break;
        const float value = coded.table.view()(row, nodes[at].feature);
        at = (hr::is_nan(value) ? nodes[at].missing_left : value < nodes[at].threshold) ? nodes[at].left
                                                                                        : nodes[at].right;
      }
      ASSERT_EQ(grown.margins[row], nodes[at].value);
    }
    const auto score = [&](int at) { return g[at] * g[at] / (h[at] + options.regularisation.lambda); };
    for (int at = 0, next = 1; at < hr::detail::length(nodes); ++at) {
      const hr::TreeNode& node = nodes[at];
      ASSERT_NEAR(node.cover, h[at], 1e-4 * h[at]);
      ASSERT_GE(node.cover, options.regularisation.min_child_weight);
      ASSERT_NEAR(node.base_weight,
                  -g[at] / (h[at] + options.regularisation.lambda) * (node.is_leaf() ? options.eta : 1), 1e-3);
      if (node.is_leaf()) continue;
      ASSERT_NEAR(node.gain, score(node.left) + score(node.right) - score(at), 1e-3 * (1 + node.gain));
      ASSERT_EQ(std::pair(node.left, node.right), std::pair(next, next + 1)) << "numbers are breadth first";
      next += 2;
    }
  }

  CodedTable coded{6000, {255, 20, 300, 7, 100}};
  std::vector<hr::GradientPair> gradients;
};

TEST_F(Growers, EveryNodeEqualsARecountOfItsRows) {
  for (const hr::GrowerOptions& options : std::vector<hr::GrowerOptions>{
           {.max_depth = 1},
           {.eta = 1, .max_depth = 9, .regularisation = {.lambda = 5, .min_child_weight = 30}},
           {.max_depth = 0, .regularisation = {.lambda = 0, .min_child_weight = 0}}}) {
    const Grown grown = grow(options);
    EXPECT_GT(grown.tree.nodes.size(), options.max_depth == 0 ? 10000U : 2U * options.max_depth);
    expect_consistent(grown, options);
  }
}

TEST_F(Growers, TheTreeDoesNotDependOnPagesOrTheBudget) {
  const Grown expected = grow({.max_depth = 11});
  EXPECT_TRUE(grow({.max_depth = 11}, 1777) == expected);
  for (const Index budget : {1, 100000, 1000000})
    EXPECT_TRUE(grow({.max_depth = 11, .histogram_budget = budget}) == expected);
}

TEST_F(Growers, DeepTreesKeepToTheBudget) {
  constexpr Index budget = 1 << 20;
  grow({.max_depth = 1});
  const std::size_t all_but_histograms = context().backend().memory_use().peak;
  grow({.max_depth = 20, .histogram_budget = budget});
  EXPECT_LT(context().backend().memory_use().peak, all_but_histograms + 2 * budget)
      << "the nodes take less than one more";
}

TEST_F(Growers, EveryNaNGradientIsAnError) {
  for (std::uint32_t payload = 0; payload < 8; ++payload) {
    gradients[100].gradient = std::bit_cast<float>(0x7fc00000U + payload);
    EXPECT_REFUSED(grow({}), "nan");
  }
}

TEST_F(Growers, AGammaAboveEveryGainLeavesTheRoot) {
  const hr::GrowerOptions options{.regularisation = {.gamma = 1e9}};
  const Grown grown = grow(options);
  EXPECT_EQ(grown.tree.nodes.size(), 1U);
  expect_consistent(grown, options);
}

}  // namespace grower_test
