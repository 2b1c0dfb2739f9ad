// The histogram of a *narrow* node, whose rows' magnitudes add up to less than 2^31, so that no sum needs more bits.
//
// A word holds a gradient plus 2^32 times a Hessian, as a CpuTile's cell does. A feature has a word for each code: the
// sum of its present values up to that code. So a sibling's words are differences, and need no prefix sum of their own.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include <hedgerow/backend/vectors.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1::detail {

/// One feature's words. The last is repeated up to a multiple of `lanes`.
struct PackedSums {
  static constexpr int lanes = 16;

  const std::uint64_t* words;

  static int padded(int codes) { return (codes + lanes - 1) & -lanes; }

  static std::uint64_t pack(const Totals<2>& sums) { return sums[0] + (static_cast<std::uint64_t>(sums[1]) << 32); }

  static std::int32_t gradient_in(std::uint64_t word) { return static_cast<std::int32_t>(word); }
  static std::int32_t hessian_in(std::uint64_t word) { return static_cast<std::int32_t>((word + (1U << 31)) >> 32); }
  static Totals<2> unpack(std::uint64_t word) { return {{gradient_in(word), hessian_in(word)}}; }

  /// The cell of any code but 0.
  Totals<2> operator[](int code) const { return unpack(words[code] - words[code - 1]); }
};

/// The same words for a GainBoundFilter, with a split after every code.
struct PackedLeftSums {
  const std::uint64_t* words;
  int codes;
  Totals<2> present = PackedSums::unpack(words[codes - 1]);
  int source = 0;
  const Key* cuts = nullptr;

  Totals<2> operator[](int at) const { return PackedSums::unpack(words[at]); }
  int padded() const { return PackedSums::padded(codes); }
  Key cut(int at) const { return cuts[min(at, codes - 2)]; }
};

inline void pack_sums(const Totals<2>* cells, int codes, std::uint64_t* words) {
  std::uint64_t sum = words[0] = 0;
  for (int code = 1; code < PackedSums::padded(codes); ++code)
    words[code] = sum += code < codes ? PackedSums::pack(cells[code]) : 0;
}

/// Writes the running sums of a tile's cells, and empties those. No compiler vectorises that by itself.
template <class Vector, int... Lane>
void take_sums(std::uint64_t* cells, int count, std::uint64_t* words, std::integer_sequence<int, Lane...>) {
  constexpr int lanes = sizeof...(Lane);
  Vector before{};
  for (int at = 0; at < count; at += lanes) {
    Vector sums;
    std::memcpy(&sums, cells + at, sizeof sums);
    std::memset(cells + at, 0, sizeof sums);
    // Each step rotates the lanes, and adds those that did not wrap around.
    sums += Vector{sums[(Lane + 7) % lanes]...} & Vector{(Lane >= 1 ? UINT64_MAX : 0)...};
    sums += Vector{sums[(Lane + 6) % lanes]...} & Vector{(Lane >= 2 ? UINT64_MAX : 0)...};
    sums += Vector{sums[(Lane + 4) % lanes]...} & Vector{(Lane >= 4 ? UINT64_MAX : 0)...};
    const Vector through = before + sums;
    before += Vector{sums[0 * Lane + lanes - 1]...};
    std::memcpy(words + at, &through, sizeof through);
  }
}

}  // namespace hedgerow::inline v1::detail
