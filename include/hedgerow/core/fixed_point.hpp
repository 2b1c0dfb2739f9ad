// Rounding to integers, whose sums do not depend on order.
#pragma once

#include <cstdint>

#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1 {

/// A power-of-two scale between real values and 32-bit integers.
class FixedPoint {
 public:
  /// No rounded value is larger than this in magnitude. Tuned loops rely on it to detect overflow.
  static constexpr std::int32_t limit = 1 << 30;

  constexpr FixedPoint() = default;

  /// The finest scale that keeps the mean magnitude within 2^16 and the largest within `limit`. Sixteen bits gave the
  /// test error of unrounded gradients to five digits on real data, and leave 47 bits of a total for the rows.
  HEDGEROW_HOST_DEVICE static FixedPoint fitting(Real mean, Real largest) {
    return FixedPoint(detail::min(headroom(mean, 16), headroom(largest, 30)));
  }

  /// To the nearest integer at this scale, with ties to even.
  HEDGEROW_HOST_DEVICE std::int32_t round(Real value) const { return detail::round_to_integer(value * scale_); }

  /// For weights: a positive value never rounds to zero, so a sum is zero only where there are no rows.
  HEDGEROW_HOST_DEVICE std::int32_t round_weight(Real value) const {
    const std::int32_t rounded = round(value);
    return rounded + static_cast<std::int32_t>((rounded == 0) & (value > 0));
  }

  /// The value of a sum of rounded ones.
  HEDGEROW_HOST_DEVICE Real to_real(std::int64_t sum) const { return Real(static_cast<double>(sum)) * unit_; }
  HEDGEROW_HOST_DEVICE Real unit() const { return unit_; }  ///< The real value of the integer 1.

  /// @cond the library's own
  HEDGEROW_HOST_DEVICE Real scale() const { return scale_; }

  /// For sums of integers that have so many more bits.
  FixedPoint finer(int bits) const { return FixedPoint(detail::exponent_of(scale_) + bits); }
  /// @endcond

  bool operator==(const FixedPoint&) const = default;

 private:
  HEDGEROW_HOST_DEVICE explicit FixedPoint(int exponent)
      : scale_(detail::power_of_two(exponent)), unit_(detail::power_of_two(-exponent)) {}

  /// The largest e with magnitude * 2^e <= 2^bits, kept where 2^e and 2^-e are normal numbers, with room for `finer`.
  HEDGEROW_HOST_DEVICE static int headroom(Real magnitude, int bits) {
    const bool exact_power = detail::bits_of(magnitude) << 12 == 0;
    return detail::min(bits - detail::exponent_of(magnitude) - (exact_power ? 0 : 1), 960);
  }

  Real scale_ = 1, unit_ = 1;
};

}  // namespace hedgerow::inline v1
