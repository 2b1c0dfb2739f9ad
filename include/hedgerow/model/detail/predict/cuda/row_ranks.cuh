// What a block keeps in shared memory for the walk by rows: one chunk of a table at a time, and its rows' ranks.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>

#include <hedgerow/model/detail/predict/cuda/ranked_columns.hpp>
#include <hedgerow/model/detail/predict/row_source.hpp>
#include <hedgerow/model/detail/shared_copy.cuh>

namespace hedgerow::inline v1::detail {

struct ChunkedView {
  std::span<const Chunk> chunks;
  const std::uint32_t* words;
};

/// Places in it are offsets in bytes.
struct SharedChunk {
  uint4* data;

  /// Every thread of the block must call it.
  __device__ void replace(const ChunkedView& table, const Chunk& chunk) const {
    const auto* from = reinterpret_cast<const uint4*>(table.words + chunk.first_word);
    __syncthreads();
    for (unsigned at = threadIdx.x; at < chunk.bytes / sizeof(uint4); at += blockDim.x)
      start_copy(from + at, data + at);
    finish_copies();
  }

  /// An item of several words must be aligned to 16 bytes, which are loaded at once.
  template <class Item>
  __device__ Item load(std::uint32_t at) const {
    constexpr std::size_t bytes = sizeof(Item);
    using Words = std::conditional_t<bytes == 4, std::uint32_t, std::array<uint4, bytes / sizeof(uint4)>>;
    const Words words = *reinterpret_cast<const Words*>(reinterpret_cast<const char*>(data) + at);
    return std::bit_cast<Item>(words);
  }
};

/// A thread's row. Each slot is a line with a byte for each thread. Four warps share each word of it, so that every
/// lane keeps to a bank of its own, whichever slot it reads.
class RowRanks {
 public:
  static constexpr int thread_multiple = 4 * warp_size;

  /// The lines begin `first_line` bytes after the chunk does.
  __device__ RowRanks(SharedChunk chunk, std::uint32_t first_line)
      : chunk_(chunk),
        ranks_(first_line + threadIdx.x / thread_multiple * thread_multiple + threadIdx.x % warp_size * 4 +
               threadIdx.x / warp_size % 4),
        keys_(first_line + threadIdx.x * sizeof(Key)) {}

  /// The slot is the word's lowest byte.
  __device__ std::uint8_t& rank(std::uint32_t word) const { return *byte_at(dot_product(blockDim.x, word, ranks_)); }
  __device__ Key& category(std::uint32_t slot) const {
    return *reinterpret_cast<Key*>(byte_at(keys_ + slot * blockDim.x));
  }

  /// Fills the slots. Every thread of the block must call it.
  __device__ void read(std::span<const std::int32_t> categorical, const ChunkedView& groups, const RowSource& features,
                       Index row) const {
    std::uint32_t slot = 0;
    for (const std::int32_t feature : categorical) {
      category(slot) = Slot{feature, Reading::category}.key(features(row, feature));
      slot += RankedColumns::slots_per_category;
    }
    for (const Chunk chunk : groups.chunks) {
      chunk_.replace(groups, chunk);
      for (std::uint32_t start = 0; start < chunk.bytes; slot += ColumnGroup::slots) {
        const auto group = chunk_.load<ColumnGroup>(start);
        search(values_of(group, features, row), start + sizeof group, group.depth, slot);
        start += group.bytes;
      }
    }
  }

  /// The 16-bit halves of `halves` times the two lowest bytes of `bytes`, plus `sum`. In one instruction, it takes a
  /// field from a node, scales it and adds a base.
  __device__ static std::uint32_t dot_product(std::uint32_t halves, std::uint32_t bytes, std::uint32_t sum) {
#if __CUDA_ARCH__ >= 610
    return __dp2a_lo(halves, bytes, sum);
#else
    return (halves & 0xffff) * (bytes & 0xff) + (halves >> 16) * (bytes >> 8 & 0xff) + sum;
#endif
  }

 private:
  static constexpr int columns = ColumnGroup::columns;
  using Values = std::array<float, columns>;

  __device__ std::uint8_t* byte_at(std::uint32_t at) const { return reinterpret_cast<std::uint8_t*>(chunk_.data) + at; }

  /// Each load of a warp touches the cache lines of 32 rows, so one wide load is far cheaper than four.
  __device__ static Values values_of(const ColumnGroup& group, const RowSource& features, Index row) {
    const auto gather = [&](const auto& value_of_feature) {
      Values values;
#pragma unroll
      for (int k = 0; k < columns; ++k) values[k] = value_of_feature(group.features[k]);
      return values;
    };
    const float* cells = features.packed_row(row);
    if (cells == nullptr) return gather([&](std::int32_t feature) { return features(row, feature); });
    const float* first = cells + group.features[0];
    const bool aligned = features.batch.columns % 4 == 0 && reinterpret_cast<std::uintptr_t>(first) % 16 == 0;
    if (!group.adjacent || !aligned) return gather([&](std::int32_t feature) { return cells[feature]; });
    const float4 four = __ldg(reinterpret_cast<const float4*>(first));
    return {four.x, four.y, four.z, four.w};
  }

  __device__ void search(const Values& values, std::uint32_t heaps, int depth, std::uint32_t first_slot) const {
    Key keys[columns];
    std::uint32_t at[columns];  // in bytes from `heaps`
#pragma unroll
    for (int k = 0; k < columns; ++k) {
      keys[k] = numeric_key(values[k], last_key);
      at[k] = (columns + k) * sizeof(Key);
    }
#pragma unroll 1
    for (int level = 0; level < depth; ++level) {
#pragma unroll
      for (int k = 0; k < columns; ++k) {
        const Key threshold = chunk_.load<Key>(heaps + at[k]);
        at[k] *= 2;
        if (keys[k] < threshold) at[k] += sizeof(Key);
      }
    }
#pragma unroll
    for (int k = 0; k < columns; ++k) {
      const auto found = static_cast<std::uint8_t>(at[k] / sizeof(Key) - ((columns + k) << depth));
      rank(first_slot + 2 * k) = found;
      rank(first_slot + 2 * k + 1) = keys[k] == last_key ? ColumnGroup::most_thresholds : found;
    }
  }

  SharedChunk chunk_;
  std::uint32_t ranks_, keys_;  // this thread's places in the first line, and in the first four
};

}  // namespace hedgerow::inline v1::detail
