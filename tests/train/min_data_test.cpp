// The least number of rows in a leaf.
#include <map>

#include "support/forms.hpp"
#include "support/levels.hpp"
#include "support/one_model.hpp"

namespace min_data_test {

class MinData : public Everywhere {
 protected:
  /// The fewest rows of positive weight in any leaf.
  Index smallest_leaf(const hr::Forest& forest, const Table& table) {
    const std::vector<float> leaves = hr::Predictor(context(), forest).predict(table.view(), {hr::Output::leaf});
    const Index trees = std::ssize(forest.trees);
    Index least = table.rows();
    for (Index tree = 0; tree < trees; ++tree) {
      std::map<float, Index> counts;
      for (Index row = 0; row < table.rows(); ++row)
        counts[leaves[row * trees + tree]] += table.w.empty() || table.w[row] > 0 ? 1 : 0;
      EXPECT_EQ(2 * counts.size() - 1, forest.trees[tree].nodes.size()) << "a leaf has no rows";
      for (const auto& [leaf, count] : counts) least = std::min(least, count);
    }
    return least;
  }

  static std::vector<hr::Parameters> settings() {
    return {{},
            {.max_bin = 1000, .monotone_constraints = {0, 1}},
            {.max_depth = 0, .grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 40},
            {.max_cat_to_onehot = 1000, .histogram_budget = 1},
            {.colsample_bytree = 0.6, .colsample_bynode = 0.5},
            {.extra_trees = true},
            {.multi_strategy = hr::MultiStrategy::multi_output_tree}};
  }

  LevelTable levels{{.rows = 1500, .levels = 200, .missing_share = 0.02, .skewed = true}};
};

TEST_F(MinData, IsMinChildWeightWhereEveryHessianIsOne) {
  LevelTable numbers = levels;
  numbers.table = Table::random({.rows = 1000});
  numbers.categories = {};
  for (const LevelTable& data : {levels, numbers}) {
    for (hr::Parameters by_count : settings()) {
      hr::Parameters by_weight = by_count;
      by_weight.min_child_weight = by_count.min_data_in_leaf = 37;
      const auto fit = [&](const hr::Parameters& parameters) {
        return hr::HistTrainer(context(), hr::SquaredError{}, parameters).fit(data.dataset(), 3);
      };
      EXPECT_EQ(fit(by_count), fit(by_weight));
    }
  }
}

TEST_F(MinData, CountsRowsWhateverTheirWeightsAndHessians) {
  Table table = levels.table;
  Random random(1);
  for (float& label : table.y) {
    label = std::clamp(std::floor(label + 1.5F), 0.0F, 2.0F);
    table.w.push_back(random.below(5) == 0 ? 0 : hr::exp(2 * random.bell()).to_float());
  }
  for (hr::Parameters parameters : settings()) {
    parameters.min_child_weight = 0;
    const auto fit = [&] { return fit_everywhere(table, hr::Softprob(3), parameters, 2, levels.categories); };
    EXPECT_LT(smallest_leaf(fit(), table), 25);
    parameters.min_data_in_leaf = 25;
    const Index smallest = smallest_leaf(fit(), table);
    EXPECT_GE(smallest, 25);
    EXPECT_LE(smallest, 27);
  }
}

TEST_F(MinData, HoldsForSparseRowsAndBesideAnOutlier) {
  for (const hr::Absent absent : {hr::Absent::missing, hr::Absent::zero}) {
    const Table wide = Table::random({.rows = 1500, .features = 60});
    Table table = absent == hr::Absent::zero ? mostly_zeros(wide, 12) : thinned(wide, 12);
    table.y[0] = 1e9;
    const Compressed rows(table, {.absent = absent});
    hr::HistTrainer trainer(context(), hr::SquaredError{},
                            {.base_score = {0}, .absent = absent, .min_data_in_leaf = 12});
    const hr::Forest forest = trainer.fit({.features = rows.view(), .labels = table.y}, 2);
    EXPECT_EQ(smallest_leaf(forest, table), 12);
    EXPECT_EQ(trainer.fit(table.dataset(), 2), forest);
  }
}

TEST_F(MinData, RefusesWhatCouldBreakIt) {
  const auto trainer = [&](hr::Parameters parameters, int least = 5) {
    parameters.min_data_in_leaf = least;
    return hr::HistTrainer(context(), hr::SquaredError{}, parameters);
  };
  EXPECT_REFUSED(trainer({}, -1), "min_data_in_leaf=-1 is out of range");
  EXPECT_REFUSED(trainer({.grow_policy = hr::GrowPolicy::symmetric}), "cannot keep to min_data_in_leaf");
  EXPECT_REFUSED(trainer({.cat_encoding = hr::CatEncoding::target}), "cannot keep to min_data_in_leaf");
  EXPECT_REFUSED(trainer({}).refit(trainer({}).fit(levels.dataset(), 1), levels.dataset()), "cannot keep to");
}

}  // namespace min_data_test
