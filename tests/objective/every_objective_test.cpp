// What holds for all of the objectives that need no groups.
#include "support/objectives.hpp"
#include "support/ranks/ranks.hpp"
#include "support/tables.hpp"

namespace every_objective_test {

enum class Labels { positive, classes, signed_times, intervals };

struct Case {
  hr::AnyObjective<Tested> objective;
  Labels labels = Labels::positive;
  bool several_targets = true;
};

/// As a user would write it.
struct Cubic {
  HEDGEROW_HOST_DEVICE hr::GradientPair gradient(hr::Real margin, hr::Real label) const {
    return {(margin - label * label * label).to_float(), 1};
  }
};

std::vector<Case> cases() {
  return {{hr::SquaredError{}},
          {hr::SquaredLogError{}},
          {hr::SquaredLog1pError{}},
          {hr::Normal{}, Labels::positive, false},
          {hr::PseudoHuber{.slope = 4}},
          {hr::AbsoluteError{}},
          {hr::Poisson{}},
          {hr::Gamma{}},
          {hr::Tweedie{}},
          {hr::Quantile{{0.2, 0.7}}, Labels::positive, false},
          {hr::Expectile{{0.2, 0.7}}, Labels::positive, false},
          {hr::Logistic{.scale_pos_weight = 2}, Labels::classes},
          {hr::LogisticRaw{}, Labels::classes},
          {hr::LogisticRegression{}, Labels::classes},
          {hr::Hinge{}, Labels::classes},
          {hr::Softprob(2), Labels::classes, false},
          {hr::Softmax(2), Labels::classes, false},
          {hr::Cox{}, Labels::signed_times, false},
          {hr::AcceleratedFailureTime{}, Labels::intervals, false},
          {hr::AcceleratedFailureTime{hr::Noise::logistic}, Labels::intervals, false},
          {hr::AcceleratedFailureTime{hr::Noise::extreme}, Labels::intervals, false}};
}

/// Times have many ties, and the other labels few.
Table table_for(Labels labels, bool weighted, std::uint64_t seed = 1) {
  Table table = Table::random(
      {.rows = 300, .features = 3, .classes = labels == Labels::classes ? 2 : 0, .weighted = weighted, .seed = seed});
  for (Index row = 0; labels != Labels::classes && row < table.rows(); ++row) {
    float& y = table.y[row];
    y = hr::exp(y / 3).to_float();
    if (labels != Labels::positive) y = std::ceil(4 * y);
    if (labels == Labels::signed_times && row % 3 == 0) y = -y;
  }
  return table;
}

/// A function of the label, so that it follows its row.
Floats upper_labels(Labels labels, Floats y) {
  for (float& time : y) time = time > 8 ? infinite : time > 4 ? time + 2 : time;
  return labels == Labels::intervals ? y : Floats{};
}

struct Outcome {
  std::vector<std::uint32_t> forest;
  Doubles scores;
  bool operator==(const Outcome&) const = default;
};

Outcome train(Context& context, const Case& tested, const Table& table, hr::AnyCollective collective = {}) {
  const Floats upper = upper_labels(tested.labels, table.y);
  hr::Dataset data = table.dataset();
  data.upper_labels = upper;
  Outcome outcome;
  const auto record = [&](const hr::Progress& progress) { outcome.scores.push_back(progress.scores[0].value); };
  hr::HistTrainer trainer{context, tested.objective, {.max_depth = 3}, std::move(collective)};
  outcome.forest = bits_of(trainer.fit(data, 4, {.score_training = true, .on_round = record}));
  return outcome;
}

using EveryObjective = OnRows;

TEST_F(EveryObjective, LearnsOneModelWhateverTheOrderTheRanksAndTheRowsOfNoWeight) {
  for (const Case& tested : cases()) {
    for (const bool weighted : {false, true}) {
      SCOPED_TRACE(hr::join(tested.objective.name(), weighted ? " with weights" : ""));
      const Table table = table_for(tested.labels, weighted);
      const Outcome expected = train(context(), tested, table);
      EXPECT_LT(expected.scores.back(), expected.scores.front());
      for (const Tested::Options& options : lesser_options()) {
        Context lesser(options);
        EXPECT_EQ(train(lesser, tested, table), expected);
      }

      Table padded = table;
      padded.w.resize(table.rows(), 1);
      for (const float label : {missing, -infinite, 0.0F, 1.0F, 5.0F}) {
        padded.x.insert(padded.x.end(), 3, 0.125F);
        padded.y.push_back(label);
        padded.w.push_back(0);
      }
      EXPECT_EQ(train(context(), tested, padded.select(Random(2).permutation(padded.rows()))), expected);

      if (tested.labels == Labels::signed_times) continue;
      const std::vector<Table> shards = table.shards(3);
      const auto outcomes = on_ranks(3, [&](const hr::ThreadRank& rank) {
        Context own(test_options());
        return train(own, tested, shards[rank.rank()], rank);
      });
      EXPECT_EQ(outcomes, std::vector<Outcome>(3, expected));
    }
  }
}

TEST_F(EveryObjective, CoxRefusesSeveralRanksOnAllAndLeavesThemAbleToTrain) {
  const std::vector<Table> shards = table_for(Labels::signed_times, false).shards(3);
  const auto outcomes = on_ranks(3, [&](const hr::ThreadRank& rank) {
    Context own(test_options());
    EXPECT_REFUSED(train(own, {hr::Cox{}}, shards[rank.rank()], rank), "survival:cox", "3 ranks", "survival:aft");
    return train(own, {hr::SquaredError{}}, shards[rank.rank()], rank);
  });
  EXPECT_EQ(outcomes[0], outcomes[2]);
}

TEST_F(EveryObjective, FitsEachTargetAsItWouldAloneOrRefusesSeveral) {
  std::vector<Case> all = cases();
  all.push_back({Cubic{}});
  for (const Case& tested : all) {
    SCOPED_TRACE(tested.objective.name());
    Table table = table_for(tested.labels, true);
    const Floats second = table_for(tested.labels, true, 2).y;
    Floats both = table.y;
    both.insert(both.end(), second.begin(), second.end());
    hr::Dataset data = table.dataset();
    data.labels = hr::column_major(both.data(), table.rows(), 2);
    hr::HistTrainer trainer{context(), tested.objective, {.max_depth = 2}};
    if (!tested.several_targets) {
      EXPECT_REFUSED(trainer.fit(data, 2), "2 columns of labels", "takes one");
      continue;
    }
    const Floats together = hr::Predictor(context(), trainer.fit(data, 2)).predict(table.view());
    for (Index target = 0; target < 2; ++target) {
      if (target == 1) table.y = second;
      const Floats alone = hr::Predictor(context(), trainer.fit(table.dataset(), 2)).predict(table.view());
      for (Index row = 0; row < table.rows(); ++row) ASSERT_EQ(together[2 * row + target], alone[row]);
    }
  }
}

TEST_F(EveryObjective, RefusesUpperLabelsUnlessItReadsThem) {
  for (const Case& tested : cases()) {
    if (tested.labels == Labels::intervals) continue;
    EXPECT_REFUSED(check(tested.objective, {{1}, {}, {2}}), "upper_labels", "survival:aft");
  }
}

TEST_F(EveryObjective, HasFiniteGradientsAtAnyMargin) {
  const Doubles extremes = {-3e38, -1e4, -720, -100, -1, 0, 100, 720, 1e4, 3e38};
  for (const Case& tested : cases()) {
    Labelled rows{table_for(tested.labels, false).y};
    if (tested.objective.name() == "reg:tweedie") std::fill_n(rows.labels.begin(), 100, 0.0F);
    rows.upper_labels = upper_labels(tested.labels, rows.labels);
    Random random(5);
    Doubles margins(rows.rows() * tested.objective.outputs(1));
    for (double& margin : margins) margin = extremes[random.below(hr::detail::length(extremes))];
    for (const hr::GradientPair& pair : gradients(tested.objective, margins, rows)) {
      ASSERT_TRUE(std::isfinite(pair.gradient) && std::isfinite(pair.hessian) && pair.hessian > 0)
          << tested.objective.name() << ": " << pair.gradient << ", " << pair.hessian;
    }
  }
}

}  // namespace every_objective_test
