// Splits on many categories gather those that really differ, and no others.
#include "support/backend.hpp"
#include "support/levels.hpp"
#include "support/ranks/ranks.hpp"

namespace shrinkage_test {

struct Halved : hr::NewtonGain {
  HEDGEROW_HOST_DEVICE hr::Real gain(const hr::Candidate<2>& split, const hr::NodeInfo& node) const {
    return NewtonGain::gain(split, node) / 2;
  }
};

class ManyLevels : public OnBackend {
 protected:
  hr::Forest fit(const LevelTable& table, const hr::Parameters& parameters = {}, Index rounds = 20) {
    return hr::Trainer<Tested>(context(), hr::SquaredError{}, parameters).fit(table.dataset(), rounds);
  }

  /// The mean squared error on new rows, of which 1 is noise.
  double error(const hr::Forest& forest, LevelShape shape) {
    shape.seed = 99;
    const LevelTable test(shape);
    return mean_squared_error(hr::Predictor(context(), forest).predict(test.table.view()), test.table.y);
  }

  static std::size_t largest_set(const hr::Forest& forest) {
    std::size_t largest = 0;
    for (const hr::Tree& tree : forest.trees) {
      for (const auto& set : tree.category_sets) largest = std::max(largest, set.size());
    }
    return largest;
  }
};

TEST_F(ManyLevels, ThatSayNothingDoNoHarm) {
  const LevelShape shape{.levels = 2000, .effect = 0};
  const hr::Forest forest = fit(LevelTable(shape));
  EXPECT_EQ(largest_set(forest), 1U);
  EXPECT_LT(error(forest, shape), 1.06);
}

TEST_F(ManyLevels, ThatDifferAreGathered) {
  const LevelShape shape{.levels = 500};
  const LevelTable table(shape);
  EXPECT_LT(error(fit(table), shape), 1.2);
  EXPECT_GT(error(fit(table, {.max_cat_to_onehot = 4294967295}), shape), 1.4);
}

TEST_F(ManyLevels, ThatAreReliableAreLearntInFull) {
  const LevelShape shape{.rows = 2000, .levels = 250, .effect = 10};
  EXPECT_LT(error(fit(LevelTable(shape), {.max_depth = 3, .eta = 0.1}, 150), shape), 1.4);
}

TEST_F(ManyLevels, ResumeExactly) {
  const LevelTable table({.rows = 2000, .effect = 3});
  hr::HistTrainer trainer{context(), hr::SquaredError{}};
  const hr::Forest begun = trainer.fit(table.dataset(), 8);
  EXPECT_EQ(bits_of(trainer.fit(table.dataset(), 8, {.from = &begun})), bits_of(trainer.fit(table.dataset(), 16)));
}

TEST_F(ManyLevels, HoldForClassesUnderACriterionOfOtherUnitsAndOnRanks) {
  LevelTable table({.rows = 4000, .levels = 200, .effect = 2, .weighted = true});
  for (float& label : table.table.y) label = label < -1 ? 0.0F : label < 1 ? 1.0F : 2.0F;
  const auto fit_classes = [&](Context& on, const Table& rows, const hr::AnyCollective& ranks) {
    hr::Dataset data = rows.dataset();
    data.categories = table.categories;
    const hr::Parts parts{.criterion = Halved{}, .collective = ranks};
    return hr::Trainer{on, hr::Softprob{3}, hr::Parameters{.max_depth = 4}, parts}.fit(data, 3);
  };
  const hr::Forest expected = fit_classes(context(), table.table, {});
  EXPECT_GT(largest_set(expected), 20U);
  const hr::Forest usual = hr::HistTrainer{context(), hr::Softprob{3}, {.max_depth = 4}}.fit(table.dataset(), 3);
  for (int tree = 0; tree < 9; ++tree) EXPECT_EQ(expected.trees[tree].category_sets, usual.trees[tree].category_sets);
  const std::vector<Table> shards = table.table.shards(3);
  on_ranks(3, [&](const hr::ThreadRank& rank) {
    Context own(test_options());
    EXPECT_EQ(bits_of(fit_classes(own, shards[rank.rank()], rank)), bits_of(expected));
    return 0;
  });
}

TEST_F(ManyLevels, TheUnitsOfWeightsAndLabelsChangeNoSplit) {
  LevelTable table({.levels = 300, .weighted = true});
  const hr::Parameters free{.max_depth = 4, .lambda = 0, .min_child_weight = 0};
  const hr::Forest expected = fit(table, free, 3);
  ASSERT_GT(largest_set(expected), 20U);
  for (float& weight : table.table.w) weight *= 0x1p30F;
  for (float& label : table.table.y) label *= 0x1p-20F;
  const hr::Forest scaled = fit(table, free, 3);
  for (int tree = 0; tree < 3; ++tree) EXPECT_EQ(scaled.trees[tree].category_sets, expected.trees[tree].category_sets);
}

TEST_F(ManyLevels, AMeanGradientIsNotNoise) {
  const LevelTable table({.levels = 300, .effect = 3});
  EXPECT_GT(largest_set(fit(table, {.max_depth = 1, .lambda = 0, .base_score = {1000}}, 1)), 20U);
}

TEST_F(ManyLevels, OneOutlierDoesNotHideThem) {
  const LevelShape shape{.levels = 10};
  LevelTable table(shape);
  for (const float label : {1e9F, -1e9F}) {  // two rows alike, which no split can part
    table.table.x.insert(table.table.x.end(), {0, 100});
    table.table.y.push_back(label);
  }
  EXPECT_LT(error(fit(table, {.base_score = {0}}), shape), 1.1);
}

TEST_F(ManyLevels, GiveThePlainLoopsTreesAtAnyLimitOnASet) {
  hr::DeviceContext<Plain> plain(test_options());
  for (const int levels : {5, 100, 257, 3000}) {
    const LevelTable table({.levels = levels, .effect = 3, .missing_share = 0.1});
    for (const int limit : {1, 64, 256, 300, 100000}) {
      const hr::Parameters parameters{.max_depth = 5, .max_cat_threshold = limit};
      const hr::Forest expected = hr::Trainer<Plain>(plain, hr::SquaredError{}, parameters).fit(table.dataset(), 2);
      ASSERT_EQ(bits_of(fit(table, parameters, 2)), bits_of(expected)) << levels << " levels, at most " << limit;
    }
  }
}

TEST_F(ManyLevels, GiveOneModelInAnyOrderOfRows) {
  LevelTable table({.levels = 700, .missing_share = 0.1, .weighted = true});
  const hr::Forest expected = fit(table, {}, 3);
  table.table = table.table.select(Random(3).permutation(table.table.rows()));
  EXPECT_EQ(bits_of(fit(table, {}, 3)), bits_of(expected));
}

}  // namespace shrinkage_test
