#include <cmath>
#include <numbers>

#include "support/backend.hpp"

namespace mean_losses_test {

class Metrics : public OnBackend {
 protected:
  double evaluate(const hr::AnyMetric<Tested>& metric, const std::vector<float>& predictions,
                  const std::vector<float>& labels, const std::vector<float>& weights = {}) {
    const auto cells = upload(predictions);
    const Index rows = hr::detail::length(labels);
    return metric
        .evaluate(hr::Team(context()), {targets_of(upload(labels), upload(weights).span()),
                                        hr::row_major(cells.data(), rows, cells.size() / rows, Tested::memory)})
        .to_double();
  }
};

TEST_F(Metrics, MatchValuesWorkedByHand) {
  const double ln2 = std::numbers::ln2;
  EXPECT_DOUBLE_EQ(evaluate(hr::Rmse{}, {1, 9}, {2, 2}), 5);
  EXPECT_DOUBLE_EQ(evaluate(hr::Rmse{}, {1, 5, NAN}, {2, 2, 2}, {5, 3, 0}), 2);
  EXPECT_DOUBLE_EQ(evaluate(hr::LogLoss{}, {0.5, 0.75}, {1, 0}), 1.5 * ln2);
  EXPECT_DOUBLE_EQ(evaluate(hr::LogLoss{}, {0.25}, {0.5}), (2 * ln2 - std::log(0.75)) / 2);
  EXPECT_DOUBLE_EQ(evaluate(hr::MulticlassLogLoss{}, {0.5, 0.25, 0.25, 0.125, 0.125, 0.75}, {0, 1}, {3, 1}), 1.5 * ln2);
}

TEST_F(Metrics, RefuseWhatTheyCannotScore) {
  EXPECT_REFUSED(evaluate(hr::LogLoss{}, {0.5}, {10}), "logloss", "from 0 to 1");
  EXPECT_REFUSED(evaluate(hr::Rmse{}, {0.5, 0.5}, {1}), "rmse", "2 output");
  EXPECT_REFUSED(evaluate(hr::MulticlassLogLoss{}, {0.5, 0.5}, {2}), "mlogloss", "classes");
}

TEST_F(Metrics, ACertainMistakeCostsAFiniteAmount) {
  EXPECT_DOUBLE_EQ(evaluate(hr::LogLoss{}, {0, 1}, {1, 1}), 8 * std::log(10));
  EXPECT_DOUBLE_EQ(evaluate(hr::MulticlassLogLoss{}, {0, 1}, {0}), 16 * std::log(10));
}

}  // namespace mean_losses_test
