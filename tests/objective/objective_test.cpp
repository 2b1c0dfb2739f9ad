#include <numbers>

#include "support/objectives.hpp"

namespace objective_test {

using Objectives = OnRows;

TEST_F(Objectives, GradientsAreTheDerivativesOfTheLoss) {
  for (const double margin : {-4.0, 0.0, 0.75}) {
    const auto expect = [&](const Objective& objective, float y, auto loss, double hessian_factor = 1) {
      expect_derivatives(objective, {margin}, {{y}}, [&](const Doubles& m) { return loss(m[0]); }, hessian_factor);
    };
    for (const float y : {0.0F, 0.25F, 1.0F}) {
      const auto cross_entropy = [&](double m) { return std::log1p(std::exp(m)) - y * m; };
      expect(hr::SquaredError{}, y, [&](double m) { return (m - y) * (m - y) / 2; });
      expect(hr::PseudoHuber{.slope = 2}, y, [&](double m) { return 4 * std::hypot(1, (m - y) / 2); });
      expect(hr::Logistic{}, y, cross_entropy);
      expect(hr::LogisticRaw{}, y, cross_entropy);
      expect(hr::LogisticRegression{}, y, cross_entropy);
      expect(hr::Logistic{.scale_pos_weight = 3}, y, [&](double m) { return (y == 1 ? 3 : 1) * cross_entropy(m); });
      expect(hr::Poisson{}, y, [&](double m) { return std::exp(m) - y * m; }, std::exp(0.7));
      expect(hr::Gamma{}, y + 1, [&](double m) { return (y + 1) / std::exp(m) + m; });
      expect(hr::Tweedie{.variance_power = 1.25}, y,
             [&](double m) { return std::pow(std::exp(m), 0.75) / 0.75 + 4 * y / std::pow(std::exp(m), 0.25); });
      if (margin < -1) continue;
      expect(hr::SquaredLogError{}, y, [&](double m) { return std::pow(std::log((1 + m) / (1 + y)), 2) / 2; });
    }
    expect(hr::Hinge{}, 0, [](double m) { return std::max(0.0, 1 + m); }, 0);
    expect(hr::Hinge{}, 1, [](double m) { return std::max(0.0, 1 - m); }, 0);
    const auto cross_entropy = [](const Doubles& m) {
      return std::log(std::exp(m[0]) + std::exp(m[1]) + std::exp(m[2])) - m[1];
    };
    expect_derivatives(hr::Softprob(3), {margin, 0.5, -1}, {{1}}, cross_entropy, 2);
  }
}

TEST_F(Objectives, HugeMarginsKeepTheirSlope) {
  expect_derivatives(hr::Logistic{}, {-1024}, {{1}}, [](const Doubles& m) { return -m[0]; });
  expect_derivatives(hr::Softprob(2), {1024, -1024}, {{1}}, [](const Doubles& m) { return m[0] - m[1]; });
}

TEST_F(Objectives, TheBaseScoreIsTheBestConstant) {
  EXPECT_EQ(base_score(hr::SquaredError{}, {{1, 5, 1e30F}, {3, 1, 0}}), Floats{2});
  EXPECT_EQ(base_score(hr::SquaredError{}, {{1e30F, 3, -1e30F}}), Floats{1});
  EXPECT_EQ(base_score(hr::Logistic{}, {{0, 0, 0, 1}}), Floats{0.25F});
  EXPECT_EQ(base_score(hr::Logistic{}, {{0, 0}}), Floats{1e-6F});
  EXPECT_EQ(base_score(hr::Gamma{}, {{1, 5}}), Floats{3});
  EXPECT_EQ(base_score(hr::Tweedie{}, {{0, 5}}), Floats{2.5});
  EXPECT_EQ(base_score(hr::Poisson{}, {{0, 0}}), Floats{1e-16F});
  EXPECT_EQ(base_score(hr::Hinge{}, {.labels = {0, 1, 1, 1}, .targets = 2}), (Floats{0, 1}));
  const Floats scores = base_score(hr::Softprob(3), {{0, 1, 2}, {1, 2, 4}});
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(scores[k], (k - 1) * std::numbers::ln2, 1e-5);
  EXPECT_TRUE(std::isfinite(base_score(hr::Softprob(3), {{0, 1}})[2]));
}

TEST_F(Objectives, OrElseOneNewtonStepFromZero) {
  // Gradients of 1/2 and -3/2, and Hessians of 1/4 and 3/4.
  EXPECT_EQ(base_score(hr::LogisticRaw{.scale_pos_weight = 3}, {{0, 1}}), Floats{1});
  EXPECT_FLOAT_EQ(base_score(hr::Logistic{.scale_pos_weight = 3}, {{0, 1}})[0], 1 / (1 + std::exp(-1.0F)));
  EXPECT_FLOAT_EQ(base_score(hr::PseudoHuber{}, {{2}})[0], 10);
  EXPECT_FLOAT_EQ(base_score(hr::SquaredLogError{}, {{std::numbers::e_v<float> - 1}})[0], 0.5);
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

struct NamedByAString : hr::SquaredError {
  std::string name() const { return std::string("reg:") + "pseudohubererror"; }
};

TEST_F(Objectives, MayReturnTheirNamesAsStrings) {
  EXPECT_EQ(Objective(NamedByAString{}).name(), "reg:pseudohubererror");
}

}  // namespace objective_test
