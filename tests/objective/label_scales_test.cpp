// With default parameters, every objective learns labels of any usual scale, with and without outliers.
#include <algorithm>

#include "support/objectives.hpp"
#include "support/tables.hpp"

namespace label_scales_test {

enum class Shape { additive, multiplicative, mostly_zero, rare_high };

struct Case {
  hr::AnyObjective<Tested> objective;
  bool robust = false;  // a few outliers should leave the other rows' predictions alone
  bool takes_zero = true;
};

std::vector<Case> cases() {
  return {{hr::SquaredError{}},
          {hr::SquaredLogError{}},
          {hr::SquaredLog1pError{}},
          {hr::Normal{}},
          {hr::PseudoHuber{}},
          {hr::AbsoluteError{}, true},
          {hr::Quantile{{0.5}}, true},
          {hr::Quantile{{0.2, 0.9}}, true},
          {hr::Expectile{{0.2, 0.9}}},
          {hr::Poisson{}},
          {hr::Tweedie{}},
          {hr::Gamma{}, false, false},
          {hr::AcceleratedFailureTime{hr::Noise::normal}, false, false},
          {hr::AcceleratedFailureTime{hr::Noise::logistic}, false, false},
          {hr::AcceleratedFailureTime{hr::Noise::extreme}, false, false}};
}

/// One feature with ten values, and labels that depend on it.
Table table_of(Shape shape, double unit) {
  Random random(static_cast<std::uint64_t>(shape));
  Table table{1};
  for (int row = 0; row < 200; ++row) {
    const int level = row % 10;
    const hr::Real noisy = level + 0.3 * random.bell();
    const hr::Real labels[] = {5 + noisy, hr::exp(noisy / 3), level < 8 ? 0 : noisy, level < 9 ? 1 : 1000};
    table.x.push_back(static_cast<float>(level));
    table.y.push_back((unit * labels[static_cast<int>(shape)]).to_float());
  }
  return table;
}

class LabelScales : public OnRows {
 protected:
  struct Fit {
    Floats predictions;  // of the first output
    double loss = 0, loss_of_constant = 0;
  };

  Fit fit(const Objective& objective, const Table& table, const Floats& upper = {}) {
    hr::Dataset data = table.dataset();
    data.upper_labels = upper;
    Context small(lesser_options()[0]);  // on a CPU, one thread is quickest for so few rows
    Fit result;
    const hr::FitOptions options{.score_training = true, .on_round = [&](const hr::Progress& progress) {
                                   result.loss = progress.scores[0].value;
                                 }};
    // On a feature that says nothing, boosting finds the best constant.
    const Floats nothing(table.y.size());
    data.features = nothing;
    hr::HistTrainer{small, objective}.fit(data, 20, options);
    result.loss_of_constant = result.loss;
    data.features = table.view();
    const hr::Forest forest = hr::HistTrainer{small, objective}.fit(data, 100, options);
    const Floats all = hr::Predictor(small, forest).predict(table.view());
    for (std::size_t at = 0; at < all.size(); at += all.size() / table.y.size()) result.predictions.push_back(all[at]);
    return result;
  }

  void check(const Case& tested, Shape shape, double unit, bool outlier) {
    const std::string name = tested.objective.name();
    SCOPED_TRACE(hr::join(name, ", shape ", static_cast<int>(shape), ", unit ", unit, outlier ? ", outlier" : ""));
    Table table = table_of(shape, unit);
    const auto [lowest, highest] = std::ranges::minmax(table.y);
    if (outlier) table.y[0] = 1e4F * highest;
    if (name == "reg:squaredlogerror" && (1 + highest) / (1 + lowest) > 64) {
      EXPECT_REFUSED(fit(tested.objective, table), "reg:squaredlog1perror");
      return;
    }
    const Fit found = fit(tested.objective, table, name == "survival:aft" ? table.y : Floats{});
    EXPECT_LT(found.loss, found.loss_of_constant);

    const float top = tested.robust ? highest : std::ranges::max(table.y);
    const auto [least, most] = std::ranges::minmax(found.predictions);
    EXPECT_GT(least, lowest - (top - lowest) / 10);
    EXPECT_LT(most, top + (top - lowest) / 10);
    if (outlier && !tested.robust) return;
    // Row 9 has the level with the highest labels, so a fit that stalls leaves it low.
    EXPECT_NEAR(found.predictions[9] / table.y[9], 1, 0.3);
  }

  /// Each fit must beat the best constant, and stay among the labels.
  void check_all(Shape shape) {
    for (const Case& tested : cases()) {
      if (shape == Shape::mostly_zero && !tested.takes_zero) continue;
      for (const double unit : {1e-3, 1.0, 1e6}) {
        for (const bool outlier : {false, true}) check(tested, shape, unit, outlier);
      }
    }
  }
};

TEST_F(LabelScales, AFitLearnsAdditiveLabels) { check_all(Shape::additive); }
TEST_F(LabelScales, AFitLearnsMultiplicativeLabels) { check_all(Shape::multiplicative); }
TEST_F(LabelScales, AFitLearnsLabelsThatAreMostlyZero) { check_all(Shape::mostly_zero); }
TEST_F(LabelScales, AFitLearnsAFewHighLabels) { check_all(Shape::rare_high); }

TEST_F(LabelScales, WeightsThatAreAllTinyCountInUnitsOfTheLargest) {
  Table table = table_of(Shape::additive, 1);
  hr::HistTrainer trainer{context(), hr::SquaredError{}};
  const hr::Forest unweighted = trainer.fit(table.dataset(), 3);
  table.w.assign(table.y.size(), 1 / static_cast<float>(table.rows()));
  EXPECT_EQ(trainer.fit(table.dataset(), 3), unweighted);
}

TEST_F(LabelScales, LabelsThatFloatsCannotTellApartAreRefused) {
  const Floats x = {0, 1};
  hr::HistTrainer trainer{context(), hr::SquaredError{}};
  EXPECT_REFUSED(trainer.fit({x, Doubles{1.7e9, 1.7e9 + 30}}, 1), "labels", "float", "subtract an origin");
  EXPECT_REFUSED(trainer.fit({x, Doubles{-1.7e9, -1.7e9 - 200}}, 1), "subtract an origin");
  EXPECT_EQ(trainer.fit({x, Doubles{1.7e9, 1.7e9 + 86'400}}, 1).trees[0].nodes.size(), 3U);
}

TEST_F(LabelScales, RareClassesAndHazardsAreLearntToo) {
  Table table = table_of(Shape::rare_high, 1);
  for (float& label : table.y) label = label > 1 ? 1 : 0;
  table.y[0] = 1;  // a mistake among the labels
  for (const Objective& objective : {Objective(hr::Logistic{}), Objective(hr::Logistic{.scale_pos_weight = 9}),
                                     Objective(hr::LogisticRaw{}), Objective(hr::LogisticRegression{}),
                                     Objective(hr::Hinge{}), Objective(hr::Softprob(3)), Objective(hr::Softmax(3))}) {
    const Fit found = fit(objective, table);
    EXPECT_LT(found.loss, found.loss_of_constant / 2) << objective.name();
  }
  for (const double unit : {1e-3, 1e6}) {
    const Fit found = fit(hr::Cox{}, table_of(Shape::multiplicative, unit));
    EXPECT_LT(found.loss, found.loss_of_constant - 1);
  }
}

}  // namespace label_scales_test
