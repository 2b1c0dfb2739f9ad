#include "support/trees/growing.hpp"

namespace grower_test {

class Growers : public Growing {
 protected:
  template <class BackendT>
  hr::Tree tree_on(hr::DeviceContext<BackendT>& on, const hr::Parameters& parameters) {
    const hr::BinnedMatrix bins(on, coded.cuts, coded.table.view());
    return hr::Grower(on, parameters).grow(bins, hr::Buffer(on, gradients).span());
  }

  /// Walks every row through the tree, and checks each node against its own rows.
  void expect_consistent(const Grown& grown, const hr::Parameters& options) {
    const auto& nodes = grown.tree.nodes;
    std::vector<double> g(nodes.size()), h(nodes.size());
    for (Index row = 0; row < coded.table.rows(); ++row) {
      const std::vector<int> path = path_of(grown.tree, coded.table, row);
      ASSERT_TRUE(options.max_depth == 0 || std::ssize(path) <= options.max_depth + 1);
      for (const int at : path) {
        g[at] += gradients[row].gradient;
        h[at] += gradients[row].hessian;
      }
    }
    const auto score = [&](int at) { return g[at] * g[at] / (h[at] + options.lambda); };
    for (int at = 0, next = 1; at < hr::detail::length(nodes); ++at) {
      const hr::TreeNode& node = nodes[at];
      ASSERT_NEAR(node.cover, h[at], 1e-4 * h[at]);
      ASSERT_GE(node.cover, options.min_child_weight);
      ASSERT_NEAR(node.base_weight, -g[at] / (h[at] + options.lambda) * (node.is_leaf() ? options.eta : 1), 1e-3);
      if (node.is_leaf()) continue;
      ASSERT_NEAR(node.gain, score(node.left) + score(node.right) - score(at), 1e-3 * (1 + node.gain));
      ASSERT_EQ(std::pair(node.left, node.right), std::pair(next, next + 1)) << "numbers are breadth first";
      next += 2;
    }
  }
};

TEST_F(Growers, EveryNodeEqualsARecountOfItsRows) {
  for (const hr::Parameters& options :
       std::vector<hr::Parameters>{{.max_depth = 1},
                                   {.max_depth = 9, .eta = 1, .lambda = 5, .min_child_weight = 30},
                                   {.max_depth = 0, .lambda = 0, .min_child_weight = 0}}) {
    const Grown grown = grow(options);
    EXPECT_GT(grown.tree.nodes.size(), options.max_depth == 0 ? 10000U : 2U * options.max_depth);
    expect_consistent(grown, options);
  }
}

TEST_F(Growers, TheTreeDoesNotDependOnPagesOrTheBudget) {
  const Grown expected = grow({.max_depth = 11});
  EXPECT_TRUE(grow({.max_depth = 11}, {}, 1777) == expected);
  for (const Index budget : {1, 100000, 1000000})
    EXPECT_TRUE(grow({.max_depth = 11, .histogram_budget = budget}) == expected);
}

TEST_F(Growers, TunedLoopsOnAnyDeviceGrowThePlainOnesTree) {
  std::vector<int> bins(40, 255);
  bins[1] = 3;
  bins[4] = bins[9] = 700;
  const std::vector<CodedTable> tables = {CodedTable(5000, std::vector(40, 255)), CodedTable(5000, bins),
                                          CodedTable(5000, bins, {0, 1, 9, 12}), CodedTable(5000, std::vector(40, 9))};
  const std::vector<hr::Parameters> settings = {
      hr::Parameters{.max_depth = 9, .max_cat_threshold = 20}, hr::Parameters{.colsample_bynode = 0.3},
      hr::Parameters{.colsample_bytree = 0.5, .colsample_bylevel = 0.9},
      hr::Parameters{.colsample_bynode = 0.4, .interaction_constraints = {{0, 2, 3, 4, 5, 6, 7}, {1, 2, 9, 12, 13}}}};
  hr::DeviceContext<Plain> plain(test_options());
  for (const CodedTable& table : tables) {
    use(table);
    for (const hr::Parameters& parameters : settings) {
      const hr::Tree expected = tree_on(plain, parameters);
      EXPECT_TRUE(tree_on(context(), parameters) == expected);
#ifdef __CUDACC__  // the loops on groups, which other backends run, with lanes that really run at once
      hr::DeviceContext<Untuned> untuned(test_options());
      EXPECT_TRUE(tree_on(untuned, parameters) == expected);
#endif
      for (const Tested::Options& options : lesser_options()) {
        Context lesser(options);
        EXPECT_TRUE(tree_on(lesser, parameters) == expected);
      }
    }
  }
}

TEST_F(Growers, DeepTreesKeepToTheBudget) {
  constexpr Index budget = 1 << 20;
  grow({.max_depth = 1});
  const std::size_t all_but_histograms = context().backend().memory_use().peak;
  EXPECT_EQ(features_by_depth(grow({.max_depth = 20, .histogram_budget = budget}).tree).size(), 20U);
  grow({.max_depth = 0, .histogram_budget = budget});
  grow({.max_depth = 0, .grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 1000, .histogram_budget = budget});
  EXPECT_LT(context().backend().memory_use().peak, all_but_histograms + 2 * budget)
      << "the nodes take less than one more";
}

TEST_F(Growers, EveryNaNGradientIsAnError) {
  for (std::uint32_t payload = 0; payload < 8; ++payload) {
    gradients[100].gradient = std::bit_cast<float>(0x7fc00000U + payload);
    EXPECT_REFUSED(grow({}), "nan");
  }
}

TEST_F(Growers, CheckTheConstraintsOnEachTable) {
  hr::Grower grower(context(), {.monotone_constraints = {1}});
  const auto pairs = upload(std::vector(50, hr::GradientPair{1, 1}));
  const auto grow_on = [&](const CodedTable& coded_table) {
    return grower.grow(hr::BinnedMatrix(context(), coded_table.cuts, coded_table.table.view()), pairs.span());
  };
  EXPECT_EQ(grow_on(CodedTable(50, {9, 9}, {1})).nodes.size(), 1U);
  EXPECT_REFUSED(grow_on(CodedTable(50, {9, 9}, {0})), "feature 0", "no order");
}

TEST_F(Growers, AGammaAboveEveryGainLeavesTheRoot) {
  const hr::Parameters options{.gamma = 1e9};
  const Grown grown = grow(options);
  EXPECT_EQ(grown.tree.nodes.size(), 1U);
  expect_consistent(grown, options);
}

}  // namespace grower_test
