#include <map>

#include "support/levels.hpp"
#include "support/one_model.hpp"
#include "support/trees/growing.hpp"

namespace random_thresholds_test {

class ExtraTrees : public Growing {};

TEST_F(ExtraTrees, DrawUniformlyAmongTheThresholdsWithinANode) {
  use(CodedTable(400, {20}));
  for (Index row = 0; row < coded.table.rows(); ++row) {
    coded.table.x[row] = static_cast<float>(6 + row % 5);  // which leaves the other bins empty
    gradients[row] = {coded.table.x[row], 1};
  }
  std::map<float, int> counts;
  for (Index round = 0; round < 200; ++round)
    ++counts[grow({.max_depth = 1, .lambda = 0, .extra_trees = true}, {.round = round}).tree.nodes[0].threshold];
  EXPECT_EQ(counts.size(), 4U);
  for (const float threshold : {7.0F, 8.0F, 9.0F, 10.0F}) EXPECT_NEAR(counts[threshold], 50, 20);
  EXPECT_EQ(leaves_of(grow({.max_depth = 0, .lambda = 0, .extra_trees = true}).tree), 5)
      << "every draw divides its node";
}

class ExtraForests : public Everywhere {};

TEST_F(ExtraForests, AreOneModelThatDependsOnTheSeed) {
  const LevelTable rows({.rows = 3000, .levels = 20, .missing_share = 0.1, .weighted = true}),
      test({.levels = 20, .seed = 2});
  const hr::Forest forest =
      fit_everywhere(rows.table, hr::SquaredError{}, {.max_depth = 4, .extra_trees = true}, 20, rows.categories);
  EXPECT_LT(mean_squared_error(predict(forest, test.table), test.table.y), 1.12) << "the noise alone gives 1";
  EXPECT_NE(hr::HistTrainer(context(), hr::SquaredError{}, {.max_depth = 4, .seed = 1, .extra_trees = true})
                .fit(rows.dataset(), 20),
            forest);
}

}  // namespace random_thresholds_test
