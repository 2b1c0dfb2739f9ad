// Histograms on a GPU.
//
// A block adds a slice of the rows to a tile in shared memory: 32 one-byte features, two channels and 32-bit cells. The
// cells are laid out [channel][code][feature] and the lanes of a warp visit different features, so there are no bank
// conflicts whatever the codes are. A cell that nears overflow is drained into the 64-bit histogram.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda/cuda.cuh>
#include <hedgerow/tree/detail/histogram.hpp>

namespace hedgerow::inline v1::detail {

template <int N>
class HistogramTile {
 public:
  static constexpr int threads = 1024, width = 32, plane_cells = 256 * width;
  static constexpr std::size_t bytes = sizeof(std::uint32_t) * 2 * plane_cells;

  __device__ HistogramTile(const HistogramWork<N>& work, std::uint32_t* cells, int first_feature, int channel)
      : work_(work), cells_(cells), first_feature_(first_feature), channel_(channel) {
    for (unsigned i = threadIdx.x; i < 2 * plane_cells; i += threads) cells_[i] = bias;
  }

  /// Adds the rows at [begin, end) of the list to the node's histogram. All threads of the block call it.
  __device__ void add(Index node, std::uint32_t begin, std::uint32_t end) {
    histogram_ = work_.histogram_of(node);
    __syncthreads();
    // Two lanes share a row. If it has only 16 bytes each takes its own, and the tile's halves are copies.
    const std::uint32_t step = halved() ? threads : threads / 2;
    std::uint32_t place = begin + (halved() ? threadIdx.x : threadIdx.x / 2);
    // The row's number is fetched two steps ahead and its data one, so that neither load is waited for.
    const auto row_at = [&](std::uint32_t at) { return work_.rows[lesser(at, end - 1)]; };
    Row next = load(row_at(place));
    for (std::uint32_t later = row_at(place + step); place < end; place += step) {
      const Row row = next;
      next = load(later);
      later = row_at(place + 2 * step);
      add_row(row);
    }
    __syncthreads();
    flush();
  }

 private:
  /// A cell holds its sum plus this. While its top bit is clear, adding any one value cannot overflow the sum.
  static constexpr std::uint32_t bias = FixedPoint::limit;

  struct Row {
    uint4 codes;
    std::int32_t values[2];
  };

  __device__ bool halved() const { return work_.page.layout.row_bytes == 16; }

  __device__ Row load(std::uint32_t row) const {
    const std::uint8_t* codes = work_.page.by_row + row * work_.page.layout.row_bytes + first_feature_;
    const uint4 bytes_of_row = __ldg(reinterpret_cast<const uint4*>(codes) + (halved() ? 0 : threadIdx.x % 2));
    const std::int32_t* values = &work_.values[row][channel_];
    if constexpr (N % 2 == 0) {
      const int2 pair = __ldg(reinterpret_cast<const int2*>(values));
      return {bytes_of_row, {pair.x, pair.y}};
    } else {
      return {bytes_of_row, {__ldg(values), channel_ + 1 < N ? __ldg(values + 1) : 0}};
    }
  }

  __device__ void add_row(const Row& row) {
    // At step j a lane visits its feature j ^ twist. Registers cannot be indexed, so the words are swapped instead.
    const unsigned twist = threadIdx.x / 2 % 16, lane_feature = threadIdx.x % 2 * 16 + twist;
    uint4 w = row.codes;
    if ((twist & 4) != 0) w = {w.y, w.x, w.w, w.z};
    if ((twist & 8) != 0) w = {w.z, w.w, w.x, w.y};
    const unsigned words[4] = {w.x, w.y, w.z, w.w};
#pragma unroll
    for (unsigned word = 0; word < 4; ++word) {
      const auto cell_at = [&](unsigned j) {
        return __byte_perm(words[word], 0, 0x4440 | ((j ^ twist) % 4)) * width + (lane_feature ^ (4 * word + j));
      };
      std::uint32_t before[4][2], any = 0;
#pragma unroll
      for (unsigned j = 0; j < 4; ++j) {
        before[j][0] = atomicAdd(cells_ + cell_at(j), row.values[0]);
        before[j][1] = atomicAdd(cells_ + cell_at(j) + plane_cells, row.values[1]);
        any |= before[j][0] | before[j][1];
      }
      if (__builtin_expect(any >> 31 == 0, 1)) continue;
#pragma unroll
      for (unsigned k = 0; k < 8; ++k) {
        if (before[k / 2][k % 2] >> 31 != 0) drain(cell_at(k / 2), k % 2, before[k / 2][k % 2], row.values[k % 2]);
      }
    }
  }

  /// Moves a cell's sum to the histogram, with whatever this thread's addition lost by wrapping around.
  __device__ void drain(unsigned cell, unsigned plane, std::uint32_t before, std::int32_t value) {
    const std::int64_t lost = sum_in(before) + value - sum_in(before + value);
    const std::int64_t sum = sum_in(atomicExch(&cells_[plane * plane_cells + cell], bias));
    add_to_histogram(first_cell_of(cell % width), cell / width, plane, lost + sum);
  }

  /// Four neighbouring lanes cover two codes of one feature, which is one 32-byte sector of the histogram.
  __device__ void flush() {
    const unsigned plane = threadIdx.x % 2, feature = threadIdx.x / 4 % width;
    const Index first_cell = first_cell_of(feature);
#pragma unroll 4
    for (unsigned code = threadIdx.x / 2 % 2 + threadIdx.x / (4 * width) * 2; code < 256;
         code += threads / (2 * width)) {
      std::uint32_t& cell = cells_[plane * plane_cells + code * width + feature];
      if (cell == bias) continue;
      add_to_histogram(first_cell, code, plane, sum_in(cell));
      cell = bias;
    }
  }

  __device__ static std::int64_t sum_in(std::uint32_t cell) { return static_cast<std::int32_t>(cell - bias); }

  /// Negative where the row has no one-byte feature.
  __device__ Index first_cell_of(unsigned tile_feature) const {
    const Index stored = first_feature_ + (halved() ? tile_feature % 16 : tile_feature);
    return stored < work_.page.layout.narrow_features ? work_.page.layout.stored[stored].first_cell : -1;
  }

  __device__ void add_to_histogram(Index first_cell, unsigned code, unsigned plane, std::int64_t sum) {
    if (first_cell < 0) return;
    auto* total =
        reinterpret_cast<unsigned long long*>(&histogram_[first_cell + code][channel_ + static_cast<int>(plane)]);
    atomicAdd(total, static_cast<unsigned long long>(sum));
  }

  const HistogramWork<N>& work_;
  std::uint32_t* cells_;
  int first_feature_, channel_;
  Totals<N>* histogram_ = nullptr;
};

/// Neighbouring blocks take different tiles of the same rows, which they then find in the cache.
template <int N>
HEDGEROW_KERNEL void __launch_bounds__(HistogramTile<N>::threads)
    histogram_kernel(HistogramWork<N> work, RowSequence sequence, unsigned tiles, int channel) {
  extern __shared__ std::uint32_t tile_cells[];
  constexpr std::uint32_t least_rows = 1024;  // fewer are not worth a flush
  const std::uint32_t slices = gridDim.x / tiles, total = sequence.total();
  const std::uint32_t share = greater((total + slices - 1) / slices, least_rows);
  const std::uint32_t begin = blockIdx.x / tiles * share, end = lesser(total, begin + share);
  if (begin >= end) return;

  HistogramTile<N> tile(work, tile_cells, static_cast<int>(blockIdx.x % tiles) * HistogramTile<N>::width,
                        N > 2 ? channel : 0);
  for (Index node = sequence.node_at(begin); sequence.starts[node] < end; ++node) {
    const std::uint32_t start = sequence.starts[node], shift = work.rows.segments[node].begin - start;
    const std::uint32_t from = greater(begin, start), to = lesser(end, sequence.starts[node + 1]);
    if (from < to) tile.add(node, from + shift, to + shift);
  }
}

template <>
class HistogramLoop<Cuda> : PlainHistogramLoop<Cuda> {
 public:
  using PlainHistogramLoop::PlainHistogramLoop;

  template <int N>
  void run(const HistogramWork<N>& work) {
    using Tile = HistogramTile<N>;
    Cuda& gpu = context().backend();
    const RowSequence sequence = line_up(work.rows);
    const bool fits = !work.page.sparse() && !work.listed() && gpu.properties().sharedMemPerBlockOptin >= Tile::bytes;
    const Index tiled = fits ? work.page.layout.narrow_features : 0, tiles = divide_up(tiled, Tile::width);
    for (int channel = 0; channel < N && tiles > 0; channel += 2) {
      // One wave of blocks where the tiles divide the multiprocessors well, else enough waves to hide a ragged last
      // one.
      const Index blocks = Index{gpu.properties().multiProcessorCount} * (tiles > 8 ? 4 : 1);
      gpu.launch(Cuda::Shape{.blocks = tiles * greater<Index>(1, blocks / tiles),
                             .threads = Tile::threads,
                             .shared_bytes = Tile::bytes},
                 histogram_kernel<N>, work, sequence, static_cast<unsigned>(tiles), channel);
    }
    if (tiled < length(work.page.layout.stored)) add_features(work, sequence, tiled);
  }
};

}  // namespace hedgerow::inline v1::detail
