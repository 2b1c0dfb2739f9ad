// Feature values as integers that sort alike, so that no floating-point mode can change a comparison.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1::detail {

using Key = std::uint32_t;

inline constexpr float missing_value = std::numeric_limits<float>::quiet_NaN();

HEDGEROW_HOST_DEVICE inline bool is_missing(float value) { return std::bit_cast<Key>(value) << 1 > 0xff000000U; }
HEDGEROW_HOST_DEVICE inline bool is_infinite(float value) { return std::bit_cast<Key>(value) << 1 == 0xff000000U; }

/// Preserves order, and gives -0 and +0 one key.
HEDGEROW_HOST_DEVICE inline Key key_of(float value) {
  const Key bits = std::bit_cast<Key>(value), negative = 0 - (bits >> 31);
  return 0x80000000U + (((bits & 0x7fffffffU) ^ negative) - negative);
}

HEDGEROW_HOST_DEVICE inline float value_of(Key key) {
  return std::bit_cast<float>(key >= 0x80000000U ? key - 0x80000000U : (0x80000000U - key) | 0x80000000U);
}

}  // namespace hedgerow::inline v1::detail
