// Histograms on the CPU: a task adds a piece of a node for some of the features.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include <hedgerow/tree/detail/histogram/cpu/direct.hpp>
#include <hedgerow/tree/detail/histogram/cpu/plane_tile.hpp>
#include <hedgerow/tree/detail/histogram/cpu/sparse.hpp>
#include <hedgerow/tree/detail/histogram/cpu/tile.hpp>

namespace hedgerow::inline v1::detail {

template <std::same_as<Cpu> BackendT>
class HistogramLoop<BackendT> {
 public:
  static constexpr bool takes_several_trees = false;

  explicit HistogramLoop(DeviceContext<Cpu>& context)
      : context_(&context),
        cpu_(&context.backend()),
        sparse_(context),
        pieces_(context),
        tiles_(context, cpu_->workers()) {
    std::memset(tiles_.data(), 0, tiles_.size() * sizeof(CpuTile));
  }

  /// A task may clear its own cells just before it adds to them, which saves their trip to memory and back.
  template <int ChannelCount>
  bool clear_and_run(const HistogramWork<ChannelCount>& work) {
    const bool pays =
        work.page.rows > 0 && !work.page.sparse() && !work.listed() && !work.rows.segments.empty() &&
        (work.page.layout.narrow_features > tile_width || work.page.layout.most_codes > 256 || work.planes.count > 1);
    if (pays) run(work, /*clears=*/true);
    return pays;
  }

  template <int ChannelCount>
  void run(const HistogramWork<ChannelCount>& work, bool clears = false) {
    if (work.page.sparse()) return sparse_.run(work, locks_);
    // A part of a row is a tile of one-byte features, or a few others.
    const LayoutView& layout = work.page.layout;
    const Index narrow = !work.listed() ? layout.narrow_features : layout.most_codes <= 256 ? work.slots() : 0;
    const Index nodes = length(work.rows.segments), others = work.slots() - narrow;
    const Index tiles = divide_up(narrow, tile_width), other_parts = direct_parts(others, nodes);
    const Index pieces_wanted = tiles == 0 ? 1 : divide_up(1 + Index{6} * (cpu_->workers() - 1), tiles);
    Index piece_rows = max(Tuning::least_piece_rows, divide_up(count_rows(work.rows.segments), pieces_wanted));
    if (work.planes.count > 1) piece_rows = prepare_planes();
    const Index stretch_count = stretches(work);
    cut_into_pieces(work.rows.segments, piece_rows, pieces_, stretch_count);
    const auto is_one_piece = [&](Index node) {
      return stretch_count == 1 && divide_up(work.rows.segments[node].count, piece_rows) == 1;
    };
    cpu_->for_each_task(clears ? nodes * tiles * work.planes.count : 0, [&](Index task, int) {
      const Index node = task / tiles % nodes, first = task % tiles * tile_width;
      for (Index slot = first; !is_one_piece(node) && slot < min(narrow, first + tile_width); ++slot)
        clear(work.of_plane(task / tiles / nodes), node, std::array{work.feature_in(node, slot)});
    });

    // A task without a tile takes a whole node, so those start first.
    const Index untiled = nodes * other_parts;
    cpu_->for_each_task(untiled + pieces_.size() * tiles, [&](Index task, int worker) {
      FeatureBins room[tile_width];
      const auto take_features = [&](Index node, Share slots) {
        std::size_t count = 0;
        for (Index slot = slots.begin; slot < slots.end; slot += slots.step)
          room[count++] = work.feature_in(node, slot);
        return std::span<const FeatureBins>(room, count);
      };
      if (task < untiled) {
        const Index node = task / other_parts;
        const auto features = take_features(node, Share{narrow + task % other_parts, work.slots(), other_parts});
        for (Index plane = 0; plane < work.planes.count; ++plane) {
          if (clears) clear(work.of_plane(plane), node, features);
          add_directly(work.of_plane(plane), node, features);
        }
        return;
      }
      const Piece piece = pieces_.data()[(task - untiled) / tiles];
      const Index first = (task - untiled) % tiles * tile_width;
      const auto features = take_features(piece.node, Share{first, min(narrow, first + tile_width), 1});
      const bool is_uncleared = clears && is_one_piece(piece.node);
      CellLocks* locks = piece.is_all_of(work.rows.segments) ? nullptr : &locks_;
      if constexpr (ChannelCount == 2) {
        if (work.planes.count > 1)
          return plane_tiles_.data()[worker].add(work, piece, features, locks, is_uncleared, cpu_->vectors());
      }
      if (is_uncleared) clear(work, piece.node, features);
      for (int channel = 0; channel < ChannelCount; channel += 2)
        tiles_.data()[worker].add(work, piece, features, channel, locks, cpu_->vectors());
    });
  }

  CpuTile& tile_of(int worker) { return tiles_.data()[worker]; }

 private:
  static constexpr Index tile_width = CpuTile::width;

  template <int ChannelCount>
  static void clear(const HistogramWork<ChannelCount>& work, Index node, std::span<const FeatureBins> features) {
    for (const FeatureBins& bins : features)
      std::fill_n(work.histogram_of(node) + bins.first_cell, Index{bins.codes}, Totals<ChannelCount>{});
  }

  /// Returns the most rows of a piece.
  Index prepare_planes() {
    if (plane_tiles_.size() == 0) {
      plane_tiles_.reset(cpu_->workers());
      std::memset(plane_tiles_.data(), 0, plane_tiles_.size() * sizeof(PlaneTile));
    }
    return PlaneTile::most_rows;
  }

  /// Only short rows share lines, and a stretch of them should fit in the last-level cache.
  template <int ChannelCount>
  static Index stretches(const HistogramWork<ChannelCount>& work) {
    const Index row_bytes = work.page.layout.row_bytes, nodes = length(work.rows.segments);
    if (row_bytes > 16 || nodes == 1) return 1;
    const Index fitting =
        divide_up(work.page.rows * (row_bytes + Index{sizeof(Quantised<ChannelCount>)}), Tuning::stretch_bytes);
    return std::clamp<Index>(count_rows(work.rows.segments) / nodes / 256, 1, fitting);
  }

  /// Tasks without a tile divide a node's features instead of its rows. Each fetches the rows again, so there are no
  /// more than keep the threads busy.
  Index direct_parts(Index features, Index nodes) const {
    const Index wanted = divide_up(Index{2} * cpu_->workers() - 1, max<Index>(1, nodes));
    return min(features, max(wanted, divide_up(features, Tuning::most_direct_features)));
  }

  DeviceContext<Cpu>* context_;
  Cpu* cpu_;
  SparseHistogramLoop sparse_;
  Buffer<Piece, Cpu> pieces_;
  Buffer<CpuTile, Cpu> tiles_;  // one for each worker
  Buffer<PlaneTile, Cpu> plane_tiles_{*context_};
  CellLocks locks_;
};

}  // namespace hedgerow::inline v1::detail
