#include <numbers>

#include "support/objectives.hpp"

namespace objective_test {

using Objectives = OnRows;

double size_of_gradient(double first, double) { return std::abs(first); }

TEST_F(Objectives, GradientsAreTheDerivativesOfTheLoss) {
  for (const double margin : {-4.0, 0.0, 0.75}) {
    const auto expect = [&](const Objective& objective, float y, auto loss, auto... bound) {
      expect_derivatives(objective, {margin}, {{y}}, [&](const Doubles& m) { return loss(m[0]); }, bound...);
    };
    for (const float y : {0.0F, 0.25F, 1.0F}) {
      const auto cross_entropy = [&](double m) { return std::log1p(std::exp(m)) - y * m; };
      expect(hr::SquaredError{}, y, [&](double m) { return (m - y) * (m - y) / 2; });
      expect(
          hr::PseudoHuber{.slope = 3}, y, [&](double m) { return 9 * std::hypot(1, (m - y) / 3); },
          [&](double, double) { return 1 / std::hypot(1, (margin - y) / 3); });
      expect(hr::SquaredLog1pError{}, y, [&](double m) { return std::pow(m - std::log1p(y), 2) / 2; });
      expect(hr::Logistic{}, y, cross_entropy);
      expect(hr::LogisticRaw{}, y, cross_entropy);
      expect(hr::LogisticRegression{}, y, cross_entropy);
      expect(hr::Logistic{.scale_pos_weight = 3}, y, [&](double m) { return (y == 1 ? 3 : 1) * cross_entropy(m); });
      // A third of the way from the curvature at the margin to that at the label.
      const float count = 4 * y;
      expect(
          hr::Poisson{}, count, [&](double m) { return std::exp(m) - count * m; },
          [&](double, double second) { return (2 * second + count) / 3; });
      expect(
          hr::Gamma{}, y + 1, [&](double m) { return (y + 1) / std::exp(m) + m; },
          [](double, double second) { return (2 * second + 1) / 3; });
      expect(
          hr::Tweedie{.variance_power = 1.25}, count,
          [&](double m) { return std::pow(std::exp(m), 0.75) / 0.75 + 4 * count / std::pow(std::exp(m), 0.25); },
          [](double first, double second) { return second - first / 6; });
      if (margin != 0) continue;  // elsewhere it is rescaled
      expect(
          hr::SquaredLogError{}, y, [&](double m) { return std::pow(std::log((1 + m) / (1 + y)), 2) / 2; },
          [](double, double) { return 1.0; });
    }
    expect(hr::Hinge{}, 0, [](double m) { return std::max(0.0, 1 + m); }, nullptr);
    expect(hr::Hinge{}, 1, [](double m) { return std::max(0.0, 1 - m); }, nullptr);
    const auto cross_entropy = [](const Doubles& m) {
      return std::log(std::exp(m[0]) + std::exp(m[1]) + std::exp(m[2])) - m[1];
    };
    expect_derivatives(hr::Softprob(3), {margin, 0.5, -1}, {{1}}, cross_entropy, size_of_gradient);
    const auto surprise = [](const Doubles& m) { return (m[1] + std::pow(m[0] - 2, 2) / std::exp(m[1])) / 2; };
    expect_derivatives(hr::Normal{}, {margin, 0.5}, {{2}}, surprise, nullptr);
    EXPECT_NEAR(evaluate(hr::NormalLoss{}, {static_cast<float>(margin), 0.5}, {{2}}),
                surprise({margin, 0.5}) + std::log(2 * std::numbers::pi) / 2, 1e-12);
  }
}

TEST_F(Objectives, HugeMarginsKeepTheirSlope) {
  expect_derivatives(hr::Logistic{}, {-1024}, {{1}}, [](const Doubles& m) { return -m[0]; });
  expect_derivatives(
      hr::Softprob(2), {1024, -1024}, {{1}}, [](const Doubles& m) { return m[0] - m[1]; }, size_of_gradient);
}

TEST_F(Objectives, TheBaseScoreIsTheBestConstant) {
  EXPECT_EQ(base_score(hr::SquaredError{}, {{1, 5, 1e30F}, {3, 1, 0}}), Floats{2});
  EXPECT_EQ(base_score(hr::SquaredError{}, {{1e30F, 3, -1e30F}}), Floats{1});
  EXPECT_EQ(base_score(hr::Logistic{}, {{0, 0, 0, 1}}), Floats{0.25F});
  EXPECT_EQ(base_score(hr::Logistic{}, {{0, 0}}), Floats{1e-6F});
  EXPECT_EQ(base_score(hr::Gamma{}, {{1, 5}}), Floats{3});
  EXPECT_EQ(base_score(hr::Tweedie{}, {{0, 5}}), Floats{2.5});
  EXPECT_EQ(base_score(hr::Poisson{}, {{0, 0}}), Floats{1e-6F});
  EXPECT_EQ(base_score(hr::Hinge{}, {.labels = {0, 1, 1, 1}, .targets = 2}), (Floats{0, 1}));
  EXPECT_EQ(base_score(hr::Hinge{}, {{0, 0, 1}}), Floats{-1});
  EXPECT_EQ(base_score(hr::Normal{}, {{1, 3}}), (Floats{2, 0}));
  const Floats scores = base_score(hr::Softprob(3), {{0, 1, 2}, {1, 2, 4}});
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(scores[k], (k - 1) * std::numbers::ln2, 1e-5);
  EXPECT_TRUE(std::isfinite(base_score(hr::Softprob(3), {{0, 1}})[2]));
}

/// Losses as users write them, with no word on their intercepts.
struct OwnPoisson {
  HEDGEROW_HOST_DEVICE hr::GradientPair gradient(hr::Real margin, hr::Real label) const {
    return {(hr::exp(margin) - label).to_float(), hr::exp(margin).to_float()};
  }
};

struct OwnAbsolute {
  float hessian;
  HEDGEROW_HOST_DEVICE hr::GradientPair gradient(hr::Real margin, hr::Real label) const {
    return {margin > label ? 1.0F : margin < label ? -1.0F : 0.0F, hessian};
  }
};

struct OwnSlope {
  HEDGEROW_HOST_DEVICE hr::GradientPair gradient(hr::Real, hr::Real label) const { return {label.to_float(), 1}; }
};

TEST_F(Objectives, OrElseWhereTheGradientsAddUpToZero) {
  EXPECT_NEAR(base_score(hr::LogisticRaw{.scale_pos_weight = 3}, {{0, 1}})[0], std::log(3), 1e-5);
  EXPECT_NEAR(base_score(hr::LogisticRaw{}, {{0, 1, 1, 1}})[0], std::log(3), 1e-5);
  EXPECT_NEAR(base_score(hr::Logistic{.scale_pos_weight = 3}, {{0, 1}})[0], 0.75, 1e-6);
  EXPECT_LT(base_score(hr::Logistic{.scale_pos_weight = 3}, {{0, 0}})[0], 1e-5);
  EXPECT_NEAR(base_score(hr::PseudoHuber{}, {{100, 300, 1e9}})[0], 300, 0.01);
  EXPECT_NEAR(base_score(hr::SquaredLogError{}, {{1, 7}})[0], 3, 1e-4);
  EXPECT_NEAR(base_score(hr::SquaredLog1pError{}, {{0, 999'999}})[0], 999, 0.01);
  for (const float unit : {1e-4F, 1.0F, 1e4F, 1e12F}) {
    EXPECT_NEAR(base_score(OwnPoisson{}, {{unit, 5 * unit}})[0], std::log(3 * unit), 1e-4) << unit;
    for (const float hessian : {0.0F, 1.0F})
      EXPECT_NEAR(base_score(OwnAbsolute{hessian}, {{-unit, -2 * unit, -9 * unit}})[0] / unit, -2, 1e-3) << unit;
  }
  EXPECT_EQ(base_score(OwnSlope{}, {{1, 2}}), Floats{0}) << "a loss with no minimum";
}

TEST_F(Objectives, TheSquaredLogErrorNamesItsSuccessorForAWideRange) {
  EXPECT_REFUSED(base_score(hr::SquaredLogError{}, {{10, 1000}}), "from 10 to 1000", "reg:squaredlog1perror");
}

TEST_F(Objectives, ABadLabelIsNamedUnlessItsWeightIsZero) {
  const auto check_last = [&](const Objective& objective, float label) {
    check(objective, {{-7, 1, label}, {0, 1, 1}});
  };
  EXPECT_NO_THROW(check_last(hr::Logistic{}, 0.5));
  EXPECT_NO_THROW(check_last(hr::Poisson{}, 0));
  EXPECT_NO_THROW(check_last(hr::Tweedie{}, 0));
  EXPECT_REFUSED(check_last(hr::Logistic{}, -1), "row 2", "label -1", "0 to 1");
  EXPECT_REFUSED(check_last(hr::LogisticRaw{}, 2), "row 2", "binary:logitraw");
  EXPECT_REFUSED(check_last(hr::Hinge{}, -1), "row 2", "0 to 1");
  EXPECT_REFUSED(check_last(hr::SquaredLogError{}, -1), "row 2", "above -1");
  EXPECT_REFUSED(check_last(hr::Poisson{}, -0.5), "row 2", "0 or more");
  EXPECT_REFUSED(check_last(hr::Tweedie{}, -0.5), "row 2", "0 or more");
  EXPECT_REFUSED(check_last(hr::Gamma{}, 0), "row 2", "reg:tweedie");
  EXPECT_REFUSED(check(hr::Gamma{}, {.labels = {1, 1, 1, 0}, .targets = 2}), "row 1", "target 1");
  for (const float label : {-1.0F, 0.5F, 3.0F, 1e30F})
    EXPECT_REFUSED(check_last(hr::Softprob(3), label), "row 2", "num_class=3");
}

TEST_F(Objectives, ParametersOutOfRangeAreRefusedAtOnce) {
  EXPECT_REFUSED(hr::Softprob(1), "num_class=1");
  EXPECT_REFUSED(Objective(hr::PseudoHuber{.slope = 0}), "huber_slope=0");
  EXPECT_REFUSED(Objective(hr::Logistic{.scale_pos_weight = -1}), "scale_pos_weight=-1");
  EXPECT_REFUSED(Objective(hr::Poisson{.max_delta_step = NAN}), "max_delta_step=nan");
  EXPECT_REFUSED(Objective(hr::Tweedie{.variance_power = 2}), "tweedie_variance_power=2", "reg:gamma");
  EXPECT_REFUSED(Objective(hr::Quantile{}), "quantile_alpha is needed");
  EXPECT_REFUSED(Objective(hr::Quantile{{0.9, 0.1}}), "[0.9,0.1]", "order");
  EXPECT_REFUSED(Objective(hr::Expectile{{1.5}}), "expectile_alpha=[1.5]");
  EXPECT_REFUSED(Objective(hr::AcceleratedFailureTime{.scale = 0}), "aft_loss_distribution_scale=0");
}

TEST_F(Objectives, ClassWeightsAreRightWhateverTheNumberOfPasses) {
  for (const Index classes : {2, 64, 65, 1024, 1025}) {
    std::vector<float> labels{NAN}, weights{0};
    std::vector<hr::Real> expected(classes);
    for (Index row = 0; row < 20000; ++row) {
      labels.push_back(static_cast<float>(row * 11 % classes));
      weights.push_back(std::ldexp(static_cast<float>(row % 7), static_cast<int>(row % 30) - 15));
      expected[row * 11 % classes] += weights.back();  // which a double holds exactly
    }
    const auto near_labels = upload(labels), near_weights = upload(weights);
    const hr::Targets targets = targets_of(near_labels, near_weights.span());
    EXPECT_TRUE(hr::detail::class_weights(hr::Team(context()), targets, classes) == expected) << classes;
  }
}

struct NamedByAString : hr::SquaredError {
  std::string name() const { return std::string("reg:") + "pseudohubererror"; }
};

TEST_F(Objectives, MayReturnTheirNamesAsStrings) {
  EXPECT_EQ(Objective(NamedByAString{}).name(), "reg:pseudohubererror");
}

}  // namespace objective_test
