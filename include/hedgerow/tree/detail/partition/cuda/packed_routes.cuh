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

/// A byte of a dense page, or 0 without a load unless `wanted`. The compiler would branch around such a load, and so
/// wait for each in turn. `offset` is the feature's in a row, or among the columns.
__device__ inline std::uint32_t byte_if(bool wanted, const PageView& page, std::uint32_t row, bool in_column,
                                        std::uint32_t offset, std::uint32_t width = 1, std::uint32_t byte = 0) {
  const auto offset_step = static_cast<std::uint32_t>(in_column ? page.rows : 1);
  const auto row_step = static_cast<std::uint32_t>(in_column ? width : page.layout.row_bytes);
  std::uint32_t found = 0;
  asm("{\n.reg .pred p; .reg .u64 at; setp.ne.u32 p, %1, 0; mad.wide.u32 at, %3, %4, %2; mad.wide.u32 at, %5, %6, at;"
      "@p ld.global.nc.u8 %0, [at]; }"
      : "+r"(found)
      : "r"(static_cast<std::uint32_t>(wanted)), "l"((in_column ? page.by_column : page.by_row) + byte), "r"(row),
        "r"(row_step), "r"(offset), "r"(offset_step));
  return found;
}

/// Likewise a word.
__device__ inline std::uint32_t word_if(std::uint32_t wanted, const std::uint32_t* word) {
  std::uint32_t found = 0;
  asm("{\n.reg .pred p; setp.ne.u32 p, %1, 0; @p ld.global.u32 %0, [%2]; }" : "+r"(found) : "r"(wanted), "l"(word));
  return found;
}

/// For a page of one-byte codes with no categories, all of which it has by column.
struct alignas(8) NarrowRoute {
  /// From the lowest bit: how many codes go left (9 bits), the first of them (1), whether it splits (1), and the
  /// offset.
  std::uint32_t rule = 0;
  PackedChildren children;

  static bool suits(const PageView& page) {
    return page.by_column != nullptr && page.column_places == nullptr && page.layout.most_codes <= 256 &&
           page.layout.set_words == 0 && page.layout.row_bytes <= 1 << 21;
  }

  __device__ static NarrowRoute of(const Route& route, const PageView& page) {
    const std::uint32_t first = route.rule.missing_left ? 0 : 1,
                        offset = page.layout.features[route.rule.feature].offset;
    const auto last = min<std::uint32_t>(route.rule.code, 255);  // no code of the page is higher
    return {offset << 11 | 1U << 10 | first << 9 | (last + 1 - first), PackedChildren::of(route)};
  }

  __device__ std::uint32_t fetch(const PageView& page, std::uint32_t row) const {
    return byte_if(rule != 0, page, row, true, rule >> 11);
  }

  __device__ bool sends_left(std::uint32_t code, const std::uint32_t* /*set*/) const {
    return code - (rule >> 9 & 1) < (rule & 511);
  }
};

/// For any dense page.
struct alignas(16) DenseRoute {
  std::uint32_t last_left : 16 = 0;  ///< The code, at a threshold.
  std::uint32_t missing_left : 1 = 0, splits : 1 = 0, wide : 1 = 0, has_set : 1 = 0, in_column : 1 = 0;
  PackedChildren children;
  std::uint32_t offset = 0;

  __device__ static DenseRoute of(const Route& route, const PageView& page) {
    const FeatureBins bins = page.layout.features[route.rule.feature];
    const std::int32_t place = page.column_place(bins);
    return {route.rule.code,
            route.rule.missing_left,
            1,
            bins.wide(),
            route.rule.kind != SplitKind::threshold,
            place >= 0,
            PackedChildren::of(route),
            static_cast<std::uint32_t>(place >= 0 ? place : bins.offset)};
  }

  __device__ std::uint32_t fetch(const PageView& page, std::uint32_t row) const {
    return byte_if(splits, page, row, in_column, offset, 1 + wide) | byte_if(wide, page, row, in_column, offset, 2, 1)
                                                                         << 8;
  }

  __device__ bool sends_left(std::uint32_t code, const std::uint32_t* set) const {
    const std::uint32_t word = word_if(has_set != 0 && code != 0, set + (code - 1) / 32);
    const bool present_left = has_set != 0 ? (word >> (code - 1) % 32 & 1) == 0 : code <= last_left;
    return code == 0 ? missing_left != 0 : present_left;
  }
};

/// For any page.
struct alignas(16) AnyRoute {
  SplitRule rule;
  PackedChildren children;

  __device__ static AnyRoute of(const Route& route, const PageView& /*page*/) {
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
