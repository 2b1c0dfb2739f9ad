#include <cmath>

#include "support/backend.hpp"
#include "support/reference_maths.hpp"
#include "support/tables.hpp"

namespace real_test {

struct Apply {
  Function function;
  double* values;

  HEDGEROW_HOST_DEVICE void operator()(Index i) const {
    const hr::Real x = values[i];
    const hr::Real results[] = {hr::exp(x), hr::log(x), hr::log1p(x), hr::sqrt(x), hr::sigmoid(x), x * x - 1};
    values[i] = results[static_cast<int>(function)].to_double();
  }
};

class PortableMaths : public OnBackend {
 protected:
  std::vector<double> apply(Function function, const std::vector<double>& inputs) {
    auto buffer = upload(inputs);
    context().for_each(buffer.size(), Apply{function, buffer.data()});
    return download(buffer.span());
  }

  /// The host must also give the same bits as the backend.
  void expect_within(double ulps, Function function, std::vector<double> inputs) {
    const std::vector<double> got = apply(function, inputs);
    double worst = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const double error = ulps_from_exact(function, inputs[i], got[i]);
      worst = std::max(worst, error);
      ASSERT_LE(error, ulps) << "at " << inputs[i];
      Apply{function, &inputs[i]}(0);
      ASSERT_EQ(inputs[i], got[i]);
    }
    RecordProperty("worst_ulps", std::to_string(worst));
  }

  /// Spread evenly over the interval, and then over every magnitude within it.
  static std::vector<double> samples(double low, double high) {
    Random random(7);
    std::vector<double> inputs;
    while (inputs.size() < 60000) inputs.push_back(random.between(low, std::min(high, 1000.0)).to_double());
    while (inputs.size() < 180000) {
      const auto any = std::bit_cast<double>(random.bits());
      for (const double x :
           {any, std::ldexp(random.bell().to_double(), -random.below(60)), 1 + random.bell().to_double() / 4}) {
        if (x > low && x < high && x != 0) inputs.push_back(x);
      }
    }
    return inputs;
  }

  static constexpr double huge = std::numeric_limits<double>::max(), inf = std::numeric_limits<double>::infinity();
};

TEST_F(PortableMaths, ExpIsWithinTwoUlp) { expect_within(2, Function::exp, samples(-745, 709.7)); }
TEST_F(PortableMaths, LogIsWithinTwoUlp) { expect_within(2, Function::log, samples(0, huge)); }
TEST_F(PortableMaths, Log1pIsWithinTwoUlp) { expect_within(2, Function::log1p, samples(-1, huge)); }
TEST_F(PortableMaths, SqrtIsCorrectlyRounded) { expect_within(0.501, Function::sqrt, samples(0, huge)); }
TEST_F(PortableMaths, SigmoidIsWithinTwoUlp) { expect_within(2, Function::sigmoid, samples(-745, 745)); }

TEST_F(PortableMaths, EndsOfTheRangeAreExact) {
  EXPECT_EQ(apply(Function::exp, {0, -inf, -1e9, 710, inf}), (std::vector<double>{1, 0, 0, inf, inf}));
  EXPECT_EQ(apply(Function::log, {1, 0, -0.0, inf}), (std::vector<double>{0, -inf, -inf, inf}));
  EXPECT_EQ(apply(Function::log1p, {0, -1, 1e-300, inf}), (std::vector<double>{0, -inf, 1e-300, inf}));
  EXPECT_EQ(apply(Function::sigmoid, {0, -inf, inf}), (std::vector<double>{0.5, 0, 1}));
  for (const Function function : {Function::exp, Function::log, Function::log1p, Function::sqrt, Function::sigmoid}) {
    EXPECT_TRUE(hr::is_nan(apply(function, {missing})[0]));
  }
  EXPECT_TRUE(hr::is_nan(apply(Function::log, {-1})[0]));
  EXPECT_TRUE(hr::is_nan(apply(Function::log1p, {-2})[0]));
}

TEST_F(PortableMaths, AProductIsRoundedBeforeItIsAdded) {
  // A fused operation would keep the 2^-60.
  EXPECT_EQ(apply(Function::product_then_sum, std::vector(64, 1 + 0x1p-30)), std::vector(64, 0x1p-29));
}

}  // namespace real_test
