// The part of a histogram that a block keeps in shared memory.
//
// A tile has 32-bit cells for two channels, laid out [code][channel][slot] with a slot for each feature. The lanes of a
// warp visit different slots, so there are no bank conflicts however skewed the codes are. A cell that nears overflow
// is drained: its sum is handed to `drain(word, sum)`, and it begins again from zero.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/detail/histogram/reference_loop.hpp>

namespace hedgerow::inline v1::detail {

/// The same for all blocks of a launch.
struct TileShape {
  unsigned slots = 1;  ///< A power of two, up to the size of a warp.
  unsigned codes = 0;
  unsigned lanes = 1;  ///< How many threads share a row.
  Index first_slot = 0, end_slot = 0;
  unsigned first_byte = 0;  ///< Of a row, for tiles that read adjacent ones.
  unsigned ranges = 1;      ///< How many tiles share a feature that has more codes than one holds.
  unsigned copies = 1;      ///< Two slots hold each feature where several short rows lie side by side.
  int channel = 0;          ///< The first of the two.

  HEDGEROW_HOST_DEVICE unsigned features() const { return copies == 1 ? slots : slots / 2; }

  /// Where the threads take the features in turn, how many earlier ones took this thread's.
  __device__ int run_of(unsigned thread) const {
    return static_cast<int>(thread >> (__ffs(static_cast<int>(features())) - 1));
  }

  HEDGEROW_HOST_DEVICE Index slot_if_held(Index slot) const {
    return slot >= first_slot && slot < end_slot ? slot : -1;
  }
};

struct TileValues {
  std::int32_t of[2];
};

__device__ inline std::uint32_t* tile_words() {
  extern __shared__ uint4 tile_memory[];
  return reinterpret_cast<std::uint32_t*>(tile_memory);
}

/// A word holds its sum plus this. While its top bit is clear, adding any one value cannot overflow the sum.
inline constexpr std::uint32_t empty_word = FixedPoint::limit;

__device__ inline std::int64_t sum_in_word(std::uint32_t word) { return static_cast<std::int32_t>(word - empty_word); }

/// With its copy, if the tile has one.
__device__ inline std::int64_t sum_at(const TileShape& shape, const std::uint32_t* word) {
  return sum_in_word(word[0]) + (shape.copies > 1 ? sum_in_word(word[shape.features()]) : 0);
}

/// What all tiles share. Each adds `stored(slot)`: which of the work's slots that is, or -1 if it holds no feature. The
/// cells of such a slot may hold anything.
template <int ChannelCount, unsigned TileChannels>
class TileCells {
 public:
  static constexpr unsigned channels = TileChannels;

  __device__ TileCells(const HistogramWork<ChannelCount>& of, const TileShape& cells, unsigned number)
      : work(of), shape(cells), index(number) {}

  /// Also reads the thread's number again. The compiler cannot tell that it is the same, and so does not keep all that
  /// follows from it in registers from one node to the next.
  __device__ void clear() {
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    const unsigned fours = (shape.codes * TileChannels * shape.slots + 3) / 4;
#pragma unroll 2
    for (unsigned four = thread; four < fours; four += blockDim.x)
      reinterpret_cast<uint4*>(tile_words())[four] = {empty_word, empty_word, empty_word, empty_word};
  }

  __device__ void begin(Index /*node*/) {}
  __device__ unsigned first_code() const { return 0; }
  __device__ int first_channel() const { return ChannelCount > 2 ? shape.channel : 0; }

  /// A word's code times the tile's channels, plus its channel.
  __device__ unsigned line_of(unsigned word) const { return word >> (__ffs(static_cast<int>(shape.slots)) - 1); }

  const HistogramWork<ChannelCount>& work;
  const TileShape& shape;
  unsigned index, thread = threadIdx.x;
  unsigned plane = 0;  // a copy of the work for it would be kept in local memory, and be many times slower

 protected:
  __device__ TileValues values_of(std::uint32_t number) const {
    const std::int32_t* values = &(work.values + plane * work.planes.stride)[number][first_channel()];
    if constexpr (ChannelCount % 2 == 0) {
      const int2 pair = __ldg(reinterpret_cast<const int2*>(values));
      return {{pair.x, pair.y}};
    } else {
      return {{__ldg(values), first_channel() + 1 < ChannelCount ? __ldg(values + 1) : 0}};
    }
  }

  /// Lanes that share a slot take its channels in opposite orders, which puts them in different banks.
  template <int Count, class Drain>
  __device__ void add(const std::uint32_t (&codes)[Count], const std::uint32_t (&slots)[Count],
                      const TileValues& values, const Drain& drain) const {
    const bool swapped = TileChannels == 2 && (thread & shape.slots) != 0;
    const std::int32_t first = swapped ? values.of[1] : values.of[0], second = swapped ? values.of[0] : values.of[1];
    std::uint32_t words[2 * Count], before[2 * Count], any = 0;
#pragma unroll
    for (int k = 0; k < 2 * Count; k += 2) {
      words[k] = (codes[k / 2] * TileChannels + (swapped ? 1 : 0)) * shape.slots + slots[k / 2];
      words[k + 1] = words[k] ^ shape.slots;
      before[k] = atomicAdd(tile_words() + words[k], first);
      before[k + 1] = TileChannels == 2 ? atomicAdd(tile_words() + words[k + 1], second) : 0;
      any |= before[k] | before[k + 1];
    }
    if (__builtin_expect(!crowded(any), 1)) return;
#pragma unroll
    for (int k = 0; k < 2 * Count; ++k) drain_if_crowded(words[k], before[k], k % 2 == 0 ? first : second, drain);
  }

  __device__ static bool crowded(std::uint32_t word) { return word >> 31 != 0; }

  /// Drains a word's sum, with whatever this thread's addition lost by wrapping around. It must not be called in
  /// a loop that stays one: the compiler would take that for a lock, and let the warp's lanes drift apart for good.
  template <class Drain>
  __device__ static void drain_if_crowded(unsigned word, std::uint32_t before, std::int32_t value, const Drain& drain) {
    if (!crowded(before)) return;
    const std::int64_t lost = sum_in_word(before) + value - sum_in_word(before + value);
    drain(word, lost + sum_in_word(atomicExch(tile_words() + word, empty_word)));
  }
};

}  // namespace hedgerow::inline v1::detail
