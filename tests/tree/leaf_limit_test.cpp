#include <hedgerow/model/detail/node_order.hpp>

#include "support/trees/growing.hpp"

namespace leaf_limit_test {

using LeafLimits = Growing;

/// Takes one split at a time from a tree that was grown without a limit, at an eta of 1. Its nodes are numbered by
/// depth and then from the left, which is the order of ties.
hr::Tree one_split_at_a_time(hr::Tree whole, int max_leaves, hr::GrowPolicy policy) {
  std::set<int> leaves = {0};
  while (std::ssize(leaves) < max_leaves) {
    int best = -1;
    for (const int at : leaves) {
      if (whole.nodes[at].is_leaf()) continue;
      if (best < 0 || (policy == hr::GrowPolicy::lossguide && whole.nodes[at].gain > whole.nodes[best].gain)) best = at;
    }
    if (best < 0) break;
    leaves.erase(best);
    leaves.insert({whole.nodes[best].left, whole.nodes[best].right});
  }
  for (const int at : leaves) {
    const hr::TreeNode node = whole.nodes[at];
    whole.nodes[at] = hr::TreeNode{.value = node.base_weight, .base_weight = node.base_weight, .cover = node.cover};
  }
  return hr::detail::in_canonical_order(whole);
}

TEST_F(LeafLimits, GiveTheTreeOfOneSplitAtATime) {
  use(CodedTable(3000, {255, 20, 300, 7, 40}, {4}));
  std::vector<hr::Parameters> cases(3, hr::Parameters{.max_depth = 0, .eta = 1});
  cases[1].max_depth = 5;
  cases[2].subsample = cases[2].colsample_bynode = 0.7;
  cases[2].monotone_constraints = {-1};
  cases[2].interaction_constraints = {{0, 1, 2}, {2, 4}};
  cases[2].histogram_budget = 100000;
  for (hr::Parameters parameters : cases) {
    const hr::Tree whole = grow(parameters).tree;
    for (const hr::GrowPolicy policy : {hr::GrowPolicy::lossguide, hr::GrowPolicy::depthwise}) {
      for (const int leaves : {1, 2, 3, 13, 31, 200, 100000}) {
        parameters.grow_policy = policy;
        parameters.max_leaves = leaves;
        const hr::Tree tree = grow(parameters).tree;
        EXPECT_EQ(leaves_of(tree), std::min<Index>(leaves, leaves_of(whole)));
        EXPECT_TRUE(tree == one_split_at_a_time(whole, leaves, policy)) << leaves << " leaves";
      }
    }
  }
}

TEST_F(LeafLimits, EqualGainsGoByDepthAndThenFromTheLeft) {
  // Three bits, each worth half of the one before, so the splits of a level tie. The right children are the lighter.
  coded = CodedTable(0, {2, 2, 2});
  gradients.clear();
  for (int row = 0; row < 8; ++row) {
    for (const int bit : {4, 2, 1}) coded.table.x.push_back((row & bit) != 0 ? 2 : 1);
    coded.table.y.push_back(0);
    gradients.push_back({static_cast<float>(row), 1});
  }
  hr::Parameters parameters{.eta = 1, .lambda = 0, .grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 3};
  EXPECT_EQ(grow(parameters).margins, (std::vector<float>{-0.5, -0.5, -2.5, -2.5, -5.5, -5.5, -5.5, -5.5}));
  parameters.max_leaves = 6;
  EXPECT_EQ(grow(parameters).margins, (std::vector<float>{0, -1, -2, -3, -4.5, -4.5, -6.5, -6.5}));
}

TEST_F(LeafLimits, ATreeMayBeDeeperThanAPathHasBits) {
  // Each split takes the largest label off the end.
  coded = CodedTable(0, {90});
  gradients.clear();
  for (int row = 0; row < 90; ++row) {
    coded.table.x.push_back(static_cast<float>(row + 1));
    coded.table.y.push_back(0);
    gradients.push_back({static_cast<float>(row % 2 == 0 ? row + 100 : -row - 100), 1});
  }
  hr::Parameters parameters{.max_depth = 0, .eta = 1, .lambda = 0};
  const hr::Tree whole = grow(parameters).tree;
  ASSERT_GT(features_by_depth(whole).size(), 80U);
  parameters.grow_policy = hr::GrowPolicy::lossguide;
  parameters.max_leaves = 80;
  EXPECT_TRUE(grow(parameters).tree == one_split_at_a_time(whole, 80, hr::GrowPolicy::lossguide));
}

}  // namespace leaf_limit_test
