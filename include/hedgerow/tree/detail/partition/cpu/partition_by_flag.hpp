// Dividing a list in two without a branch, which no compiler vectorises by itself.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include <hedgerow/backend/vectors.hpp>

namespace hedgerow::inline v1::detail {

/// Copies the items whose flag is 1 to `ones` and those whose flag is 0 to `zeros`, in their order. Both need room for
/// all.
struct FlaggedItems {
  const std::uint16_t* items;
  const std::uint8_t* flags;
  Index count;
  std::uint16_t *ones, *zeros;
};

inline Index partition_singly(FlaggedItems work, Index first, Index ones) {
  for (Index at = first; at < work.count; ++at) {
    work.ones[ones] = work.zeros[at - ones] = work.items[at];
    ones += work.flags[at];
  }
  return ones;
}

#ifdef HEDGEROW_DETAIL_X86
/// For each set of eight flags, the bytes of the flagged items.
alignas(16) inline constexpr auto flagged_bytes = [] {
  std::array<std::array<char, 16>, 256> table{};
  for (int flags = 0; flags < 256; ++flags) {
    for (int byte = 0, kept = 0; byte < 16; ++byte) {
      if ((flags >> byte / 2 & 1) != 0) table[flags][kept++] = static_cast<char>(byte);
    }
  }
  return table;
}();

__attribute__((target("avx2,bmi2"))) inline Index partition_by_eights(FlaggedItems work) {
  using Bytes = char __attribute__((vector_size(16)));
  Index at = 0, ones = 0;
  for (; at + 8 <= work.count; at += 8) {
    std::uint64_t flags = 0;
    Bytes items, order[2];
    std::memcpy(&flags, work.flags + at, 8);
    flags = flags * 0x0102040810204080 >> 56;  // a bit from each byte
    std::memcpy(&items, work.items + at, 16);
    std::memcpy(order, &flagged_bytes[flags], 16);
    std::memcpy(order + 1, &flagged_bytes[flags ^ 255], 16);
    const Bytes flagged = __builtin_ia32_pshufb128(items, order[0]), others = __builtin_ia32_pshufb128(items, order[1]);
    std::memcpy(work.ones + ones, &flagged, 16);
    std::memcpy(work.zeros + (at - ones), &others, 16);
    ones += __builtin_popcountll(flags);
  }
  return partition_singly(work, at, ones);
}
#endif

/// Returns the number of ones.
inline Index partition_by_flag([[maybe_unused]] Vectors vectors, const FlaggedItems& work) {
#ifdef HEDGEROW_DETAIL_X86
  if (vectors != Vectors::portable) return partition_by_eights(work);
#endif
  return partition_singly(work, 0, 0);
}

}  // namespace hedgerow::inline v1::detail
