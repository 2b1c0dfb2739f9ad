// Random numbers with no state: each is a function of the seed and of what it is drawn for.
#pragma once

#include <cstdint>

#include <hedgerow/core/detail/unsigned128.hpp>
#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Each bit of the word changes about half of the result's. The constants are SplitMix64's.
HEDGEROW_HOST_DEVICE inline std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9U;
  word = (word ^ word >> 27) * 0x94d049bb133111ebU;
  return word ^ word >> 31;
}

}  // namespace detail

/// One draw, and the root of further ones: `RandomKey(seed)[round][row].uniform()`. Keys that differ in any part are
/// independent, so the order and place in which they are drawn leave no trace.
class RandomKey {
 public:
  /// The root of all draws for a seed.
  HEDGEROW_HOST_DEVICE explicit RandomKey(std::uint64_t seed) : bits_(detail::scramble(seed + step)) {}
  HEDGEROW_HOST_DEVICE RandomKey() : RandomKey(0) {}  ///< For the seed 0.

  /// The key for a part of this one's purpose, such as a round or a row.
  HEDGEROW_HOST_DEVICE RandomKey operator[](std::uint64_t part) const { return RandomKey(bits_ + part * step); }

  HEDGEROW_HOST_DEVICE std::uint64_t bits() const { return bits_; }  ///< All 64 are uniform.

  /// Above 0 and below 1.
  HEDGEROW_HOST_DEVICE Real uniform() const { return (Real(static_cast<double>(bits_ >> 12)) + 0.5) * 0x1p-52; }

  /// From 0 to `end` - 1.
  HEDGEROW_HOST_DEVICE Index below(Index end) const {
    return static_cast<Index>((detail::Unsigned128(bits_) * end).high);
  }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15U;

  std::uint64_t bits_;
};

}  // namespace hedgerow::inline v1
