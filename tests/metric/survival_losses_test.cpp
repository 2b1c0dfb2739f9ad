#include <numbers>

#include "support/objectives.hpp"
#include "support/tables.hpp"

namespace survival_losses_test {

using SurvivalMetrics = OnRows;
using std::numbers::ln2;

TEST_F(SurvivalMetrics, MatchValuesWorkedByHand) {
  EXPECT_DOUBLE_EQ(evaluate(hr::IntervalLoss{}, {0}, {{1}, {}, {1}}), std::log(2 * std::numbers::pi) / 2);
  EXPECT_DOUBLE_EQ(evaluate(hr::IntervalLoss{}, {0, 0}, {{0, 1}, {}, {1, infinite}}), ln2);
  EXPECT_DOUBLE_EQ(evaluate(hr::IntervalLoss{hr::Noise::logistic}, {0}, {{1}, {}, {3}}), 2 * ln2);
  EXPECT_DOUBLE_EQ(evaluate(hr::IntervalLoss{hr::Noise::extreme, 0.5}, {0}, {{3}, {}, {infinite}}), 9);
  EXPECT_DOUBLE_EQ(evaluate(hr::IntervalLoss{}, {1e30F}, {{1}, {}, {2}}), 12 * std::numbers::ln10);
  EXPECT_DOUBLE_EQ(evaluate(hr::IntervalAccuracy{}, {0, 0, 0}, {{1, 0, 2}, {1, 2, 1}, {1, 5, infinite}}), 0.75);
  EXPECT_TRUE(hr::AnyMetric<Tested>(hr::IntervalAccuracy{}).higher_is_better());

  // Four rows are at risk at the two events of time 2, and one at the last.
  EXPECT_DOUBLE_EQ(evaluate(hr::CoxLoss{}, Floats(6, 0), {{2, -1, -2, 3, 2, 9}, {1, 1, 1, 1, 1, 0}}), 4 * ln2 / 3);
  EXPECT_DOUBLE_EQ(evaluate(hr::CoxLoss{}, {0, 1}, {{1, -2}}), std::log(1 + std::numbers::e));
}

TEST_F(SurvivalMetrics, RefuseWhatTheyCannotScore) {
  EXPECT_REFUSED(evaluate(hr::IntervalLoss{}, {0}, {{1}}), "aft-nloglik", "upper_labels");
  EXPECT_REFUSED(evaluate(hr::IntervalAccuracy{}, {0}, {{2}, {}, {1}}), "interval-regression-accuracy", "intervals");
  EXPECT_REFUSED(evaluate(hr::CoxLoss{}, {0, 0}, {{1}}), "cox-nloglik", "2 output");
  EXPECT_REFUSED(evaluate(hr::CoxLoss{}, {0, 0}, {{-1, -2}}), "cox-nloglik", "an event");
}

}  // namespace survival_losses_test
