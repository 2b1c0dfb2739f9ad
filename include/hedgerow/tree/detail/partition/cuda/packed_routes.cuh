// A node's route as a GPU's block keeps it: all that a row needs, in one load from shared memory. `fetch` starts
// reading the row's code, and `sends_left` uses it.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/detail/partition/reference_loop.hpp>

namespace hedgerow::inline v1::detail {

struct PackedChildren {
  static constexpr std::uint32_t none = 0xffff;

  std::uint32_t both = UINT32_MAX;  // the left one in the lower half

  __device__ static PackedChildren of(const Route& route) {
    return {static_cast<std::uint32_t>(route.right << 16 | route.left)};
  }
  __device__ std::uint32_t operator()(bool left) const { return __byte_perm(both, 0, left ? 0x4410 : 0x4432); }
};

/// A byte of a dense page's row, or 0 without a load unless `wanted`. The compiler would branch around such a load, and
/// so wait for each in turn.
__device__ inline std::uint32_t byte_if(std::uint32_t wanted, const PageView& page, std::uint32_t row,
                                        std::uint32_t offset, std::uint32_t width = 1, std::uint32_t byte = 0) {
  const bool by_column = page.by_column != nullptr;
  const auto offset_step = static_cast<std::uint32_t>(by_column ? page.rows : 1);
  const auto row_step = static_cast<std::uint32_t>(by_column ? width : page.layout.row_bytes);
  std::uint32_t found = 0;
  asm("{\n.reg .pred p; .reg .u64 at; setp.ne.u32 p, %1, 0; mad.wide.u32 at, %3, %4, %2; mad.wide.u32 at, %5, %6, at;"
      "@p ld.global.nc.u8 %0, [at]; }"
      : "+r"(found)
      : "r"(wanted), "l"((by_column ? page.by_column : page.by_row) + byte), "r"(row), "r"(row_step), "r"(offset),
        "r"(offset_step));
  return found;
}

/// Likewise a word.
__device__ inline std::uint32_t word_if(std::uint32_t wanted, const std::uint32_t* word) {
  std::uint32_t found = 0;
  asm("{\n.reg .pred p; setp.ne.u32 p, %1, 0; @p ld.global.u32 %0, [%2]; }" : "+r"(found) : "r"(wanted), "l"(word));
  return found;
}

/// For a dense page of one-byte codes with no categories.
struct alignas(8) NarrowRoute {
  static constexpr int fours = 2;  ///< How many fours of rows a thread takes at once.

  /// From the lowest bit: how many codes go left (9 bits), the first of them (1), whether it splits (1), and the
  /// offset.
  std::uint32_t rule = 0;
  PackedChildren children;

  static bool suits(const PageView& page) {
    return !page.sparse() && page.layout.most_codes <= 256 && page.layout.set_words == 0 &&
           page.layout.row_bytes <= 1 << 21;
  }

  __device__ static NarrowRoute of(const Route& route, const FeatureBins& bins) {
    const std::uint32_t first = route.rule.missing_left ? 0 : 1;
    return {static_cast<std::uint32_t>(bins.offset) << 11 | 1U << 10 | first << 9 | (route.rule.code + 1 - first),
            PackedChildren::of(route)};
  }

  __device__ std::uint32_t fetch(const PageView& page, std::uint32_t row) const {
    return byte_if(rule & 1U << 10, page, row, rule >> 11);
  }

  __device__ bool sends_left(std::uint32_t code, const std::uint32_t* /*set*/) const {
    return code - (rule >> 9 & 1) < (rule & 511);
  }
};

/// For a dense page of short rows, with any features.
struct alignas(8) MixedRoute {
  static constexpr int fours = 2;

  std::uint32_t last_left : 16 = 0;  ///< The code, at a threshold.
  std::uint32_t missing_left : 1 = 0, splits : 1 = 0, wide : 1 = 0, has_set : 1 = 0, offset : 12 = 0;
  PackedChildren children;

  static bool suits(const PageView& page) { return !page.sparse() && page.layout.row_bytes <= 1 << 12; }

  __device__ static MixedRoute of(const Route& route, const FeatureBins& bins) {
    return {route.rule.code,
            route.rule.missing_left,
            1,
            bins.wide(),
            bins.categorical,
            static_cast<std::uint32_t>(bins.offset) & 0xfff,
            PackedChildren::of(route)};
  }

  __device__ std::uint32_t fetch(const PageView& page, std::uint32_t row) const {
    return byte_if(splits, page, row, offset, 1 + wide) | byte_if(wide, page, row, offset, 2, 1) << 8;
  }

  __device__ bool sends_left(std::uint32_t code, const std::uint32_t* set) const {
    const std::uint32_t word = word_if(has_set != 0 && code != 0, set + (code - 1) / 32);
    const bool present_left = has_set != 0 ? (word >> (code - 1) % 32 & 1) == 0 : code <= last_left;
    return code == 0 ? missing_left != 0 : present_left;
  }
};

/// For any page.
struct alignas(16) AnyRoute {
  static constexpr int fours = 1;

  SplitRule rule;
  PackedChildren children;

  __device__ static AnyRoute of(const Route& route, const FeatureBins& /*bins*/) {
    return {route.rule, PackedChildren::of(route)};
  }

  __device__ std::uint32_t fetch(const PageView& page, std::uint32_t row) const {
    return rule.splits() ? page.code(row, page.layout.features[rule.feature]) : 0;
  }

  __device__ bool sends_left(std::uint32_t code, const std::uint32_t* set) const {
    return rule.sends_left(static_cast<int>(code), set);
  }
};

}  // namespace hedgerow::inline v1::detail
