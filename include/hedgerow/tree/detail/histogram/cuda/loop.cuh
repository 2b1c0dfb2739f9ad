// Histograms on a GPU: each block adds its row_block of the rows to a tile in shared memory, a node at a time.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/tree/detail/histogram/cuda/schedules.cuh>
#include <hedgerow/tree/detail/histogram/cuda/tiles.cuh>

namespace hedgerow::inline v1::detail {

inline constexpr int tile_threads = 1024;

/// Rows' numbers are fetched two steps ahead and their data one, so that neither load is waited for.
template <class Tile, class BeforeStep>
__device__ void add_rows(Tile& tile, const NodeRows& list, const ListPart& part, std::uint32_t reader,
                         BeforeStep before_step) {
  constexpr int at_once = Tile::rows_ahead;
  std::uint32_t place = reader < part.width ? min(part.begin + reader, part.end) : part.end, later[at_once];
  typename Tile::Row next[at_once];
  int pending = 0;
  const auto fetch_numbers = [&] {
#pragma unroll
    for (int k = 0; k < at_once; ++k, place = min(place + part.stride, part.end)) {
      pending += place < part.end ? 1 : 0;
      later[k] = list[min(place, part.end - 1)];
    }
  };
  const auto fetch_rows = [&] {
#pragma unroll
    for (int k = 0; k < at_once; ++k) next[k] = tile.load(later[k]);
    fetch_numbers();
  };

  fetch_numbers();
  fetch_rows();
  for (std::uint32_t step = 0; step < part.steps; step += at_once, pending -= at_once) {
    before_step(step);
    typename Tile::Row rows[at_once];
#pragma unroll
    for (int k = 0; k < at_once; ++k) rows[k] = next[k];
    fetch_rows();
#pragma unroll
    for (int k = 0; k < at_once; ++k) {
      if (k < pending) tile.add(rows[k]);
    }
  }
}

/// Neighbouring blocks take different tiles of the same rows, which they then find in the cache.
template <class Tile, class Schedule, int N>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(tile_threads)
    histogram_kernel(HistogramWork<N> work, TileShape shape, unsigned tiles, Schedule schedule) {
  Tile tile(work, shape, blockIdx.x % tiles);
  if (!await_earlier_kernels()) return;
  const auto add_part = [&](Index node, const ListPart& part, auto before_step) {
    tile.begin(node);
    __syncthreads();
    add_rows(tile, work.rows, part, threadIdx.x / shape.lanes, before_step);
    __syncthreads();
    tile.flush();
  };
  schedule.run(work.rows.segments, blockIdx.x / tiles, tile_threads / shape.lanes, add_part);
}

template <std::same_as<Cuda> B>
class HistogramLoop<B> : public ReferenceHistogramLoop<Cuda> {
 public:
  explicit HistogramLoop(DeviceContext<Cuda>& context)
      : ReferenceHistogramLoop(context), gpu_(&context.backend()), steps_taken_(context, 2) {
    context.fill(steps_taken_.span(), 0);
  }

  template <int N>
  void run(const HistogramWork<N>& work) {
    if (work.page.sparse()) return add_sparse(work);
    const LayoutView& layout = work.page.layout;
    if (work.listed()) return gather(work, 0, work.slots(), layout.most_codes);
    for (Index first = 0; const WidthClass members : layout.classes) {
      if (first < members.end) add_class(work, first, members);
      first = members.end;
    }
  }

 private:
  /// How many codes of one feature fit in a tile.
  template <int N>
  Index room() const {
    return gpu_->shared_bytes() / (min(N, 2) * Index{sizeof(std::uint32_t)});
  }

  /// Reading whole rows is quickest, if a tile has room for all their features and enough of those are wanted.
  template <int N>
  void add_class(const HistogramWork<N>& work, Index first, WidthClass members) {
    const Index narrow = work.page.layout.narrow_features;
    const unsigned lanes = work.page.layout.row_bytes == 16 ? 1 : 2;
    if (first < narrow && room<2>() >= Index{RowTile<N>::width} * 256)
      return add_narrow(work, TileShape{RowTile<N>::width, 256, lanes, 0, narrow, 0, 1, 2 / lanes});

    constexpr Index fewest_wide = 4;
    const bool wide_rows_fit = room<2>() >= Index{WideRowTile<N>::width} * members.most_codes;
    if (first < narrow || !wide_rows_fit || members.end - first < fewest_wide)
      return gather(work, first, members.end, members.most_codes);

    const auto byte_of = [&](Index slot) { return round_up(narrow, 2) + 2 * (slot - narrow); };
    const Index first_tile = byte_of(first) / 32, end_tile = divide_up(byte_of(members.end), 32);
    const TileShape shape{WideRowTile<N>::width, static_cast<unsigned>(members.most_codes), lanes, first,
                          members.end,           static_cast<unsigned>(32 * first_tile),    1,     2 / lanes};
    launch<WideRowTile<N>>(work, shape, end_tile - first_tile);
  }

  /// A tile takes as many of the slots as fit, or else a range of one's codes.
  template <int N>
  void gather(const HistogramWork<N>& work, Index first, Index end, Index most_codes) {
    if (first == end) return;
    const Index ranges = divide_up(most_codes, room<N>()), codes = divide_up(most_codes, ranges);
    const unsigned slots = min(std::bit_floor(static_cast<unsigned>(room<N>() / codes)),
                               std::bit_ceil(static_cast<unsigned>(min<Index>(end - first, warp_size))));
    const TileShape shape{slots, static_cast<unsigned>(codes), slots, first, end, 0, static_cast<unsigned>(ranges)};
    launch<GatherTile<N>>(work, shape, divide_up(end - first, slots) * ranges);
  }

  template <int N>
  void add_narrow(const HistogramWork<N>& work, const TileShape& shape) {
    const PageView& page = work.page;
    const cudaDeviceProp& device = gpu_->properties();
    const bool sweeps = work.rows.list != nullptr && page.layout.row_bytes <= 32 &&
                        page.rows * page.layout.row_bytes > device.l2CacheSize &&
                        2 * length(work.rows.segments) <= device.multiProcessorCount;
    if (!sweeps) return launch<RowTile<N>>(work, shape, divide_up(shape.end_slot, shape.slots));
    launch<RowTile<N>>(work, shape, 1, [&] {
      turn_ = 1 - turn_;
      return LockstepSchedule{device.multiProcessorCount, steps_taken_.data() + turn_,
                              steps_taken_.data() + (1 - turn_)};
    });
  }

  template <int N>
  void add_sparse(const HistogramWork<N>& work) {
    // Every tile reads all the entries. With more than this, atomics on the histogram itself are quicker.
    constexpr Index most_tiles = 8;
    const Index tiles = divide_up(work.cells(), room<N>());
    if (tiles > most_tiles) return ReferenceHistogramLoop::run(work);
    const TileShape shape{1, static_cast<unsigned>(divide_up(work.cells(), tiles)), SparseTile<N>::lanes};
    launch<SparseTile<N>>(work, shape, tiles);
  }

  /// Each block flushes its tile, so there are as few waves of them as leave no more than a tenth of the GPU idle.
  Index row_blocks_for(Index tiles) const {
    const Index processors = gpu_->properties().multiProcessorCount;
    for (Index blocks = processors;; blocks += processors) {
      if (10 * (blocks % tiles) <= blocks) return blocks / tiles;
    }
  }

  template <class Tile, int N>
  void launch(const HistogramWork<N>& work, const TileShape& shape, Index tiles) {
    launch<Tile>(work, shape, tiles, [&] { return BalancedSchedule{row_blocks_for(tiles)}; });
  }

  template <class Tile, int N, class NewSchedule>
  void launch(const HistogramWork<N>& work, TileShape shape, Index tiles, NewSchedule new_schedule) {
    const std::size_t bytes = sizeof(std::uint32_t) * Tile::channels * shape.slots * shape.codes;
    for (; shape.channel < N; shape.channel += 2) {
      auto schedule = new_schedule();
      gpu_->launch(Cuda::Shape{tiles * schedule.row_blocks, tile_threads, bytes, true},
                   histogram_kernel<Tile, decltype(schedule), N>, work, shape, static_cast<unsigned>(tiles), schedule);
    }
  }

  Cuda* gpu_;
  Buffer<std::uint32_t, Cuda> steps_taken_;  // sweeps take turns with the two
  Index turn_ = 0;
};

}  // namespace hedgerow::inline v1::detail
