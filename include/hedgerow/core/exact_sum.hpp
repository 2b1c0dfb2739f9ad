// A sum of doubles with no rounding until it is read, so the order of the terms leaves no trace.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <hedgerow/core/detail/unsigned128.hpp>
#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// A finite double as signed 32-bit digits, and the first of the cells of an ExactSum that they add to.
struct ExactTerm {
  static constexpr int size = 3;
  static constexpr int plus_infinity = 66, minus_infinity = 67;  // the cells after the digits; a NaN sets both

  HEDGEROW_HOST_DEVICE explicit ExactTerm(Real term) {
    const std::uint64_t bits = bits_of(term);
    const int biased = exponent_of(term) + 1023, place = biased == 0 ? 0 : biased - 1, shift = place % 32;
    const std::uint64_t mantissa = bits << 12 >> 12 | (biased == 0 ? 0 : std::uint64_t{1} << 52);
    const std::uint64_t upper = mantissa >> (32 - shift);
    const std::int64_t sign = bits >> 63 != 0 ? -1 : 1;
    first_cell = place / 32;
    digits[0] = sign * static_cast<std::uint32_t>(mantissa << shift);
    digits[1] = sign * static_cast<std::uint32_t>(upper);
    digits[2] = sign * static_cast<std::uint32_t>(upper >> 32);
  }

  int first_cell;
  std::int64_t digits[size];
};

}  // namespace detail

/// One long fixed-point number that spans every double, in 32-bit digits. Each digit has a 64-bit cell, so carries
/// can wait, and two sums merge by adding their cells: atomically on a device, or by all-reduce between ranks.
class ExactSum {
 public:
  static constexpr int cell_count = 68;

  HEDGEROW_HOST_DEVICE void add(Real term) {
    if (!is_finite(term)) {
      if (is_nan(term) || term > 0) cells_[plus_infinity] = 1;
      if (is_nan(term) || term < 0) cells_[minus_infinity] = 1;
      return;
    }
    const detail::ExactTerm exact(term);
    for (int digit = 0; digit < detail::ExactTerm::size; ++digit)
      cells_[exact.first_cell + digit] += exact.digits[digit];
    if (++waiting_ == 1 << 30) carry();
  }

  ExactSum& operator+=(ExactSum other) {
    const auto theirs = other.cells(), ours = cells();
    for (int i = 0; i < cell_count; ++i) ours[i] += theirs[i];
    return *this;
  }

  /// Carries, and gives the cells. Those of up to 2^30 sums can then be added without overflow.
  HEDGEROW_HOST_DEVICE std::span<std::int64_t, cell_count> cells() {
    carry();
    return cells_;
  }

  /// The sum, correctly rounded. It is NaN after a NaN or after infinities of both signs.
  Real value() const {
    if (cells_[plus_infinity] != 0) return cells_[minus_infinity] != 0 ? detail::not_a_number : detail::infinity;
    if (cells_[minus_infinity] != 0) return -detail::infinity;
    const bool negative = digits_times(1).back() < 0;
    const Digits digits = digits_times(negative ? -1 : 1);
    int top = digit_count - 1;
    while (top > 2 && digits[top] == 0) --top;
    detail::Unsigned128 leading(static_cast<std::uint64_t>(digits[top - 1]) << 32 | digits[top - 2], digits[top]);
    for (int i = 0; i < top - 2; ++i) leading.low |= digits[i] != 0 ? 1U : 0U;
    const double magnitude = __builtin_ldexp(leading.to_double(), 32 * (top - 2) - 1074);
    return negative ? -magnitude : magnitude;
  }

 private:
  static constexpr int plus_infinity = detail::ExactTerm::plus_infinity,
                       minus_infinity = detail::ExactTerm::minus_infinity;
  static constexpr int digit_count = plus_infinity;
  using Digits = std::array<std::int64_t, digit_count>;

  /// Carries toward zero, so that a negative sum leaves the higher cells empty too.
  HEDGEROW_HOST_DEVICE void carry() {
    constexpr std::int64_t base = std::int64_t{1} << 32;
    for (int i = 0; i + 1 < digit_count; ++i) {
      cells_[i + 1] += cells_[i] / base;
      cells_[i] %= base;
    }
    waiting_ = 0;
  }

  /// The two's complement digits of the sum or of its negative: only the last has a sign.
  Digits digits_times(int sign) const {
    Digits digits{};
    for (int i = 0; i < digit_count; ++i) digits[i] = sign * cells_[i];
    for (int i = 0; i + 1 < digit_count; ++i) {
      digits[i + 1] += digits[i] >> 32;
      digits[i] &= 0xffffffff;
    }
    return digits;
  }

  std::array<std::int64_t, cell_count> cells_{};
  int waiting_ = 0;
};

}  // namespace hedgerow::inline v1
