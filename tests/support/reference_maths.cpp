#include "support/reference_maths.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace {

double ulps_apart(double got, long double exact, int least_exponent = -1022) {
  static_assert(std::numeric_limits<long double>::digits >= 64, "the reference needs 11 more bits than a double has");
  const int exponent = std::max(std::ilogb(exact), least_exponent);
  return static_cast<double>(std::abs(got - exact) / std::ldexp(1.0L, exponent - 52));
}

long double scaled_erfc(long double x) {
  if (x > 100) {  // erfc underflows, and five terms of its asymptotic series are enough
    const long double u = 1 / (2 * x * x);
    return (1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u)))) * std::numbers::inv_sqrtpi_v<long double> / x;
  }
  const long double square = x * x;  // exp would magnify its rounding, so that is put back
  return std::exp(square) * (1 + std::fma(x, x, -square)) * std::erfc(x);
}

}  // namespace

double ulps_from_exact(Function function, double x, double got) {
  const long double wide = x;
  const long double results[] = {
      std::exp(wide), std::log(wide), std::log1p(wide), std::sqrt(wide), 1 / (1 + std::exp(-wide)), wide * wide - 1};
  return ulps_apart(got, results[static_cast<int>(function)]);
}

double ulps_from_exact(Special function, double x, double got) {
  const long double wide = x;
  if (function == Special::expm1) return ulps_apart(got, std::expm1(wide));
  if (function == Special::tanh) return ulps_apart(got, std::tanh(wide));
  if (function == Special::softplus) return ulps_apart(got, std::log1p(std::exp(wide)));
  if (function == Special::scaled_erfc) return ulps_apart(got, scaled_erfc(wide));
  return ulps_apart(got, std::lgamma(wide), 0);
}
