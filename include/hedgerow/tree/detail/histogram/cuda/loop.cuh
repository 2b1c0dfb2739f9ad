// Histograms on a GPU: each block's tile is added to the node's histogram.
#pragma once

#include <concepts>
#include <cstdint>

#include <hedgerow/tree/detail/histogram/cuda/tiling.cuh>

namespace hedgerow::inline v1::detail {

template <class Tile>
concept HasFeatureSlots = requires { &Tile::stored; };

template <class Tile>
class HistogramSink {
  static constexpr unsigned channels = Tile::channels;

 public:
  __device__ explicit HistogramSink(const Tile& tile) : tile_(tile) {}

  __device__ void begin(std::uint32_t /*node*/, const ListPart& /*part*/) const {}

  __device__ void drain(std::uint32_t node, const ListPart& /*part*/, unsigned word, std::int64_t sum) const {
    const unsigned line = tile_.line_of(word);
    if (auto* cells = cells_of(node, word & (tile_.shape.slots - 1))) add(cells[line / channels], line % channels, sum);
  }

  /// Four neighbouring lanes cover one 32-byte sector of the histogram, on which all blocks' atomics queue.
  __device__ void end(std::uint32_t node, const ListPart& /*part*/) const {
    constexpr unsigned run = 4 / channels;
    const TileShape& shape = tile_.shape;
    const unsigned features = shape.features(), channel = threadIdx.x % channels;
    const unsigned slot = threadIdx.x / 4 & (features - 1), step = blockDim.x / (channels * features);
    auto* cells = cells_of(node, slot);
    if (cells == nullptr) return;
    constexpr unsigned at_once = 4;
#pragma unroll 1
    for (unsigned first = threadIdx.x / channels % run + threadIdx.x / (4 * features) * run; first < shape.codes;
         first += at_once * step) {
      std::int64_t sums[at_once];
#pragma unroll
      for (unsigned k = 0, code = first; k < at_once; ++k, code += step)
        sums[k] =
            code < shape.codes ? sum_at(shape, tile_words() + ((code * channels + channel) * shape.slots + slot)) : 0;
#pragma unroll
      for (unsigned k = 0; k < at_once; ++k) {
        if (sums[k] != 0) add(cells[first + k * step], channel, sums[k]);
      }
    }
  }

 private:
  /// Null if the slot holds no feature.
  __device__ auto* cells_of(std::uint32_t node, [[maybe_unused]] unsigned slot) const {
    auto* cells = tile_.work.histogram_of(node) + tile_.plane * tile_.work.cells() + tile_.first_code();
    if constexpr (HasFeatureSlots<Tile>) {
      const Index stored = tile_.stored(slot);
      cells = stored < 0 ? nullptr : cells + tile_.work.feature_in(node, stored).first_cell;
    }
    return cells;
  }

  template <int ChannelCount>
  __device__ void add(Totals<ChannelCount>& cell, unsigned channel, std::int64_t sum) const {
    add_without_waiting(&cell[tile_.first_channel() + static_cast<int>(channel)], sum);
  }

  const Tile& tile_;
};

struct AddToHistograms {
  static constexpr int most_threads = 1024, rows_ahead = 1;

  template <class Tile>
  __device__ HistogramSink<Tile> sink_for(const Tile& tile) const {
    return HistogramSink<Tile>(tile);
  }
};

struct AddToPlanes : AddToHistograms {
  static constexpr bool takes_planes = true;
};

template <std::same_as<Cuda> BackendT>
class HistogramLoop<BackendT> : public ReferenceHistogramLoop<Cuda> {
 public:
  explicit HistogramLoop(DeviceContext<Cuda>& context)
      : ReferenceHistogramLoop(context), launcher_(context), steps_taken_(context, 2) {
    context.fill(steps_taken_.span(), 0);
  }

  template <int ChannelCount>
  void run(const HistogramWork<ChannelCount>& work) {
    const Tiler tiler(work.page.layout, launcher_.gpu().shared_bytes(), ChannelCount);
    if (work.page.sparse()) return add_sparse(work, tiler.codes_in_tile(min(ChannelCount, 2)));
    const auto add = [&](Tiling tiling) {
      if constexpr (ChannelCount == 2) {
        if (work.planes.count > 1) {
          tiling.tiles *= work.planes.count;
          return launcher_.launch(work, tiling, grid_for(tiling, work.rows), AddToPlanes{});
        }
      }
      const Index sweepers = lockstep_blocks(tiling, work.page, work.rows);
      const TileGrid grid = grid_for(tiling, work.rows, max<Index>(sweepers, 1));
      for (; tiling.shape.channel < ChannelCount; tiling.shape.channel += 2) {
        if (sweepers > 0) {
          launcher_.launch_as<RowTile<ChannelCount>>(work, tiling, grid, next_sweep(grid), AddToHistograms{});
        } else {
          launcher_.launch(work, tiling, grid, AddToHistograms{});
        }
      }
    };
    if (!work.listed()) return tiler.for_each_class(add);
    if (work.slots() > 0) add(tiler.gathered(SlotRange{0, work.slots(), work.page.layout.most_codes}));
  }

 private:
  /// How many blocks each multiprocessor needs to meet the conditions that LockstepSchedule states, or 0 if it cannot.
  Index lockstep_blocks(const Tiling& tiling, const PageView& page, const NodeRows& rows) const {
    const cudaDeviceProp& device = launcher_.gpu().properties();
    const bool scattered = rows.list != nullptr;
    const bool short_rows = tiling.kind == TileKind::row && page.layout.row_bytes <= 32;
    const bool beyond_cache = page.rows * page.layout.row_bytes > device.l2CacheSize;
    const Index blocks = divide_up(2 * length(rows.segments), device.multiProcessorCount);
    const Index tile_bytes = Index{2 * sizeof(std::uint32_t)} * tiling.shape.slots * tiling.shape.codes;
    const bool few_nodes = blocks == 1 || (blocks == 2 && 2 * tile_bytes < launcher_.gpu().shared_bytes());
    return scattered && short_rows && beyond_cache && few_nodes ? blocks : 0;
  }

  LockstepSchedule next_sweep(const TileGrid& grid) {
    turn_ = 1 - turn_;
    return {grid.balanced.row_blocks, steps_taken_.data() + turn_, steps_taken_.data() + (1 - turn_)};
  }

  /// Taking up a node costs a block about three of its steps.
  TileGrid grid_for(const Tiling& tiling, const NodeRows& rows, Index per_processor = 1) const {
    const auto threads = static_cast<int>(AddToHistograms::most_threads / per_processor);
    const std::uint32_t node_cost = max(512U, 3 * threads / tiling.shape.lanes);
    const Index row_blocks = launcher_.row_blocks_for(tiling.tiles, per_processor);
    return TileGrid{.threads = threads, .balanced = BalancedSchedule::of(row_blocks, node_cost, length(rows.segments))};
  }

  template <int ChannelCount>
  void add_sparse(const HistogramWork<ChannelCount>& work, Index most_codes) {
    const Index tiles = divide_up(work.cells(), most_codes);
    if (tiles > Tuning::most_sparse_tiles) return ReferenceHistogramLoop::run(work);
    const TileShape shape{.codes = static_cast<unsigned>(divide_up(work.cells(), tiles)),
                          .lanes = SparseTile<ChannelCount>::lanes};
    Tiling tiling{TileKind::gather, shape, tiles};
    const TileGrid grid = grid_for(tiling, work.rows);
    for (; tiling.shape.channel < ChannelCount; tiling.shape.channel += 2)
      launcher_.launch_as<SparseTile<ChannelCount>>(work, tiling, grid, grid.balanced, AddToHistograms{});
  }

  TileLauncher launcher_;
  Buffer<std::uint32_t, Cuda> steps_taken_;  // sweeps take turns with the two
  Index turn_ = 0;
};

}  // namespace hedgerow::inline v1::detail
