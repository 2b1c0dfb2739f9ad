#include <cmath>

#include <hedgerow/metric/host_metric.hpp>

#include "support/backend.hpp"
#include "support/ranks/ranks.hpp"
#include "support/tables.hpp"

namespace folds_test {

class Folds : public OnBackend {
 protected:
  /// Each row's fold, or -1.
  std::vector<int> deal(const hr::AnyObjective<Tested>& objective, const hr::Dataset& data, int count, Index seed = 0) {
    const hr::detail::Folds<Tested> folds({hr::Team(context()), objective, hr::Parameters{.seed = seed}}, data,
                                          hr::detail::EqualFolds{count});
    folding = folds.folding();
    std::vector<int> fold_of(data.features.rows(), -1);
    for (int fold = 0; fold < count; ++fold) {
      const std::vector<float> weights = folds.weights(fold, true);
      for (std::size_t row = 0; row < weights.size(); ++row) fold_of[row] += weights[row] > 0 ? fold + 1 : 0;
    }
    return fold_of;
  }

  static std::vector<double> means(const hr::CrossValidation& result) {
    std::vector<double> values(result.rounds.size());
    std::ranges::transform(result.rounds, values.begin(), [](const auto& scores) { return scores.back().value; });
    return values;
  }

  hr::Folding folding = hr::Folding::random;
};

TEST_F(Folds, OfAClassifierEachHaveTheirShareOfEveryClass) {
  const Table table = Table::random({.rows = 503, .classes = 4, .weighted = true});
  const std::vector<int> fold_of = deal(hr::Softprob(4), table.dataset(), 7);
  EXPECT_EQ(folding, hr::Folding::stratified);
  std::vector<std::vector<int>> counts(5, std::vector<int>(7));  // of each class, and of all
  for (Index row = 0; row < table.rows(); ++row) {
    ASSERT_EQ(fold_of[row] >= 0, table.w[row] > 0);
    if (fold_of[row] < 0) continue;
    ++counts[static_cast<int>(table.y[row])][fold_of[row]];
    ++counts[4][fold_of[row]];
  }
  for (const std::vector<int>& of_class : counts) EXPECT_LE(std::ranges::max(of_class) - std::ranges::min(of_class), 1);
  EXPECT_NE(deal(hr::Softprob(4), table.dataset(), 7, 1), fold_of);
}

TEST_F(Folds, KeepGroupsWhole) {
  const Table table = Table::random({.rows = 60, .classes = 2});
  std::vector<int> groups(60);
  for (int row = 0; row < 60; ++row) groups[row] = 100 - row / 10;
  const hr::Dataset data{.features = table.view(), .labels = table.y, .groups = groups};
  const std::vector<int> fold_of = deal(hr::Logistic{}, data, 3);
  EXPECT_EQ(folding, hr::Folding::by_group);
  for (int row = 0; row < 60; ++row) EXPECT_EQ(fold_of[row], fold_of[row - row % 10]);
  for (int fold = 0; fold < 3; ++fold) EXPECT_EQ(std::ranges::count(fold_of, fold), 20);
  EXPECT_REFUSED(deal(hr::Logistic{}, data, 7), "7 folds of 6 groups");
  EXPECT_REFUSED(deal(hr::Logistic{}, table.dataset(), 1), "at least 2");
}

TEST_F(Folds, FollowTheRowsIdsAndNotTheirOrder) {
  const Table table = Table::random({.rows = 200, .classes = 2});
  std::vector<Index> backwards(200);
  for (Index row = 0; row < 200; ++row) backwards[row] = 199 - row;
  const Table reversed = table.select(backwards);
  std::vector<int> fold_of =
      deal(hr::Logistic{}, {.features = reversed.view(), .labels = reversed.y, .row_ids = backwards}, 5);
  std::ranges::reverse(fold_of);
  EXPECT_EQ(fold_of, deal(hr::Logistic{}, {.features = table.view(), .labels = table.y}, 5));
}

TEST_F(Folds, HoldOutAShareOfEachClassButNeverAllOfOne) {
  std::vector<float> y(101);
  for (int row = 0; row < 100; ++row) y[row] = row < 80 ? 0 : 1;
  y[100] = 2;
  const auto held_out = [&](double fraction) {
    const hr::detail::Folds<Tested> folds({hr::Team(context()), hr::Softprob(3), hr::Parameters{}},
                                          hr::Dataset{.features = y, .labels = y}, hr::detail::HeldOutShare{fraction});
    std::vector<float> counts(3);
    const std::vector<float> weights = folds.weights(0, true);
    for (int row = 0; row < 101; ++row) counts[static_cast<int>(y[row])] += weights[row];
    return counts;
  };
  EXPECT_EQ(held_out(0.25), (std::vector<float>{20, 5, 0}));
  EXPECT_EQ(held_out(0.999), (std::vector<float>{79, 19, 0}));
  EXPECT_REFUSED(held_out(0.001), "holds out none of the 101 rows");
}

TEST_F(Folds, AreScoredByAHostMetricAsByItsTwinOnTheDevice) {
  const Table table = Table::random({.rows = 300, .weighted = true});
  const hr::HostMetric mean_error("mean_error", [](const hr::HostRows& rows) {
    double sum = 0, weight = 0;
    for (Index row = 0; row < rows.labels.rows; ++row) {
      EXPECT_GT(rows.weights(row, 0), 0);
      sum += rows.weights(row, 0) * std::abs(double{rows.labels(row, 0)} - rows.predictions(row, 0));
      weight += rows.weights(row, 0);
    }
    return sum / weight;
  });
  on_ranks(3, [&](const hr::ThreadRank& rank) {
    std::vector<Index> mine;
    for (Index row = rank.rank(); row < table.rows() && rank.rank() > 0; row += 2) mine.push_back(row);
    const Table share = table.select(mine);
    Context own(test_options());
    hr::HistTrainer trainer{own, hr::SquaredError{}, {}, rank};
    trainer.set_metrics({hr::MeanAbsoluteError{}, mean_error});
    for (const auto& scores : trainer.cross_validate(share.dataset(), 2, {.folds = 3}).rounds)
      EXPECT_NEAR(scores[1].value, scores[0].value, 1e-9);
    return 0;
  });
}

TEST_F(Folds, StopOnceNoRoundGainsMoreThanTheTolerance) {
  const Table table = Table::random({.rows = 500});
  hr::HistTrainer trainer{context(), hr::SquaredError{}, {.max_depth = 2, .eta = 0.1}};
  const std::vector<double> all = means(trainer.cross_validate(table.dataset(), 30));
  const double tolerance = all[9] - all[10];
  const hr::CrossValidation result = trainer.cross_validate(
      table.dataset(), 30, {.early_stopping_rounds = 1, .early_stopping_tolerance = tolerance * 1.001});
  Index best = 0;
  while (all[best + 1] < all[best] - tolerance * 1.001) ++best;
  EXPECT_LE(best, 9);
  EXPECT_EQ(result.best_round, best);
  EXPECT_EQ(std::ssize(result.rounds), best + 2);
  EXPECT_REFUSED(trainer.cross_validate(table.dataset(), 1, {.early_stopping_tolerance = -1}), "tolerance=-1");
}

TEST_F(Folds, ScoreAsSeparateTablesWould) {
  const Table table = Table::random({.rows = 900, .weighted = true});
  hr::HistTrainer trainer{context(), hr::SquaredError{}, {.max_bin = 32}};
  const hr::CrossValidation result = trainer.cross_validate(table.dataset(), 3, {.folds = 2});
  const std::vector<int> fold_of = deal(hr::SquaredError{}, table.dataset(), 2);
  std::vector<Index> rows[2];
  for (Index row = 0; row < table.rows(); ++row) rows[fold_of[row] == 1 ? 1 : 0].push_back(row);
  std::vector<double> scores;
  for (const int fold : {0, 1}) {
    const Table held_out = table.select(rows[fold]);
    trainer.fit(table.select(rows[1 - fold]).dataset(), 3,
                {.validation = {{.data = held_out.dataset()}},
                 .on_round = [&](const hr::Progress& progress) { scores.push_back(progress.scores[0].value); }});
  }
  EXPECT_EQ(result.folding, hr::Folding::random);
  for (int round = 0; round < 3; ++round) {
    EXPECT_DOUBLE_EQ(result.rounds[round][0].value, (scores[round] + scores[3 + round]) / 2);
    EXPECT_NEAR(result.rounds[round][0].deviation, std::abs(scores[round] - scores[3 + round]) / 2, 1e-12);
  }
}

TEST_F(Folds, StopByTheirMeanAndAreTheSameInBatchesAndOnRanks) {
  const Table table = Table::random({.rows = 500, .classes = 2});
  const hr::Parameters parameters{.eta = 1, .subsample = 0.8};
  const hr::FoldOptions options{.folds = 3, .early_stopping_rounds = 3};
  hr::HistTrainer trainer{context(), hr::Logistic{}, parameters};
  const hr::CrossValidation result = trainer.cross_validate(table.dataset(), 100, options);
  const std::vector<double> expected = means(result);
  EXPECT_EQ(result.best_round, std::ranges::min_element(expected) - expected.begin());
  EXPECT_EQ(std::ssize(expected), result.best_round + 4);

  const auto part = [&](Index first, Index count) {
    return hr::Batch{table.view().slice(first, count), hr::InputView(table.y).slice(first, count)};
  };
  hr::Dataset batched;
  batched.batches = [&](const auto& visit) {
    for (Index first = 0; first < 500; first += 125) visit(part(first, 125));
  };
  EXPECT_EQ(means(trainer.cross_validate(batched, 100, options)), expected);
  on_ranks(3, [&](const hr::ThreadRank& rank) {
    const hr::Batch mine = rank.rank() == 0 ? part(0, 111) : rank.rank() == 1 ? hr::Batch{} : part(111, 389);
    Context own(test_options());
    hr::HistTrainer theirs{own, hr::Logistic{}, parameters, rank};
    EXPECT_EQ(means(theirs.cross_validate({mine.features, mine.labels}, 100, options)), expected);
    return 0;
  });
}

}  // namespace folds_test
