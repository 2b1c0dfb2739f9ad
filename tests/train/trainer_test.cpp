#include <cmath>

#include "support/backend.hpp"
#include "support/ranks/ranks.hpp"
#include "support/tables.hpp"

namespace trainer_test {

template <class BackendT = Tested>
hr::AnyObjective<BackendT> objective_for(int classes) {
  if (classes > 2) return hr::Softprob(classes);
  return classes == 2 ? hr::AnyObjective<BackendT>(hr::Logistic{}) : hr::SquaredError{};
}

/// Keeps the scores of every round.
hr::FitOptions recording(std::vector<double>& scores, hr::FitOptions options) {
  options.on_round = [&](const hr::Progress& progress) {
    for (const hr::Score& score : progress.scores) scores.push_back(score.value);
  };
  return options;
}

class Training : public OnBackend {
 protected:
  hr::Forest fit(const hr::Dataset& data, int classes = 0, const hr::Parameters& parameters = {}, Index rounds = 4) {
    return hr::HistTrainer{context(), objective_for(classes), parameters}.fit(data, rounds);
  }

  /// One full step from zero, on rows with the feature 0, 0, 1, 1.
  std::vector<float> stump(const std::vector<float>& labels, hr::Parameters parameters) {
    const std::vector<float> x = {0, 0, 1, 1};
    parameters.base_score = {0};
    return hr::Predictor(context(), fit({.features = x, .labels = labels}, 0, parameters, 1))
        .predict(std::vector{0.0, 1.0});
  }
};

TEST_F(Training, EachObjectiveLearnsAndReportsItsOwnMetric) {
  for (const auto& [classes, name] :
       std::vector<std::pair<int, const char*>>{{0, "rmse"}, {2, "logloss"}, {4, "mlogloss"}}) {
    const Table table = Table::random({.classes = classes}), unseen = Table::random({.classes = classes, .seed = 2});
    std::vector<hr::Score> scores;
    hr::HistTrainer{context(), objective_for(classes), {.max_depth = 4}}.fit(
        table.dataset(), 15,
        {.validation = {{"unseen", unseen.dataset()}}, .on_round = [&](const hr::Progress& progress) {
           scores.insert(scores.end(), progress.scores.begin(), progress.scores.end());
         }});
    ASSERT_EQ(scores.size(), 15U);
    EXPECT_EQ(scores[0].dataset + " " + scores[0].metric, std::string("unseen ") + name);
    EXPECT_LT(scores.back().value, 0.6 * scores[0].value);
  }
}

TEST_F(Training, MarginsAreThePredictorsToTheBit) {
  const Table table = Table::random({.weighted = true});
  std::vector<double> scores;
  const hr::Forest forest = hr::HistTrainer{context(), hr::SquaredError{}}.fit(
      table.dataset(), 6, recording(scores, {.validation = {{.data = table.dataset()}}, .score_training = true}));
  const auto predictions = upload(hr::Predictor(context(), forest).predict(table.view()));
  const hr::Real expected =
      hr::Rmse{}.evaluate(hr::Team(context()), {targets_of(upload(table.y), upload(table.w).span()),
                                                hr::row_major(predictions.data(), table.rows(), 1, Tested::memory)});
  EXPECT_EQ(scores[10], expected.to_double());
  EXPECT_EQ(scores[11], expected.to_double());
}

TEST_F(Training, EachParameterHasItsEffect) {
  using Floats = std::vector<float>;
  const Floats y = {-3, -3, 6, 6};
  EXPECT_EQ(stump(y, {.eta = 1, .lambda = 0}), (Floats{-3, 6}));
  EXPECT_EQ(stump(y, {.eta = 0.5, .lambda = 0}), (Floats{-1.5, 3}));
  EXPECT_EQ(stump(y, {.eta = 1, .lambda = 1}), (Floats{-2, 4}));
  EXPECT_EQ(stump(y, {.eta = 1, .lambda = 0, .alpha = 8}), (Floats{0, 2}));
  EXPECT_EQ(stump(y, {.eta = 1, .lambda = 0, .max_delta_step = 4}), (Floats{-3, 4}));
  EXPECT_EQ(stump(y, {.eta = 1, .gamma = 82, .lambda = 0}), (Floats{1.5, 1.5}));
  EXPECT_EQ(stump(y, {.eta = 1, .lambda = 0, .min_child_weight = 3}), (Floats{1.5, 1.5}));
  EXPECT_EQ(fit(Table::random({}).dataset(), 0, {.max_depth = 3}).trees[0].nodes.size(), 15U);
  EXPECT_EQ(fit(Table::random({.features = 1}).dataset(), 0, {.max_bin = 6, .lambda = 0}).trees[0].nodes.size(), 9U);
}

TEST_F(Training, OneTwoAndFiveRanksGiveTheBytesOfOneCpuThread) {
  for (const int classes : {0, 2, 3}) {
    const Table table = Table::random({.rows = 3000, .features = 9, .classes = classes, .weighted = classes != 2});
    const Table unseen = Table::random({.rows = 500, .features = 9, .classes = classes, .seed = 2});
    const hr::Parameters parameters{.max_depth = 7, .max_bin = classes == 0 ? 600 : 256};
    hr::DeviceContext<hr::Cpu> cpu{{.threads = 1}};
    std::vector<double> expected_scores;
    const auto expected = bits_of(hr::HistTrainer{cpu, objective_for<hr::Cpu>(classes), parameters}.fit(
        table.dataset(), 3, recording(expected_scores, {.validation = {{.data = unseen.dataset()}}})));

    for (const int ranks : {1, 2, 5}) {
      const auto shards = table.shards(ranks), unseen_shards = unseen.shards(ranks);
      on_ranks(ranks, [&](const hr::ThreadRank& rank) {
        const Table& mine = shards[rank.rank()];
        Context own(test_options());
        std::vector<double> scores;
        const hr::Forest forest = hr::HistTrainer{own, objective_for(classes), parameters, rank}.fit(
            mine.rows() == 0 ? hr::Dataset{} : mine.dataset(), 3,
            recording(scores, {.validation = {{.data = unseen_shards[rank.rank()].dataset()}}}));
        EXPECT_EQ(bits_of(forest), expected) << ranks << " ranks, " << classes << " classes";
        EXPECT_EQ(scores, expected_scores);
        return 0;
      });
    }
  }
}

TEST_F(Training, TheModelDoesNotDependOnTheViewOrItsMemory) {
  const Table table = Table::random({.weighted = true});
  const auto expected = bits_of(fit(table.dataset()));
  std::vector<double> by_column;
  for (Index feature = 0; feature < table.features; ++feature) {
    for (Index row = 0; row < table.rows(); ++row) by_column.push_back(table.view()(row, feature));
  }
  const std::vector<double> labels(table.y.begin(), table.y.end());
  EXPECT_EQ(bits_of(fit({hr::column_major(by_column.data(), table.rows(), table.features), labels, table.w})),
            expected);

  const auto x = upload(by_column);
  const auto y = upload(table.y), w = upload(table.w);
  EXPECT_EQ(bits_of(fit({hr::column_major(x.data(), table.rows(), table.features, Tested::memory),
                         hr::row_major(y.data(), y.size(), 1, Tested::memory),
                         hr::row_major(w.data(), w.size(), 1, Tested::memory)})),
            expected);
}

TEST_F(Training, RowsOfWeightZeroAffectNothing) {
  Table table = Table::random({.classes = 2, .weighted = true});
  std::vector<Index> kept;
  for (Index row = 0; row < table.rows(); ++row) {
    if (table.w[row] > 0) {
      kept.push_back(row);
    } else {
      table.y[row] = row % 2 == 0 ? missing : 9;
      table.x[row * table.features] = 1e30F;
    }
  }
  EXPECT_EQ(bits_of(fit(table.dataset(), 2)), bits_of(fit(table.select(kept).dataset(), 2)));
}

TEST_F(Training, StepsAddUpToFitAndATrainerCanBeUsedAgain) {
  const Table table = Table::random({});
  hr::HistTrainer trainer{context(), hr::SquaredError{}};
  EXPECT_REFUSED(trainer.step(), "call start");
  trainer.fit(Table::random({.rows = 50, .features = 2}).dataset(), 2);
  trainer.start(table.dataset());
  EXPECT_EQ(trainer.forest(), fit(table.dataset(), 0, {}, 0));
  for (int round = 0; round < 4; ++round) trainer.step();
  EXPECT_EQ(trainer.forest(), fit(table.dataset()));
}

TEST_F(Training, BadInputNamesTheValueAndThePlace) {
  const std::vector<float> good = {0, 1, 2}, two = {0, 1};
  using Floats = std::vector<float>;
  EXPECT_REFUSED(fit({}), "no rows");
  EXPECT_REFUSED(fit({hr::row_major(good.data(), 3, 0), good}), "no features");
  EXPECT_REFUSED(fit({good, two}), "3 rows", "2 by 1 labels");
  EXPECT_REFUSED(fit({good, good, two}), "2 by 1 weights");
  EXPECT_REFUSED(fit({good, Floats{0, missing, 1}}), "row 1", "label nan");
  EXPECT_REFUSED(fit({good, good, Floats{1, 1, -2}}), "row 2", "weight -2");
  EXPECT_REFUSED(fit({good, good, Floats{0, 0, 0}}), "positive weight");
  EXPECT_REFUSED(fit({.features = std::vector{0.0, 1e300, 1.0}, .labels = good, .feature_names = {"speed"}}), "'speed'",
                 "row 1");
  EXPECT_REFUSED(fit({.features = good, .labels = good, .feature_names = {"a", "b"}}), "2 feature names");
  EXPECT_REFUSED(fit({good, Floats{3e38F, 3e38F, -3e38F}}), "gradient is inf");
  EXPECT_REFUSED(fit({good, Floats{0, 1e30F, 0}}, 0, {.eta = 1e30}, 1), "leaf's value");
  EXPECT_REFUSED(fit({good, good}, 0, {.eta = -1}), "eta=-1");
  EXPECT_REFUSED(fit({good, good}, 0, {.lambda = NAN}), "lambda=nan");
  EXPECT_REFUSED(fit({good, good}, 0, {.max_depth = -1}), "max_depth=-1");
  EXPECT_REFUSED(fit({two, two}, 2, {.base_score = {2}}), "base_score=2");
  EXPECT_REFUSED(fit({good, good}, 0, {}, -1), "num_round=-1");
  EXPECT_REFUSED(fit({.features = hr::row_major(two.data(), 1, 2), .labels = Floats{1}, .feature_names = {"a", "a"}}),
                 "same name");
  hr::HistTrainer trainer{context(), hr::Logistic{}};
  trainer.fit({two, two}, 1);
  EXPECT_REFUSED(trainer.fit({.features = two, .labels = two, .feature_names = {"a"}}, 1,
                             {.validation = {{"renamed", {.features = two, .labels = two, .feature_names = {"b"}}}}}),
                 "'renamed'", "names");
  EXPECT_EQ(trainer.forest().rounds(), 0) << "an earlier run's forest must not pass for this one's";
  EXPECT_REFUSED(trainer.fit({two, two}, 1, {.validation = {{"later", {good, good}}}}), "'later'", "label 2");
  EXPECT_REFUSED(trainer.fit({two, two}, 1, {.validation = {{"wide", Table::random({.classes = 2}).dataset()}}}),
                 "'wide'", "6 features");
}

TEST_F(Training, OneRanksFaultIsRaisedOnAll) {
  on_ranks(3, [](const hr::ThreadRank& rank) {
    Context own(test_options());
    hr::HistTrainer trainer{own, hr::SquaredError{}, {}, rank};
    const bool odd = rank.rank() == 1;
    const std::vector<float> good = {1, 2}, bad = {1, odd ? infinite : 2};
    EXPECT_REFUSED(trainer.fit({good, bad}, 2), "rank 1", "label inf");
    EXPECT_REFUSED(trainer.fit({bad, good}, 2), "rank 1", "infinite");
    EXPECT_REFUSED(trainer.fit(Table::random({.features = odd ? 2 : 3}).dataset(), 2), "rank 1", "2 features");
    EXPECT_REFUSED(trainer.fit({.features = good, .labels = good, .feature_names = {odd ? "b" : "a"}}, 2), "rank 1",
                   "names differ");
    EXPECT_REFUSED(trainer.fit({good, good}, odd ? 3 : 2), "rank 1", "num_round=3", "num_round=2");
    EXPECT_REFUSED(hr::HistTrainer(own, hr::SquaredError{}, {.eta = odd ? 0.1 : 0.3}, rank).fit({good, good}, 2),
                   "eta=0.1", "eta=0.3");
    EXPECT_REFUSED(hr::HistTrainer(own, objective_for(odd ? 2 : 0), {}, rank).fit({good, good}, 2),
                   "objective=binary:logistic");
    const auto stop = [&](const hr::Progress& progress) { hr::require(!odd || progress.rounds < 2, "enough"); };
    EXPECT_REFUSED(trainer.fit({good, good}, 5, {.on_round = stop}), "rank 1: enough");
    EXPECT_EQ(trainer.forest().rounds(), 2);
    return 0;
  });
}

struct FailsOnRankOne : hr::Softprob {
  using Softprob::Softprob;
  void gradients(const hr::Team<Tested>& team, const hr::Round& round, hr::MatrixView<hr::GradientPair> out) const {
    if (team.collective().rank() == 1) throw std::runtime_error("no gradients today");
    Softprob::gradients(team, round, out);
  }
};

TEST_F(Training, AFaultThatWasNotAgreedReleasesThePeers) {
  on_ranks(3, [](const hr::ThreadRank& rank) {
    Context own(test_options());
    hr::HistTrainer trainer{own, FailsOnRankOne(2), {}, rank};
    EXPECT_TRUE(raises<std::runtime_error>({"no gradients today"},
                                           [&] { trainer.fit(Table::random({.classes = 2}).dataset(), 1); }));
    return 0;
  });
}

}  // namespace trainer_test
