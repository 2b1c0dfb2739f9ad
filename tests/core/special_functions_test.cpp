#include <cmath>

#include "support/backend.hpp"
#include "support/reference_maths.hpp"
#include "support/tables.hpp"

namespace special_functions_test {

struct Apply {
  Special function;
  double* values;

  HEDGEROW_HOST_DEVICE void operator()(Index i) const {
    const hr::Real x = values[i];
    const hr::Real results[] = {hr::expm1(x), hr::tanh(x), hr::softplus(x), hr::scaled_erfc(x), hr::log_gamma(x)};
    values[i] = results[static_cast<int>(function)].to_double();
  }
};

class SpecialFunctions : public OnBackend {
 protected:
  std::vector<double> apply(Special function, const std::vector<double>& inputs) {
    auto buffer = upload(inputs);
    context().for_each(buffer.size(), Apply{function, buffer.data()});
    return download(buffer.span());
  }

  /// At ordinary numbers and at many magnitudes within the interval. The host must give the backend's bits.
  void expect_within(double ulps, Special function, double low, double high) {
    Random random(7);
    std::vector<double> inputs;
    while (inputs.size() < 40000) {
      const double ordinary = random.between(-12, 12).to_double();
      for (const double x : {ordinary, std::ldexp(ordinary, random.below(160) - 80)}) {
        if (x > low && x < high) inputs.push_back(x);
      }
    }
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

  static constexpr double inf = std::numeric_limits<double>::infinity();
};

TEST_F(SpecialFunctions, Expm1IsWithinEightUlp) { expect_within(8, Special::expm1, -inf, 709); }
TEST_F(SpecialFunctions, TanhIsWithinEightUlp) { expect_within(8, Special::tanh, -inf, inf); }
TEST_F(SpecialFunctions, SoftplusIsWithinEightUlp) { expect_within(8, Special::softplus, -745, 10000); }
TEST_F(SpecialFunctions, ScaledErfcIsWithinEightUlp) { expect_within(8, Special::scaled_erfc, 0, inf); }
TEST_F(SpecialFunctions, LogGammaLosesAtMostSevenBits) { expect_within(128, Special::log_gamma, 0, inf); }

TEST_F(SpecialFunctions, EndsOfTheRangeAreExact) {
  EXPECT_EQ(apply(Special::expm1, {0, -inf, inf}), (std::vector<double>{0, -1, inf}));
  EXPECT_EQ(apply(Special::tanh, {0, -inf, inf}), (std::vector<double>{0, -1, 1}));
  EXPECT_EQ(apply(Special::softplus, {-inf, 1e300, inf}), (std::vector<double>{0, 1e300, inf}));
  EXPECT_EQ(apply(Special::scaled_erfc, {0, inf}), (std::vector<double>{1, 0}));
  for (int function = 0; function <= static_cast<int>(Special::log_gamma); ++function) {
    EXPECT_TRUE(hr::is_nan(apply(static_cast<Special>(function), {missing})[0]));
  }
  EXPECT_TRUE(hr::is_nan(apply(Special::scaled_erfc, {-1})[0]));
  EXPECT_TRUE(hr::is_nan(apply(Special::log_gamma, {0})[0]));
}

}  // namespace special_functions_test
