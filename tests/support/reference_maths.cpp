#include "support/reference_maths.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

double ulps_from_exact(Function function, double x, double got) {
  static_assert(std::numeric_limits<long double>::digits >= 64, "the reference needs 11 more bits than a double has");
  const long double wide = x;
  const long double results[] = {
      std::exp(wide), std::log(wide), std::log1p(wide), std::sqrt(wide), 1 / (1 + std::exp(-wide)), wide * wide - 1};
  const long double exact = results[static_cast<int>(function)];
  return static_cast<double>(std::abs(got - exact) / std::ldexp(1.0L, std::max(std::ilogb(exact), -1022) - 52));
}
