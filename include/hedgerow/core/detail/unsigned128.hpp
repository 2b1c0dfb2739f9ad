// Whole numbers of 128 bits, which not every device's compiler has.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1::detail {

/// It wraps around, as the built-in unsigned types do.
struct Unsigned128 {
  std::uint64_t low, high;

  Unsigned128() = default;
  HEDGEROW_HOST_DEVICE constexpr Unsigned128(std::uint64_t lower, std::uint64_t upper = 0) : low(lower), high(upper) {}

  HEDGEROW_HOST_DEVICE friend constexpr bool operator==(Unsigned128 a, Unsigned128 b) {
    return a.low == b.low && a.high == b.high;
  }
  HEDGEROW_HOST_DEVICE friend constexpr bool operator<(Unsigned128 a, Unsigned128 b) {
    return a.high == b.high ? a.low < b.low : a.high < b.high;
  }
  HEDGEROW_HOST_DEVICE friend constexpr bool operator>(Unsigned128 a, Unsigned128 b) { return b < a; }
  HEDGEROW_HOST_DEVICE friend constexpr bool operator<=(Unsigned128 a, Unsigned128 b) { return !(b < a); }
  HEDGEROW_HOST_DEVICE friend constexpr Unsigned128 min(Unsigned128 a, Unsigned128 b) { return b < a ? b : a; }

  HEDGEROW_HOST_DEVICE friend constexpr Unsigned128 operator+(Unsigned128 a, Unsigned128 b) {
    return {a.low + b.low, a.high + b.high + (a.low + b.low < a.low ? 1 : 0)};
  }
  HEDGEROW_HOST_DEVICE friend constexpr Unsigned128 operator-(Unsigned128 a, Unsigned128 b) {
    return {a.low - b.low, a.high - b.high - (a.low < b.low ? 1 : 0)};
  }

  /// Long multiplication of the low words, in digits of 32 bits.
  HEDGEROW_HOST_DEVICE friend constexpr Unsigned128 operator*(Unsigned128 a, Unsigned128 b) {
    const std::uint64_t a0 = a.low & 0xffffffff, a1 = a.low >> 32, b0 = b.low & 0xffffffff, b1 = b.low >> 32;
    const std::uint64_t first = a1 * b0 + (a0 * b0 >> 32), second = a0 * b1 + (first & 0xffffffff);
    return {a.low * b.low, a1 * b1 + (first >> 32) + (second >> 32) + a.high * b.low + a.low * b.high};
  }

  /// Long division a bit at a time, for the few numbers that need it. The divisor is below 2^127.
  HEDGEROW_HOST_DEVICE friend constexpr Unsigned128 operator/(Unsigned128 a, Unsigned128 b) {
    if ((a.high | b.high) == 0) return a.low / b.low;
    Unsigned128 remainder = 0;
    for (int bit = 0; bit < 128; ++bit) {  // the quotient's bits enter `a` as its own leave
      remainder = remainder + remainder + (a.high >> 63);
      a = a + a;
      if (remainder < b) continue;
      remainder = remainder - b;
      ++a.low;
    }
    return a;
  }

  /// Rounded to nearest. The bits that a word has no room for matter only in whether any is set.
  double to_double() const {
    if (high == 0) return static_cast<double>(low);
    const int spare = std::countl_zero(high);
    const std::uint64_t leading = high << spare | low >> 1 >> (63 - spare) | (low << spare != 0 ? 1 : 0);
    return __builtin_ldexp(static_cast<double>(leading), 64 - spare);
  }
};

}  // namespace hedgerow::inline v1::detail
