// The part of a histogram that a block keeps in shared memory.
//
// A tile has 32-bit cells for two channels, laid out [code][channel][slot] with a slot for each feature. The lanes of a
// warp visit different slots, so there are no bank conflicts however skewed the codes are. A cell that nears overflow
// is drained into the 64-bit histogram.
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
};

struct TileValues {
  std::int32_t of[2];
};

/// `Tile::first_cell(slot)` is where the slot begins in the node's histogram, or negative if it holds no feature.
template <class Tile, int ChannelCount, unsigned TileChannels>
class TileCells {
 public:
  static constexpr unsigned channels = TileChannels;

  __device__ void begin(Index node) { node_ = node; }

  /// Empties the tile into the histogram. Four neighbouring lanes cover one 32-byte sector of that. All blocks' atomics
  /// queue on those sectors, so a feature's copies are added up first.
  __device__ void flush() {
    constexpr unsigned run = 4 / TileChannels;
    const unsigned features = shape_.slots / shape_.copies;
    const unsigned channel = threadIdx.x % TileChannels, slot = threadIdx.x / 4 & (features - 1);
    const unsigned step = blockDim.x / (TileChannels * features);
    const Index first_cell = tile().first_cell(slot);
    if (first_cell < 0) return;  // its cells may then hold anything
    Totals<ChannelCount>* totals = work_.histogram_of(node_) + first_cell;
#pragma unroll 4
    for (unsigned code = threadIdx.x / TileChannels % run + threadIdx.x / (4 * features) * run; code < shape_.codes;
         code += step) {
      const unsigned word = (code * TileChannels + channel) * shape_.slots + slot;
      std::uint32_t* cell = cells() + word;
      std::int64_t sum = take(cell[0]);
      if (shape_.copies > 1) sum += take(cell[features]);
      if (sum != 0) add_to(totals[code], channel, sum);
    }
  }

 protected:
  __device__ static std::uint32_t* cells() {
    extern __shared__ std::uint32_t tile_cells[];
    return tile_cells;
  }

  __device__ TileValues values_of(std::uint32_t row) const {
    const std::int32_t* values = &work_.values[row][first_channel()];
    if constexpr (ChannelCount % 2 == 0) {
      const int2 pair = __ldg(reinterpret_cast<const int2*>(values));
      return {{pair.x, pair.y}};
    } else {
      return {{__ldg(values), first_channel() + 1 < ChannelCount ? __ldg(values + 1) : 0}};
    }
  }

  /// Lanes that share a slot take its channels in opposite orders, which puts them in different banks.
  template <int Count>
  __device__ void add(const std::uint32_t (&codes)[Count], const std::uint32_t (&slots)[Count],
                      const TileValues& values) {
    const bool swapped = TileChannels == 2 && (threadIdx.x & shape_.slots) != 0;
    const std::int32_t first = swapped ? values.of[1] : values.of[0], second = swapped ? values.of[0] : values.of[1];
    const auto cell = [&](int k) { return (codes[k] * TileChannels + (swapped ? 1 : 0)) * shape_.slots + slots[k]; };
    std::uint32_t before[Count][2], any = 0;
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      before[k][0] = atomicAdd(cells() + cell(k), first);
      before[k][1] = TileChannels == 2 ? atomicAdd(cells() + (cell(k) ^ shape_.slots), second) : 0;
      any |= before[k][0] | before[k][1];
    }
    if (__builtin_expect(!crowded(any), 1)) return;
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      drain_if_crowded(cell(k), before[k][0], first);
      drain_if_crowded(cell(k) ^ shape_.slots, before[k][1], second);
    }
  }

  __device__ static bool crowded(std::uint32_t cell) { return cell >> 31 != 0; }

  /// Moves a cell's sum to the histogram, with whatever this thread's addition lost by wrapping around.
  __device__ void drain_if_crowded(unsigned cell, std::uint32_t before, std::int32_t value) {
    if (!crowded(before)) return;
    const std::int64_t lost = sum_in(before) + value - sum_in(before + value);
    const std::int64_t sum = sum_in(atomicExch(cells() + cell, bias));
    const unsigned line = cell >> (__ffs(static_cast<int>(shape_.slots)) - 1);
    if (const Index first_cell = tile().first_cell(cell & (shape_.slots - 1)); first_cell >= 0)
      add_to(work_.histogram_of(node_)[first_cell + line / TileChannels], line % TileChannels, lost + sum);
  }

  const HistogramWork<ChannelCount>& work_;
  const TileShape& shape_;
  unsigned index_;
  Index node_ = 0;

 private:
  friend Tile;

  __device__ TileCells(const HistogramWork<ChannelCount>& work, const TileShape& shape, unsigned index)
      : work_(work), shape_(shape), index_(index) {
    for (unsigned i = threadIdx.x; i < shape.codes * TileChannels * shape.slots; i += blockDim.x) cells()[i] = bias;
  }

  /// A cell holds its sum plus this. While its top bit is clear, adding any one value cannot overflow the sum.
  static constexpr std::uint32_t bias = FixedPoint::limit;

  __device__ const Tile& tile() const { return static_cast<const Tile&>(*this); }
  __device__ int first_channel() const { return ChannelCount > 2 ? shape_.channel : 0; }
  __device__ static std::int64_t sum_in(std::uint32_t cell) { return static_cast<std::int32_t>(cell - bias); }

  __device__ static std::int64_t take(std::uint32_t& cell) {
    const std::uint32_t held = cell;
    if (held != bias) cell = bias;
    return sum_in(held);
  }

  __device__ void add_to(Totals<ChannelCount>& totals, unsigned channel, std::int64_t sum) const {
    atomicAdd(reinterpret_cast<unsigned long long*>(&totals[first_channel() + static_cast<int>(channel)]),
              static_cast<unsigned long long>(sum));
  }
};

}  // namespace hedgerow::inline v1::detail
