// A feature's value before it is narrowed to a float.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/core/detail/indices.hpp>

namespace hedgerow::inline v1::detail {

/// Where a value is counted: a hashed cell in each of four tables. Table 0 goes by the wide value, and the others by
/// its float. A value that narrowing leaves as it is has the same cell in tables 0 and 1.
struct ValueHash {
  static constexpr int tables = 4, table_bits = 10;
  static constexpr Index table_cells = Index{1} << table_bits, cells = tables * table_cells;

  std::int64_t bits = -1;  // negative for a value that is not counted

  HEDGEROW_HOST_DEVICE bool counts() const { return bits >= 0; }

  /// The tables lie end to end.
  HEDGEROW_HOST_DEVICE Index cell(int table) const {
    return table * table_cells + (bits >> (tables - 1 - table) * table_bits & (table_cells - 1));
  }
};

/// Holds any double or 64-bit integer exactly.
struct WideValue {
  double nearest = 0;
  std::int64_t rest = 0;  // what an integer beyond 2^53 has over `nearest`

  HEDGEROW_HOST_DEVICE static WideValue of(double value) { return WideValue{value, 0}; }

  HEDGEROW_HOST_DEVICE static WideValue of(std::uint64_t value) {
    const auto high = static_cast<double>(value >> 32 << 32), low = static_cast<double>(value & 0xffffffffU);
    const double sum = high + low;  // both parts are exact, so the differences below are too
    return WideValue{sum, static_cast<std::int64_t>(low - (sum - high))};
  }

  HEDGEROW_HOST_DEVICE static WideValue of(std::int64_t value) {
    const auto bits = static_cast<std::uint64_t>(value);
    const WideValue size = of(value < 0 ? 0 - bits : bits);
    return value < 0 ? WideValue{-size.nearest, -size.rest} : size;
  }

  /// False for NaN, which is missing, and beyond the range of float, which the sketch refuses.
  HEDGEROW_HOST_DEVICE bool fits_float() const {
    return std::bit_cast<std::uint64_t>(nearest) << 1 < std::bit_cast<std::uint64_t>(0x1.ffffffp127) << 1;
  }

  /// `nearest` rounded to 37 bits, since arithmetic leaves noise in the last few: 0.1 + 0.2 is not 0.3. Whole numbers
  /// below 2^64 may be ids or times, and keep all their bits.
  HEDGEROW_HOST_DEVICE double without_noise() const {
    const auto bits = std::bit_cast<std::uint64_t>(nearest);
    const Index exponent = static_cast<Index>(bits >> 52 & 0x7ff) - 1023;
    const Index noisy = exponent < 64 ? min<Index>(max<Index>(52 - exponent, 0), 16) : 16;
    return std::bit_cast<double>((((bits << 1 >> noisy) + 1) >> 1 << noisy) | (bits >> 63 << 63));
  }

  /// Values that differ only by noise, or by the sign of zero, have the same hash. It has no branch, so it vectorises.
  HEDGEROW_HOST_DEVICE ValueHash hash() const {
    constexpr std::uint64_t golden = 0x9e3779b97f4a7c15U, mixer = 0xd6e8feb86659fd93U;
    constexpr int cell_shift = 64 - ValueHash::table_bits, float_bits = (ValueHash::tables - 1) * ValueHash::table_bits;
    const double wide = without_noise() + 0.0;  // adding zero turns -0 into +0
    const float narrow = static_cast<float>(wide) + 0.0F;
    const std::uint64_t of_float = std::bit_cast<std::uint32_t>(narrow) * golden;
    const std::uint64_t change = std::bit_cast<std::uint64_t>(wide) - std::bit_cast<std::uint64_t>(double{narrow});
    const std::uint64_t spread = change * golden + static_cast<std::uint64_t>(rest);
    const std::uint64_t of_wide = of_float + (spread ^ spread >> 32) * mixer;
    const std::uint64_t cells = of_wide >> cell_shift << float_bits | of_float >> (64 - float_bits);
    return ValueHash{static_cast<std::int64_t>(cells) | -std::int64_t{!fits_float()}};
  }
};

}  // namespace hedgerow::inline v1::detail
