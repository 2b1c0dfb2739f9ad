#include <numbers>

#include "support/objectives.hpp"
#include "support/ranks/ranks.hpp"

namespace mean_losses_test {

using Metrics = OnRows;
using std::numbers::ln2;

TEST_F(Metrics, OfErrorsMatchValuesWorkedByHand) {
  EXPECT_DOUBLE_EQ(evaluate(hr::Rmse{}, {1, 9}, {{2, 2}}), 5);
  EXPECT_DOUBLE_EQ(evaluate(hr::Rmse{}, {1, 5, NAN}, {{2, 2, 2}, {5, 3, 0}}), 2);
  EXPECT_DOUBLE_EQ(evaluate(hr::Rmsle{}, {1, 0}, {{0, 127}}), 5 * ln2);
  EXPECT_DOUBLE_EQ(evaluate(hr::MeanAbsoluteError{}, {1, 9}, {{2, 2}}), 4);
  EXPECT_DOUBLE_EQ(evaluate(hr::MeanRelativeError{}, {1, -5}, {{2, -2}}), 1);
  EXPECT_DOUBLE_EQ(evaluate(hr::PseudoHuberLoss{.slope = 3}, {4}, {{0}}), 6);
  EXPECT_DOUBLE_EQ(evaluate(hr::QuantileLoss{{0.25}}, {0, 6}, {{4, 4}}), (1 + 1.5) / 2);
  EXPECT_DOUBLE_EQ(evaluate(hr::QuantileLoss{{0.25, 0.875}}, {0, 6}, {{4}}), (1 + 0.25) / 2);
  EXPECT_DOUBLE_EQ(evaluate(hr::ExpectileLoss{{0.25, 0.875}}, {0, 6}, {{4}}), (4 + 0.5) / 2);
}

TEST_F(Metrics, OfAmountsMatchValuesWorkedByHand) {
  EXPECT_NEAR(evaluate(hr::PoissonLoss{}, {2}, {{3}}), 2 - 3 * ln2 + std::log(6), 1e-13);
  EXPECT_DOUBLE_EQ(evaluate(hr::GammaLoss{}, {2}, {{3}}), 1.5 + ln2);
  EXPECT_NEAR(evaluate(hr::GammaDeviance{}, {8}, {{4}}), 2 * ln2 - 1, 1e-6);
  EXPECT_DOUBLE_EQ(evaluate(hr::TweedieLoss{}, {4}, {{3}}), 3 + 4);
  EXPECT_DOUBLE_EQ(evaluate(hr::TweedieLoss{.variance_power = 1}, {2}, {{1}}), 2 - ln2);
}

TEST_F(Metrics, OfClassesMatchValuesWorkedByHand) {
  EXPECT_DOUBLE_EQ(evaluate(hr::LogLoss{}, {0.5, 0.75}, {{1, 0}}), 1.5 * ln2);
  EXPECT_DOUBLE_EQ(evaluate(hr::LogLoss{}, {0.25}, {{0.5}}), (2 * ln2 - std::log(0.75)) / 2);
  EXPECT_DOUBLE_EQ(evaluate(hr::LogLoss{.of_margins = true}, {0, -1000}, {{1, 1}}), (ln2 + 1000) / 2);
  EXPECT_DOUBLE_EQ(evaluate(hr::ErrorRate{}, {0.5, 0.75, 0.25}, {{1, 1, 0}, {2, 1, 1}}), 0.5);
  EXPECT_DOUBLE_EQ(evaluate(hr::ErrorRate{.threshold = 0.1}, {0.1F, 0.25}, {{0, 1}}), 0);
  const Floats shares = {0.5, 0.25, 0.25, 0.125, 0.125, 0.75};
  EXPECT_DOUBLE_EQ(evaluate(hr::MulticlassLogLoss{}, shares, {{0, 1}, {3, 1}}), 1.5 * ln2);
  EXPECT_DOUBLE_EQ(evaluate(hr::MulticlassErrorRate{}, shares, {{0, 1}, {3, 1}}), 0.25);
  EXPECT_DOUBLE_EQ(evaluate(hr::MulticlassErrorRate{}, {0.5, 0.5}, {{0}}), 0) << "a tie goes to the first class";
}

TEST_F(Metrics, AverageOverTargetsBeforeTheRoot) {
  EXPECT_DOUBLE_EQ(evaluate(hr::Rmse{}, {1, 9, 4, 11}, {.labels = {2, 2, 3, 4}, .weights = {1, 3}, .targets = 2}), 5);
}

TEST_F(Metrics, RefuseWhatTheyCannotScore) {
  EXPECT_REFUSED(evaluate(hr::LogLoss{}, {0.5}, {{10}}), "logloss", "from 0 to 1");
  EXPECT_REFUSED(evaluate(hr::ErrorRate{}, {0.5}, {{-1}}), "error", "from 0 to 1");
  EXPECT_REFUSED(evaluate(hr::Rmsle{}, {0.5}, {{-1}}), "rmsle", "above -1");
  EXPECT_REFUSED(evaluate(hr::MeanRelativeError{}, {0.5}, {{0}}), "mape", "other than 0");
  EXPECT_REFUSED(evaluate(hr::PoissonLoss{}, {0.5}, {{-0.5}}), "poisson-nloglik", "0 or more");
  EXPECT_REFUSED(evaluate(hr::GammaDeviance{}, {-1}, {{1}}), "gamma-deviance", "predictions");
  EXPECT_REFUSED(evaluate(hr::Rmse{}, {0.5, 0.5}, {{1}}), "rmse", "2 output");
  EXPECT_REFUSED(evaluate(hr::QuantileLoss{{0.1, 0.9}}, {0.5}, {{1}}), "quantile", "needs 2");
  EXPECT_REFUSED(evaluate(hr::MulticlassLogLoss{}, {0.5, 0.5}, {{2}}), "mlogloss", "classes");
  EXPECT_REFUSED(evaluate(hr::MulticlassErrorRate{}, {0.5, 0.5}, {{0.5}}), "merror", "classes");
}

TEST_F(Metrics, ARefusalReachesEveryRankAndLeavesTheCollectiveUsable) {
  const auto scores = on_ranks(2, [](const hr::ThreadRank& rank) {
    Context own(test_options());
    const hr::Team team(own, rank);
    const hr::Buffer labels(own, Floats{rank.rank() == 0 ? 1.0F : 7.0F}), zero(own, Floats{0});
    const hr::Evaluation rows{targets_of(labels), targets_of(zero).labels};
    EXPECT_REFUSED(team.abort_on_error([&] { hr::LogLoss{}.evaluate(team, rows); }), "from 0 to 1");
    return hr::Rmse{}.evaluate(team, rows).to_double();
  });
  EXPECT_EQ(scores, (Doubles{5, 5}));
}

TEST_F(Metrics, ACertainMistakeCostsAFiniteAmount) {
  EXPECT_DOUBLE_EQ(evaluate(hr::LogLoss{}, {0, 1}, {{1, 1}}), 8 * std::numbers::ln10);
  EXPECT_DOUBLE_EQ(evaluate(hr::MulticlassLogLoss{}, {0, 1}, {{0}}), 16 * std::numbers::ln10);
  EXPECT_NEAR(evaluate(hr::PoissonLoss{}, {0}, {{1}}), 16 * std::numbers::ln10, 1e-13);
  EXPECT_NEAR(evaluate(hr::Rmsle{}, {-5}, {{0}}), 6 * std::numbers::ln10, 1e-9);
}

}  // namespace mean_losses_test
