#include <hedgerow/model/importance.hpp>

#include "support/expect.hpp"
#include "support/trees/forests.hpp"

namespace importance_test {

using namespace hedgerow;
using ByFeature = std::map<Index, Importance>;

Tree stump(int feature, float gain, float cover) {
  return {{{.left = 2, .right = 1, .feature = feature, .gain = gain, .cover = cover}, {.cover = 1}, {.cover = 1}}};
}

Forest forest_of(const std::vector<Tree>& trees, Index features = 4) {
  return {.features = features, .base_score = {0, 0}, .trees = trees, .round_ends = {detail::length(trees)}};
}

TEST(Importance, SumsTheSplitsOfEveryOutputWhateverTheTreesWeigh) {
  Forest forest = forest_of({stump(3, 8, 10), stump(0, 1, 2), stump(3, 3, 5)});
  forest.trees[2].output = 1;
  forest.trees[2].weight = 0.25;
  const ByFeature features = feature_importance(forest);
  EXPECT_EQ(features, (ByFeature{{0, {1, 1, 2}}, {3, {2, 11, 15}}}));
  EXPECT_EQ(features.at(3).mean_gain(), 5.5);
  EXPECT_EQ(features.at(3).mean_cover(), 7.5);
}

TEST(Importance, LeavesOutWhatPruningLeftBehind) {
  Tree pruned = stump(0, 4, 6);
  pruned.nodes[1] = TreeNode{.feature = 1, .gain = 100};
  pruned.nodes.push_back({.left = 4, .right = 5, .feature = 2, .gain = 100});
  pruned.nodes.resize(6, {.feature = 0x7FFFFFFF});
  EXPECT_EQ(feature_importance(forest_of({pruned})), (ByFeature{{0, {1, 4, 6}}}));
}

TEST(Importance, IsZeroWithoutSplits) {
  EXPECT_EQ(feature_importance(forest_of({})), ByFeature{});
  EXPECT_EQ(feature_importance(forest_of({Tree{{TreeNode{.cover = 9}}}})), ByFeature{});
  EXPECT_EQ(Importance{}.mean_gain(), 0);
  EXPECT_EQ(Importance{}.mean_cover(), 0);
}

TEST(Importance, KeepsSmallGainsBesideALargeOne) {
  EXPECT_EQ(feature_importance(forest_of({stump(0, 0x1p30, 1), stump(0, 1, 1)})).at(0).total_gain, 0x1p30 + 1);
}

TEST(Importance, TakesAnyDepthAndAnyNumberOfFeatures) {
  constexpr int depth = 200'000, last = Cuts::most_features - 1;
  Tree chain{std::vector<TreeNode>(2 * depth + 1)};
  for (int at = 0; at < 2 * depth; at += 2) {
    chain.nodes[at] = TreeNode{.left = at + 1, .right = at + 2, .feature = last, .gain = 1};
  }
  EXPECT_EQ(feature_importance(forest_of({chain}, last + 1)), (ByFeature{{last, {depth, depth, 0}}}));
}

TEST(Importance, RefusesAForestThatIsUnsafeToWalk) {
  Forest forest = small_forest();
  forest.trees[0].nodes[2].left = 2;
  EXPECT_REFUSED(feature_importance(forest), "node 2 of tree 0", "another parent");
}

}  // namespace importance_test
