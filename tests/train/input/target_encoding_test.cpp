// Trees that are grown on out-of-fold statistics of the label, and saved as sets of categories.
#include <set>

#include "support/backend.hpp"
#include "support/levels.hpp"
#include "support/ranks/ranks.hpp"

namespace target_encoding_test {

hr::Parameters encoding(hr::Parameters parameters = {}) {
  parameters.cat_encoding = hr::CatEncoding::target;
  return parameters;
}

/// Its categories have very unequal counts, so that those are a statistic too.
const LevelShape skewed{.rows = 3000, .levels = 300, .missing_share = 0.1, .weighted = true, .skewed = true};

/// It splits only on the first feature.
struct FirstFeatureOnly : hr::NewtonGain {
  HEDGEROW_HOST_DEVICE bool admits(const hr::Candidate<2>& split, hr::Real gain, const hr::NodeInfo& node) const {
    return split.feature == 0 && NewtonGain::admits(split, gain, node);
  }
};

class TargetEncoding : public OnBackend {
 protected:
  hr::Forest fit(const hr::Dataset& data, Index rounds, const hr::Parameters& parameters = {},
                 const hr::FitOptions& options = {}) {
    return hr::HistTrainer{context(), hr::SquaredError{}, encoding(parameters)}.fit(data, rounds, options);
  }

  double error(const hr::Forest& forest, LevelShape shape) {
    shape.seed = 99;
    const Table test = LevelTable(shape).table;
    return mean_squared_error(hr::Predictor(context(), forest).predict(test.view()), test.y);
  }

  /// Those that the trees' splits on the categories came from.
  static std::set<Index> statistics_in(const hr::Forest& forest) {
    std::set<Index> used;
    for (const hr::Tree& tree : forest.trees) {
      for (const hr::TreeNode& node : tree.nodes) {
        if (node.is_categorical()) used.insert(hr::detail::SetOrigin::of(node.threshold).value().statistic);
      }
    }
    return used;
  }
};

TEST_F(TargetEncoding, LearnsManyLightCategoriesSoonerThanASearchDoes) {
  const LevelShape shape{.levels = 2000};
  const LevelTable table(shape);
  const hr::Parameters shallow{.max_depth = 3};
  const hr::Forest searched = hr::HistTrainer{context(), hr::SquaredError{}, shallow}.fit(table.dataset(), 15);
  EXPECT_LT(error(fit(table.dataset(), 15, shallow), shape), error(searched, shape) - 0.05);
}

TEST_F(TargetEncoding, DoesNotLeakALabelToItsOwnRow) {
  const LevelShape shape{.levels = 6000, .effect = 0.6};
  const hr::Forest forest = fit(LevelTable(shape).dataset(), 20, {.max_depth = 3});
  EXPECT_EQ(statistics_in(forest), std::set<Index>{0});
  EXPECT_LT(error(forest, shape), 1 + 0.6 * 0.6) << "which is the error without the categories";
}

TEST_F(TargetEncoding, LeavesCategoriesWhoseMeansAreAlikeToTheSearch) {
  LevelTable table({.rows = 3000, .levels = 40});
  for (Index row = 0; row < 3000; ++row)
    table.table.y[row] = (std::fmod(table.table.x[2 * row], 2.0F) == 0) == (table.table.x[2 * row + 1] > 0) ? 1 : -1;
  const hr::Forest forest = fit(table.dataset(), 20);
  EXPECT_LT(mean_squared_error(hr::Predictor(context(), forest).predict(table.table.view()), table.table.y), 0.05);
}

TEST_F(TargetEncoding, LeavesFewCategoriesAndThoseToBeTakenOneAtATime) {
  for (const auto& [levels, onehot] : {std::pair{16, 4}, std::pair{100, 101}}) {
    LevelTable table({.rows = 1000, .levels = levels});
    if (levels == 16) table.categories[0].emplace_back("listed without rows");
    const hr::Parameters parameters{.max_cat_to_onehot = onehot};
    const hr::Forest native = hr::HistTrainer{context(), hr::SquaredError{}, parameters}.fit(table.dataset(), 2);
    EXPECT_EQ(fit(table.dataset(), 2, parameters), native);
  }
}

TEST_F(TargetEncoding, UsesCountsOnlyWhereTheyDiffer) {
  EXPECT_EQ(statistics_in(fit(LevelTable(skewed).dataset(), 5)), (std::set<Index>{0, 1}));
  EXPECT_EQ(statistics_in(fit(LevelTable({.rows = 3000}).dataset(), 5)), std::set<Index>{0});
}

TEST_F(TargetEncoding, HasAStatisticForEachClass) {
  LevelTable table({.rows = 3000, .levels = 90});
  for (Index row = 0; row < 3000; ++row) table.table.y[row] = std::fmod(table.table.x[2 * row], 3.0F);
  const hr::Forest forest = hr::HistTrainer{context(), hr::Softprob{3}, encoding()}.fit(table.dataset(), 6);
  EXPECT_EQ(statistics_in(forest), (std::set<Index>{0, 1, 2}));
  const std::vector<float> chances = hr::Predictor(context(), forest).predict(table.table.view());
  for (Index row = 0; row < 3000; ++row) ASSERT_GT(chances[3 * row + static_cast<Index>(table.table.y[row])], 0.8);
}

TEST_F(TargetEncoding, TakesAnUnseenNameAsOneWithoutRows) {
  LevelTable table(skewed);
  table.categories[0].emplace_back("listed without rows");
  const Table rows{2, {300, -1, 301, -1, 300, 1, 301, 1}, {0, 0, 0, 0}};
  const std::vector<float> found = hr::Predictor(context(), fit(table.dataset(), 10)).predict(rows.view());
  EXPECT_EQ(found[1], found[0]);
  EXPECT_EQ(found[3], found[2]);
}

TEST_F(TargetEncoding, RowsOfNoWeightHaveTheMarginsThatAreLaterPredicted) {
  LevelTable table(skewed);
  for (Index row = 0; row < 3000; row += 3) table.table.w[row] = 0;
  hr::ApproxTrainer trainer{context(), hr::SquaredError{}, encoding({.max_depth = 8})};
  trainer.start(table.dataset());
  for (int round = 0; round < 5; ++round) trainer.step();
  const std::vector<float> margins = context().download(std::span(trainer.margins().data, 3000));
  const std::vector<float> predicted = hr::Predictor(context(), trainer.forest()).predict(table.table.view());
  for (Index row = 0; row < 3000; row += 3) ASSERT_EQ(margins[row], predicted[row]) << row;
  EXPECT_NE(margins, predicted) << "the others take their folds' paths";
}

TEST_F(TargetEncoding, ResumesExactly) {
  const LevelTable table = LevelTable(skewed).relisted(3);
  const hr::Forest begun = fit(table.dataset(), 3);
  EXPECT_EQ(bits_of(fit(table.dataset(), 3, {}, {.from = &begun})), bits_of(fit(table.dataset(), 6)));
}

TEST_F(TargetEncoding, ContinuesOnNewRowsFromTheirPredictions) {
  LevelShape later = skewed;
  later.seed = 2;
  const LevelTable table(later);
  const hr::Forest begun = fit(LevelTable(skewed).dataset(), 3);
  hr::HistTrainer trainer{context(), hr::SquaredError{}, encoding()};
  trainer.start(table.dataset(), {.from = &begun});
  EXPECT_EQ(context().download(std::span(trainer.margins().data, 3000)),
            hr::Predictor(context(), begun).predict(table.table.view()));

  const hr::Forest further = fit(table.dataset(), 2, {}, {.from = &begun});
  EXPECT_EQ(bits_of(fit(table.dataset(), 2, {}, {.from = &further})),
            bits_of(fit(table.dataset(), 4, {}, {.from = &begun})));
}

TEST_F(TargetEncoding, GivesOneModelOnAnyBackendAndOnShuffledRanksWithRowIds) {
  const LevelTable table(skewed);
  hr::DeviceContext<Plain> plain(test_options());
  const auto expected = bits_of(hr::HistTrainer{plain, hr::SquaredError{}, encoding()}.fit(table.dataset(), 3));
  const std::vector<Index> order = Random(1).permutation(3000), ends = {0, 700, 700, 3000};
  on_ranks(3, [&](const hr::ThreadRank& rank) {
    const std::vector<Index> ids(order.begin() + ends[rank.rank()], order.begin() + ends[rank.rank() + 1]);
    LevelTable mine = table;
    mine.table = table.table.select(ids);
    hr::Dataset data = mine.dataset();
    data.row_ids = ids;
    Context own(test_options());
    EXPECT_EQ(bits_of(hr::HistTrainer{own, hr::SquaredError{}, encoding(), rank}.fit(data, 3)), expected);
    return 0;
  });
}

TEST_F(TargetEncoding, GivesOneModelFromSparseRowsAndBatches) {
  const LevelTable table(skewed);
  const auto expected = bits_of(fit(table.dataset(), 3));
  std::vector<Index> offsets = {0};
  std::vector<int> indices;
  std::vector<float> values;
  for (Index cell = 0; cell < 6000; ++cell) {
    if (const float value = table.table.x[cell]; !std::isnan(value)) {
      indices.push_back(static_cast<int>(cell % 2));
      values.push_back(value);
    }
    if (cell % 2 == 1) offsets.push_back(std::ssize(values));
  }
  hr::Dataset sparse = table.dataset();
  sparse.features = hr::csr(3000, 2, offsets.data(), indices.data(), values.data(), std::ssize(values));
  EXPECT_EQ(bits_of(fit(sparse, 3)), expected);

  const hr::Dataset whole = table.dataset();
  const auto in_thirds = [&](const std::function<void(const hr::Batch&)>& visit) {
    for (Index first = 0; first < 3000; first += 1000)
      visit({table.table.view().slice(first, 1000), whole.labels.slice(first, 1000), whole.weights.slice(first, 1000)});
  };
  EXPECT_EQ(bits_of(fit({.categories = table.categories, .batches = in_thirds}, 3)), expected);
}

TEST_F(TargetEncoding, ItsStatisticsCountAsTheirFeature) {
  const LevelTable table(skewed);
  const auto features_of = [](const hr::Tree& tree) {
    std::set<int> used;
    for (const hr::TreeNode& node : tree.nodes) {
      if (!node.is_leaf()) used.insert(node.feature);
    }
    return used;
  };
  for (const hr::Tree& tree : fit(table.dataset(), 4, {.interaction_constraints = {{1}}}).trees)
    EXPECT_EQ(features_of(tree).size(), 1U);
  for (const hr::Tree& tree : fit(table.dataset(), 4, {.colsample_bytree = 0.4, .feature_weights = {0, 1}}).trees)
    EXPECT_EQ(features_of(tree), std::set{1});

  hr::Trainer vetoing{context(), hr::SquaredError{}, encoding(), hr::Parts{.criterion = FirstFeatureOnly{}}};
  const hr::Forest forest = vetoing.fit(table.dataset(), 3);
  EXPECT_EQ(features_of(forest.trees[0]), std::set{0});
  EXPECT_EQ(statistics_in(forest), (std::set<Index>{0, 1}));

  EXPECT_REFUSED(fit(table.dataset(), 1, {.monotone_constraints = {1}}), "feature 0", "no order");
  EXPECT_REFUSED(fit(table.dataset(), 1, {.interaction_constraints = {{2}}}), "0 to 1");
}

}  // namespace target_encoding_test
