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
template <class Tile, class Schedule, int ChannelCount>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(tile_threads)
    histogram_kernel(HistogramWork<ChannelCount> work, TileShape shape, unsigned tiles, Schedule schedule) {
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

/// Chooses a kernel for each class of features by width, so that one wide feature does not slow the others.
template <std::same_as<Cuda> BackendT>
class HistogramLoop<BackendT> : public ReferenceHistogramLoop<Cuda> {
 public:
  explicit HistogramLoop(DeviceContext<Cuda>& context)
      : ReferenceHistogramLoop(context), gpu_(&context.backend()), steps_taken_(context, 2) {
    context.fill(steps_taken_.span(), 0);
  }

  template <int ChannelCount>
  void run(const HistogramWork<ChannelCount>& work) {
    const LayoutView& layout = work.page.layout;
    if (work.page.sparse()) return add_sparse(work);
    if (work.listed()) return gather(work, Slots{0, work.slots(), layout.most_codes});
    Index first = 0;
    for (const WidthClass members : layout.classes) {
      if (first < members.end) add_class(work, Slots{first, members.end, members.most_codes});
      first = members.end;
    }
  }

 private:
  /// Features that lie together in a row, or in the nodes' lists.
  struct Slots {
    Index first, end, most_codes;

    Index count() const { return end - first; }
  };

  /// A tile has a cell of 32 bits for each code of each feature, in each of up to two channels.
  Index codes_in_tile(Index channels) const { return gpu_->shared_bytes() / (channels * Index{sizeof(std::uint32_t)}); }

  /// Reading whole rows is quickest, since a thread then gets 16 bytes of codes with one load. But a tile must have
  /// room for all the features in those bytes, and enough of them must be wanted. Otherwise each code is loaded alone.
  template <int ChannelCount>
  void add_class(const HistogramWork<ChannelCount>& work, const Slots& slots) {
    const bool one_byte = slots.first < work.page.layout.narrow_features;
    if (one_byte) {
      if (codes_in_tile(2) >= Index{RowTile<ChannelCount>::width} * 256) return read_narrow_rows(work, slots);
    } else if (slots.count() >= Tuning::fewest_wide_features) {
      if (codes_in_tile(2) >= Index{WideRowTile<ChannelCount>::width} * slots.most_codes)
        return read_wide_rows(work, slots);
    }
    gather(work, slots);
  }

  /// Two threads share 32 bytes of a row. If a row has only 16, each takes a row of its own, into its own half of the
  /// tile.
  static TileShape shape_for_rows(const LayoutView& layout, unsigned width, Index codes, const Slots& slots) {
    const bool short_rows = layout.row_bytes == 16;
    return TileShape{.slots = width,
                     .codes = static_cast<unsigned>(codes),
                     .lanes = short_rows ? 1U : 2U,
                     .first_slot = slots.first,
                     .end_slot = slots.end,
                     .copies = short_rows ? 2U : 1U};
  }

  template <int ChannelCount>
  void read_narrow_rows(const HistogramWork<ChannelCount>& work, const Slots& slots) {
    const TileShape shape = shape_for_rows(work.page.layout, RowTile<ChannelCount>::width, 256, slots);
    if (!suits_lockstep(work.page, work.rows))
      return launch<RowTile<ChannelCount>>(work, shape, divide_up(slots.count(), shape.slots));
    launch<RowTile<ChannelCount>>(work, shape, 1, [&] {
      turn_ = 1 - turn_;
      return LockstepSchedule{gpu_->properties().multiProcessorCount, steps_taken_.data() + turn_,
                              steps_taken_.data() + (1 - turn_)};
    });
  }

  /// The conditions that LockstepSchedule states.
  bool suits_lockstep(const PageView& page, const NodeRows& rows) const {
    const cudaDeviceProp& device = gpu_->properties();
    const bool scattered = rows.list != nullptr;
    const bool short_rows = page.layout.row_bytes <= 32;
    const bool beyond_cache = page.rows * page.layout.row_bytes > device.l2CacheSize;
    const bool few_nodes = 2 * length(rows.segments) <= device.multiProcessorCount;
    return scattered && short_rows && beyond_cache && few_nodes;
  }

  /// A tile takes 32 bytes of a row, so the first and the last may also hold features of other classes.
  template <int ChannelCount>
  void read_wide_rows(const HistogramWork<ChannelCount>& work, const Slots& slots) {
    const Index narrow = work.page.layout.narrow_features;
    const auto byte_of = [&](Index slot) { return round_up(narrow, 2) + 2 * (slot - narrow); };
    const Index first_tile = byte_of(slots.first) / 32, end_tile = divide_up(byte_of(slots.end), 32);
    TileShape shape = shape_for_rows(work.page.layout, WideRowTile<ChannelCount>::width, slots.most_codes, slots);
    shape.first_byte = static_cast<unsigned>(32 * first_tile);
    launch<WideRowTile<ChannelCount>>(work, shape, end_tile - first_tile);
  }

  /// A tile takes as many of the features as fit, up to one for each lane of a warp. If not even one fits, several
  /// tiles each take a range of its codes.
  template <int ChannelCount>
  void gather(const HistogramWork<ChannelCount>& work, const Slots& slots) {
    if (slots.count() == 0) return;
    const Index room = codes_in_tile(min(ChannelCount, 2));
    const Index ranges = divide_up(slots.most_codes, room), codes = divide_up(slots.most_codes, ranges);
    const unsigned fitting = std::bit_floor(static_cast<unsigned>(room / codes));
    const unsigned wanted = std::bit_ceil(static_cast<unsigned>(min<Index>(slots.count(), warp_size)));
    const unsigned features = min(fitting, wanted);
    const TileShape shape{.slots = features,
                          .codes = static_cast<unsigned>(codes),
                          .lanes = features,
                          .first_slot = slots.first,
                          .end_slot = slots.end,
                          .ranges = static_cast<unsigned>(ranges)};
    launch<GatherTile<ChannelCount>>(work, shape, divide_up(slots.count(), features) * ranges);
  }

  template <int ChannelCount>
  void add_sparse(const HistogramWork<ChannelCount>& work) {
    const Index tiles = divide_up(work.cells(), codes_in_tile(min(ChannelCount, 2)));
    if (tiles > Tuning::most_sparse_tiles) return ReferenceHistogramLoop::run(work);
    const TileShape shape{.codes = static_cast<unsigned>(divide_up(work.cells(), tiles)),
                          .lanes = SparseTile<ChannelCount>::lanes};
    launch<SparseTile<ChannelCount>>(work, shape, tiles);
  }

  /// Each block flushes its tile, so there are as few waves of them as leave no more than a tenth of the GPU idle.
  Index row_blocks_for(Index tiles) const {
    const Index processors = gpu_->properties().multiProcessorCount;
    for (Index blocks = processors;; blocks += processors) {
      if (10 * (blocks % tiles) <= blocks) return blocks / tiles;
    }
  }

  template <class Tile, int ChannelCount>
  void launch(const HistogramWork<ChannelCount>& work, const TileShape& shape, Index tiles) {
    launch<Tile>(work, shape, tiles, [&] { return BalancedSchedule{row_blocks_for(tiles)}; });
  }

  template <class Tile, int ChannelCount, class NewSchedule>
  void launch(const HistogramWork<ChannelCount>& work, TileShape shape, Index tiles, NewSchedule new_schedule) {
    const std::size_t bytes = sizeof(std::uint32_t) * Tile::channels * shape.slots * shape.codes;
    for (; shape.channel < ChannelCount; shape.channel += 2) {
      auto schedule = new_schedule();
      gpu_->launch(Cuda::Shape{tiles * schedule.row_blocks, tile_threads, bytes, true},
                   histogram_kernel<Tile, decltype(schedule), ChannelCount>, work, shape, static_cast<unsigned>(tiles),
                   schedule);
    }
  }

  Cuda* gpu_;
  Buffer<std::uint32_t, Cuda> steps_taken_;  // sweeps take turns with the two
  Index turn_ = 0;
};

}  // namespace hedgerow::inline v1::detail
