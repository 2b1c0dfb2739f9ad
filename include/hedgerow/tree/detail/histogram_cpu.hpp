// Histograms on the CPU: a task adds a piece of a node for some of the features.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include <hedgerow/tree/detail/histogram_sparse_cpu.hpp>
#include <hedgerow/tree/detail/histogram_tile_cpu.hpp>

namespace hedgerow::inline v1::detail {

template <std::same_as<Cpu> B>
class HistogramLoop<B> {
 public:
  explicit HistogramLoop(DeviceContext<Cpu>& context)
      : context_(&context),
        cpu_(&context.backend()),
        sparse_(context),
        pieces_(context),
        tiles_(context, cpu_->workers()) {
    std::memset(tiles_.data(), 0, tiles_.size() * sizeof(CpuTile));
  }

  /// A task may clear its own cells just before it adds to them, which saves their trip to memory and back.
  template <int N>
  bool clear_and_run(const HistogramWork<N>& work) {
    const bool pays = work.page.rows > 0 && !work.page.sparse() && !work.listed() &&
                      work.page.layout.narrow_features > tile_width && !work.rows.segments.empty();
    if (pays) run(work, /*clears=*/true);
    return pays;
  }

  template <int N>
  void run(const HistogramWork<N>& work, bool clears = false) {
    if (work.page.sparse()) return sparse_.run(work, locks_);
    // A part of a row is a tile of one-byte features, or a few others.
    const LayoutView& layout = work.page.layout;
    const Index narrow = !work.listed() ? layout.narrow_features : layout.most_codes <= 256 ? work.slots() : 0;
    const Index others = work.slots() - narrow, other_width = direct_width(others);
    const Index tiles = divide_up(narrow, tile_width), other_parts = divide_up(others, other_width);
    const Index pieces_wanted = tiles == 0 ? 1 : divide_up(1 + Index{6} * (cpu_->workers() - 1), tiles);
    const Index piece_rows = greater(least_piece_rows, divide_up(count_rows(work.rows.segments), pieces_wanted));
    cut_into_pieces(work.rows.segments, piece_rows, pieces_, stretches(work));
    const auto is_one_piece = [&](Index node) { return divide_up(work.rows.segments[node].count, piece_rows) == 1; };
    for (Index node = 0; clears && node < length(work.rows.segments); ++node) {
      if (!is_one_piece(node)) context_->fill(std::span<Totals<N>>(work.histogram_of(node), work.cells()), {});
    }

    // A task without a tile takes a whole node, so those start first.
    const Index untiled = length(work.rows.segments) * other_parts;
    cpu_->for_each_task(untiled + pieces_.size() * tiles, [&](Index task, int worker) {
      FeatureBins room[tile_width];
      const auto take_features = [&](Index node, Index first, Index count) {
        for (Index slot = 0; slot < count; ++slot) room[slot] = work.feature_in(node, first + slot);
        for (Index slot = 0; clears && is_one_piece(node) && slot < count; ++slot)
          std::fill_n(work.histogram_of(node) + room[slot].first_cell, Index{room[slot].codes}, Totals<N>{});
        return std::span<const FeatureBins>(room, count);
      };
      if (task < untiled) {
        const Index node = task / other_parts, first = narrow + task % other_parts * other_width;
        return add_directly(work, node, take_features(node, first, lesser(work.slots() - first, other_width)));
      }
      const Piece piece = pieces_.data()[(task - untiled) / tiles];
      const Index first = (task - untiled) % tiles * tile_width;
      const auto features = take_features(piece.node, first, lesser(narrow - first, tile_width));
      CellLocks* locks = piece.is_all_of(work.rows.segments) ? nullptr : &locks_;
      for (int channel = 0; channel < N; channel += 2)
        tiles_.data()[worker].add(work, piece, features, channel, locks, cpu_->vectors());
    });
  }

 private:
  static constexpr Index tile_width = CpuTile::width;
  static constexpr Index least_piece_rows = 4096;  // a flush costs about as much as 300 rows
  static constexpr Index most_direct_features = 16;

  /// Only short rows share lines, and a stretch of them should fit in the last-level cache.
  template <int N>
  static Index stretches(const HistogramWork<N>& work) {
    const Index row_bytes = work.page.layout.row_bytes, nodes = length(work.rows.segments);
    if (row_bytes > 16 || nodes == 1) return 1;
    const Index fitting = divide_up(work.page.rows * (row_bytes + Index{sizeof(Quantised<N>)}), Index{4} << 20);
    return std::clamp<Index>(count_rows(work.rows.segments) / nodes / 256, 1, fitting);
  }

  /// How many features a task takes without a tile. Such tasks divide the features instead of the rows.
  Index direct_width(Index features) const {
    return std::clamp<Index>(divide_up(features, cpu_->workers()), 1, most_direct_features);
  }

  template <int N>
  static void add_directly(const HistogramWork<N>& work, Index node, std::span<const FeatureBins> features) {
    const PageView page = work.page;
    const Segment rows = work.rows.segments[node];
    Totals<N>* histogram = work.histogram_of(node);
    for (std::uint32_t place = rows.begin, end = rows.begin + rows.count; place < end; ++place) {
      const std::uint32_t row = work.rows[place], later = work.rows[lesser(place + 8, end - 1)];
      __builtin_prefetch(work.values + later);
      const Quantised<N> value = work.values[row];
      for (const FeatureBins bins : features) {
        __builtin_prefetch(page.by_row + later * page.layout.row_bytes + bins.offset);
        Totals<N>& cell = histogram[bins.first_cell + page.in_rows(bins)[row]];
        for (int c = 0; c < N; ++c) cell[c] += value[c];
      }
    }
  }

  DeviceContext<Cpu>* context_;
  Cpu* cpu_;
  SparseHistogramLoop sparse_;
  Buffer<Piece, Cpu> pieces_;
  Buffer<CpuTile, Cpu> tiles_;  // one for each worker
  CellLocks locks_;
};

}  // namespace hedgerow::inline v1::detail
