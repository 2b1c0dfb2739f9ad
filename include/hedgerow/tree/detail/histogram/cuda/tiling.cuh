// Choosing a tile for each class of features by width, so that one wide feature does not slow the others, and a
// schedule for it.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/tree/detail/histogram/cuda/kernel.cuh>

namespace hedgerow::inline v1::detail {

enum class TileKind { row, wide_row, gather };

/// The tiles of some features.
struct Tiling {
  TileKind kind;
  TileShape shape;
  Index tiles;
};

/// Features that lie together in a row, or in the nodes' lists.
struct SlotRange {
  Index first, end, most_codes;

  Index count() const { return end - first; }
};

/// Tiles a dense page, for blocks that have so many bytes of shared memory for a tile.
class Tiler {
 public:
  Tiler(const LayoutView& layout, Index bytes, int channels) : layout_(layout), bytes_(bytes), channels_(channels) {}

  template <class Visit>
  void for_each_class(Visit visit) const {
    Index first = 0;
    for (const WidthClass members : layout_.classes) {
      if (first < members.end) visit(of_class(SlotRange{first, members.end, members.most_codes}));
      first = members.end;
    }
  }

  /// A tile takes as many of the features as fit, up to one for each lane of a warp. If not even one fits, several
  /// tiles each take a range of its codes.
  Tiling gathered(const SlotRange& slots) const {
    const Index room = codes_in_tile(min(channels_, 2));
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
    return {TileKind::gather, shape, divide_up(slots.count(), features) * ranges};
  }

  /// A tile has a word for each code of each feature, in each of up to two channels.
  Index codes_in_tile(Index channels) const { return bytes_ / 16 * 16 / (channels * Index{sizeof(std::uint32_t)}); }

 private:
  /// Reading whole rows is quickest, since a thread then gets 16 bytes of codes with one load. But a tile must have
  /// room for all the features in those bytes, and enough of them must be wanted. Otherwise each code is loaded alone.
  Tiling of_class(const SlotRange& slots) const {
    if (slots.first < layout_.narrow_features) {
      const auto codes = min<Index>(layout_.most_codes, 256);  // the last tile may hold bytes of wider features
      if (codes_in_tile(2) >= Index{RowTile<2>::width} * codes)
        return {TileKind::row, shape_for_rows(RowTile<2>::width, codes, slots), divide_up(slots.count(), 32)};
    } else if (slots.count() >= Tuning::fewest_wide_features) {
      if (codes_in_tile(2) >= Index{WideRowTile<2>::width} * slots.most_codes) return of_wide_rows(slots);
    }
    return gathered(slots);
  }

  /// Two threads share 32 bytes of a row. If a row has only 16, each takes a row of its own, into its own half of the
  /// tile.
  TileShape shape_for_rows(unsigned width, Index codes, const SlotRange& slots) const {
    const bool short_rows = layout_.row_bytes == 16;
    return TileShape{.slots = width,
                     .codes = static_cast<unsigned>(codes),
                     .lanes = short_rows ? 1U : 2U,
                     .first_slot = slots.first,
                     .end_slot = slots.end,
                     .copies = short_rows ? 2U : 1U};
  }

  /// A tile takes 32 bytes of a row, so the first and the last may also hold features of other classes.
  Tiling of_wide_rows(const SlotRange& slots) const {
    const Index narrow = layout_.narrow_features;
    const auto byte_of = [&](Index slot) { return round_up(narrow, 2) + 2 * (slot - narrow); };
    const Index first_tile = byte_of(slots.first) / 32, end_tile = divide_up(byte_of(slots.end), 32);
    TileShape shape = shape_for_rows(WideRowTile<2>::width, slots.most_codes, slots);
    shape.first_byte = static_cast<unsigned>(32 * first_tile);
    return {TileKind::wide_row, shape, end_tile - first_tile};
  }

  const LayoutView& layout_;
  Index bytes_;
  int channels_;
};

/// How a tiling's rows are shared out.
struct TileGrid {
  int threads = 0;
  std::size_t sink_bytes = 0;  ///< Of shared memory, after the tile's.
  BalancedSchedule balanced = {};
};

class TileLauncher {
 public:
  explicit TileLauncher(DeviceContext<Cuda>& context) : gpu_(&context.backend()) {}

  Cuda& gpu() const { return *gpu_; }

  /// Each block ends a tile, so there are as few waves of them as leave no more than a tenth of the GPU idle.
  Index row_blocks_for(Index tiles, Index blocks_per_processor = 1) const {
    const Index wave = gpu_->properties().multiProcessorCount * blocks_per_processor;
    for (Index blocks = wave;; blocks += wave) {
      if (10 * (blocks % tiles) <= blocks) return blocks / tiles;
    }
  }

  template <int ChannelCount, class Job>
  void launch(const HistogramWork<ChannelCount>& work, const Tiling& tiling, const TileGrid& grid, const Job& job) {
    if (tiling.kind == TileKind::gather)
      return launch_as<GatherTile<ChannelCount>>(work, tiling, grid, grid.balanced, job);
    if (tiling.kind == TileKind::wide_row)
      return launch_as<WideRowTile<ChannelCount>>(work, tiling, grid, grid.balanced, job);
    launch_as<RowTile<ChannelCount>>(work, tiling, grid, grid.balanced, job);
  }

  template <class Tile, int ChannelCount, class Schedule, class Job>
  void launch_as(const HistogramWork<ChannelCount>& work, const Tiling& tiling, const TileGrid& grid,
                 const Schedule& schedule, const Job& job) {
    const std::size_t bytes = sizeof(uint4) * divide_up(Tile::channels * tiling.shape.slots * tiling.shape.codes, 4);
    gpu_->launch(Cuda::Shape{tiling.tiles * schedule.row_blocks, grid.threads,
                             max(bytes + grid.sink_bytes, schedule_bytes), true},
                 histogram_kernel<Tile, Schedule, Job, ChannelCount>, work, tiling.shape,
                 static_cast<unsigned>(tiling.tiles), schedule, job);
  }

 private:
  Cuda* gpu_;
};

}  // namespace hedgerow::inline v1::detail
