// Floating point spelled out, so that every compiler and device rounds alike.
//
// Compilers fuse a product with the sum that follows it when the target has such an instruction, and each maths library
// rounds exp and log differently. `Real` rounds after each operation, and the functions here use basic operations only.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

#include <hedgerow/core/detail/indices.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Never written, which no compiler can know. Adding it changes no value, so a product that fuses with this sum is
/// rounded as it would be alone, and cannot fuse with the next. g++ ignores the standard pragma, and an empty
/// instruction would keep a loop from being vectorised.
[[gnu::used]] inline double minus_zero = -0.0;

}  // namespace detail

/// A double whose arithmetic gives the same bits on every device, because its products never fuse with a sum. Any
/// number converts to it. These functions of it keep that promise too: `abs`, `min`, `max`, `clamp`, `sqrt`, `exp`,
/// `expm1`, `log`, `log1p`, `log_gamma`, `tanh`, `sigmoid`, `softplus`, `is_nan` and `is_finite`. A functor may call
/// them all.
class Real {
 public:
  constexpr Real() = default;
  HEDGEROW_HOST_DEVICE constexpr Real(double value) : value_(value) {}  ///< Exact.

  HEDGEROW_HOST_DEVICE constexpr double to_double() const { return value_; }  ///< Exact.
  /// Rounded to nearest.
  HEDGEROW_HOST_DEVICE constexpr float to_float() const { return static_cast<float>(value_); }

  HEDGEROW_HOST_DEVICE friend Real operator*(Real a, Real b) {
#ifdef HEDGEROW_DEVICE_PASS
    return dialect::multiply(a.value_, b.value_);
#else
    return a.value_ * b.value_ + detail::minus_zero;
#endif
  }
  HEDGEROW_HOST_DEVICE friend Real operator+(Real a, Real b) { return a.value_ + b.value_; }
  HEDGEROW_HOST_DEVICE friend Real operator-(Real a, Real b) { return a.value_ - b.value_; }
  HEDGEROW_HOST_DEVICE friend Real operator/(Real a, Real b) { return a.value_ / b.value_; }
  HEDGEROW_HOST_DEVICE friend Real operator-(Real a) { return -a.value_; }
  HEDGEROW_HOST_DEVICE Real& operator+=(Real other) { return *this = *this + other; }
  HEDGEROW_HOST_DEVICE Real& operator-=(Real other) { return *this = *this - other; }
  HEDGEROW_HOST_DEVICE Real& operator*=(Real other) { return *this = *this * other; }
  HEDGEROW_HOST_DEVICE Real& operator/=(Real other) { return *this = *this / other; }

  HEDGEROW_HOST_DEVICE friend bool operator==(Real a, Real b) { return a.value_ == b.value_; }
  HEDGEROW_HOST_DEVICE friend bool operator<(Real a, Real b) { return a.value_ < b.value_; }
  HEDGEROW_HOST_DEVICE friend bool operator>(Real a, Real b) { return a.value_ > b.value_; }
  HEDGEROW_HOST_DEVICE friend bool operator<=(Real a, Real b) { return a.value_ <= b.value_; }
  HEDGEROW_HOST_DEVICE friend bool operator>=(Real a, Real b) { return a.value_ >= b.value_; }

 private:
  double value_ = 0;
};

namespace detail {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr float largest_float = std::numeric_limits<float>::max();

// ln 2 in two parts. The first has 32 significant bits, so its product with any exponent is exact.
inline constexpr double ln2_high = 0x1.62e42feep-1;  // NOLINT(modernize-use-std-numbers)
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;

HEDGEROW_HOST_DEVICE inline std::uint64_t bits_of(Real x) { return std::bit_cast<std::uint64_t>(x.to_double()); }

/// Chooses by the bits. A CPU then has no branch to mispredict, and g++ can vectorise the loop around it.
HEDGEROW_HOST_DEVICE inline Real pick(bool first, Real a, Real b) {
#ifdef HEDGEROW_DEVICE_PASS
  return first ? a : b;
#else
  const std::uint64_t mask = 0 - static_cast<std::uint64_t>(first);
  return std::bit_cast<double>((bits_of(a) & mask) | (bits_of(b) & ~mask));
#endif
}

/// For exponents from -1022 to 1023.
HEDGEROW_HOST_DEVICE inline Real power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

/// The floor of log2 |x|, for a normal number.
HEDGEROW_HOST_DEVICE inline int exponent_of(Real x) { return static_cast<int>(bits_of(x) >> 52 & 0x7ff) - 1023; }

/// The nearest integer, ties to even, for |x| < 2^31. The sum has no room for a fraction, so adding rounds.
HEDGEROW_HOST_DEVICE inline std::int32_t round_to_integer(Real x) {
  return static_cast<std::int32_t>(bits_of(x + 0x1.8p52));
}

/// c0 + c1 x + c2 x^2 + ..., two terms at a step so that half of the work is off the critical path.
template <class... Rest>
HEDGEROW_HOST_DEVICE Real polynomial(Real x, Real square, double c0, double c1, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return c0 + c1 * x;
  } else {
    return (c0 + c1 * x) + square * polynomial(x, square, rest...);
  }
}

/// exp(r) - 1 for |r| <= ln 2 / 2, where Taylor's series to r^13 is exact to 2^-57.
HEDGEROW_HOST_DEVICE inline Real expm1_near_zero(Real r) {
  const Real square = r * r;
  return r + square * polynomial(r, square, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320,
                                 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800);
}

}  // namespace detail

/// Tests the bits, so no compiler flag changes it.
HEDGEROW_HOST_DEVICE inline bool is_nan(Real x) { return detail::bits_of(x) << 1 > std::uint64_t{0x7ff} << 53; }
HEDGEROW_HOST_DEVICE inline bool is_finite(Real x) { return detail::bits_of(x) << 1 < std::uint64_t{0x7ff} << 53; }
/// As the standard function, in device code too.
HEDGEROW_HOST_DEVICE inline Real abs(Real x) { return std::bit_cast<double>(detail::bits_of(x) << 1 >> 1); }
HEDGEROW_HOST_DEVICE inline Real min(Real a, Real b) { return b < a ? b : a; }
HEDGEROW_HOST_DEVICE inline Real max(Real a, Real b) { return a < b ? b : a; }
HEDGEROW_HOST_DEVICE inline Real clamp(Real x, Real low, Real high) { return min(max(x, low), high); }

namespace detail {
using v1::max;  // which those for integers would otherwise hide
using v1::min;
}  // namespace detail

/// Correctly rounded, as IEEE 754 requires of every implementation.
HEDGEROW_HOST_DEVICE inline Real sqrt(Real x) {
#ifdef HEDGEROW_DEVICE_PASS
  return dialect::square_root(x.to_double());
#else
  return __builtin_sqrt(x.to_double());
#endif
}

/// Within 2 ulp, as are log and log1p.
HEDGEROW_HOST_DEVICE inline Real exp(Real x) {
  const Real within = detail::pick(x < -746, -746, detail::pick(x < 710, x, 710));  // beyond, it is 0 or infinite
  // x = k ln 2 + r with |r| <= ln 2 / 2.
  const int k = detail::round_to_integer(within * std::numbers::log2e);
  const Real r = (within - Real(k) * detail::ln2_high) - Real(k) * detail::ln2_low;
  const Real result = (1 + detail::expm1_near_zero(r)) * detail::power_of_two(k / 2) * detail::power_of_two(k - k / 2);
  return detail::pick(is_nan(x), x, result);
}

HEDGEROW_HOST_DEVICE inline Real log(Real x) {
  if (is_nan(x) || x < 0) return detail::not_a_number;
  if (x == 0) return -detail::infinity;
  if (!is_finite(x)) return x;
  // x = 2^k (1 + f) with 1 + f between sqrt(1/2) and sqrt(2).
  const int shift = x < 0x1p-1022 ? 54 : 0;
  x *= detail::power_of_two(shift);
  const Real mantissa = std::bit_cast<double>(detail::bits_of(x) << 12 >> 12 | detail::bits_of(1));
  const bool halve = mantissa > std::numbers::sqrt2;
  const Real k = detail::exponent_of(x) - shift + (halve ? 1 : 0), f = (halve ? mantissa * 0.5 : mantissa) - 1;
  // log(1 + f) = 2 atanh(s), rearranged so that the rounding of s touches only the small terms.
  const Real s = f / (2 + f), z = s * s, half_square = 0.5 * f * f;
  const Real tail = z * detail::polynomial(z, z * z, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17,
                                           2. / 19, 2. / 21);
  return k * detail::ln2_high + (f + ((s * (half_square + tail) + k * detail::ln2_low) - half_square));
}

/// log(1 + x), accurate near zero.
HEDGEROW_HOST_DEVICE inline Real log1p(Real x) {
  const Real sum = 1 + x;
  if (sum == 1) return x;
  if (sum <= 0 || !is_finite(sum)) return log(sum);
  return log(sum) + (x - (sum - 1)) / sum;  // the second term restores what the sum rounded away
}

/// 1 / (1 + exp(-x)), in the form that cannot overflow.
HEDGEROW_HOST_DEVICE inline Real sigmoid(Real x) {
  const Real small = exp(-abs(x));
  return detail::pick(detail::bits_of(x) >> 63 != 0, small, 1) / (1 + small);
}

}  // namespace hedgerow::inline v1
