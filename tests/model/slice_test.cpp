#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/model/predictor.hpp>
#include <hedgerow/model/slice.hpp>

#include "support/expect.hpp"
#include "support/trees/forests.hpp"

namespace slice_test {

using namespace hedgerow;
using Floats = std::vector<float>;

/// Rounds of 2, 4 and 2 trees for two outputs. Tree t is one leaf of 2 to the power t.
Forest three_rounds() {
  Forest forest{.features = 1, .base_score = {1000, 2000}, .round_ends = {2, 6, 8}};
  for (int t = 0; t < 8; ++t) forest.trees.push_back(Tree{{TreeNode{.value = static_cast<float>(1 << t)}}, t % 2});
  return forest;
}

Floats predict(const Forest& forest) {
  DeviceContext<Cpu> context;
  return Predictor(context, forest).predict(Floats{0});
}

TEST(Slice, AddsItsOwnRoundsToTheSameBaseScore) {
  EXPECT_EQ(predict(slice(three_rounds(), {0, 1})), (Floats{1001, 2002}));
  EXPECT_EQ(predict(slice(three_rounds(), {1, 2})), (Floats{1020, 2040}));
  EXPECT_EQ(predict(slice(three_rounds(), {1, 3})), (Floats{1084, 2168}));
  for (const Index round : {0, 2, 3}) EXPECT_EQ(predict(slice(three_rounds(), {round, round})), (Floats{1000, 2000}));
}

TEST(Slice, CountsItsRoundsFromZero) {
  const Forest later = slice(three_rounds(), {1, 3});
  EXPECT_EQ(later.round_ends, (std::vector<Index>{4, 6}));
  EXPECT_EQ(slice(later, {1, 2}), slice(three_rounds(), {2, 3}));
}

TEST(Slice, KeepsAllButTheBestRound) {
  Forest forest = small_forest();
  forest.objective = "count:poisson";
  forest.objective_parameters = {{"max_delta_step", "0.5"}};
  forest.feature_names = {"age", "city"};
  forest.categories = {{}, {"Lima", "Oslo"}};
  forest.trees[1].weight = 0.5;
  forest.attributes = {{"owner", "me"}};
  Forest stopped = forest;
  stopped.attributes.insert({{"best_iteration", "0"}, {"best_score", "0.25"}, {"best_ntree_limit", "1"}});
  EXPECT_EQ(slice(stopped, {}), forest);
}

TEST(Slice, RefusesRoundsThatTheForestLacks) {
  EXPECT_REFUSED(slice(three_rounds(), {1, 4}), "from 1 up to 4", "has 3");
  EXPECT_REFUSED(slice(three_rounds(), {2, 1}), "from 2 up to 1");
  EXPECT_REFUSED(slice(three_rounds(), {-1, 3}), "from -1");
  Forest short_of_trees = three_rounds();
  short_of_trees.trees.pop_back();
  EXPECT_REFUSED(slice(short_of_trees, {}), "7 trees", "hold 8");
}

}  // namespace slice_test
