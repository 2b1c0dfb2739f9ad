// The histogram loop for groups of threads. A group sums some rows into a tile of cells in its own memory, and adds
// the tile to the histogram whenever it comes to the end of a node.
#pragma once

#include <cstdint>
#include <type_traits>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/backend/vectors.hpp>
#include <hedgerow/tree/detail/histogram/reference_loop.hpp>

namespace hedgerow::inline v1::detail {

/// Some slots of a dense page, with `stride` cells for each.
struct SlotTile {
  Index first, count, stride;
  bool is_run_of_bytes;  // whether their codes lie side by side in a row, a byte each

  HEDGEROW_HOST_DEVICE SlotTile part(Index number, Index parts) const {
    const Share slots = even_part(count, number, parts);
    return {first + slots.begin, slots.end - slots.begin, stride, is_run_of_bytes};
  }

  HEDGEROW_HOST_DEVICE Index cells() const { return count * stride; }

  template <class Work>
  HEDGEROW_HOST_DEVICE const std::uint8_t* start_of(const Work& work, Index row) const {
    return work.page.by_row + row * work.page.layout.row_bytes + (is_run_of_bytes ? first : 0);
  }

  template <class Work, class Visit>
  HEDGEROW_HOST_DEVICE void for_each_cell(const Work& work, Index node, Index row, Visit visit) const {
    if (is_run_of_bytes) {
      const std::uint8_t* const codes = start_of(work, row);
      for (Index slot = 0; slot < count; ++slot) visit(slot * stride + codes[slot]);
    } else {
      for (Index slot = 0; slot < count; ++slot)
        visit(slot * stride + work.page.in_rows(work.feature_in(node, first + slot))[row]);
    }
  }

  /// Calls `visit(first in the tile, first in the histogram, count)` for cells that are consecutive in both.
  template <class Work, class Visit>
  HEDGEROW_HOST_DEVICE void for_each_run(const Work& work, Index node, Visit visit) const {
    for (Index slot = 0; slot < count; ++slot) {
      const FeatureBins bins = work.feature_in(node, first + slot);
      visit(slot * stride, bins.first_cell, bins.codes);
    }
  }
};

/// Some cells of a sparse page's histogram.
struct CellTile {
  Index first, count;

  HEDGEROW_HOST_DEVICE CellTile part(Index number, Index parts) const {
    const Share own = even_part(count, number, parts);
    return {first + own.begin, own.end - own.begin};
  }

  HEDGEROW_HOST_DEVICE Index cells() const { return count; }

  template <class Work>
  HEDGEROW_HOST_DEVICE const Index* start_of(const Work& work, Index row) const {
    return work.page.row_starts + row;
  }

  template <class Work, class Visit>
  HEDGEROW_HOST_DEVICE void for_each_cell(const Work& work, Index node, Index row, Visit visit) const {
    for (Index entry = work.page.row_starts[row], end = work.page.row_starts[row + 1]; entry < end; ++entry) {
      if (const Index cell = work.cell_in(node, work.page.cells[entry]) - first; cell >= 0 && cell < count) visit(cell);
    }
  }

  template <class Work, class Visit>
  HEDGEROW_HOST_DEVICE void for_each_run(const Work&, Index, Visit visit) const {
    visit(0, first, count);
  }
};

/// An item is one of so many tiles of `whole`, for one of so many parts of the sequence.
template <class BackendT, int ChannelCount, class Tile>
struct SumTile {
  HistogramWork<ChannelCount> work;
  RowSequence sequence;
  Tile whole;
  Index tiles, parts;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item) const {
    const Index size = max(divide_up(sequence.total(), parts), Index{Tuning::least_piece_rows});
    const Index begin = item / tiles * size, end = min<Index>(begin + size, sequence.total());
    if (begin >= end) return;
    const Tile tile = whole.part(item % tiles, tiles);
    auto* const cells = reinterpret_cast<Totals<ChannelCount>*>(group.own_memory());
    for (Index cell = group.lane(); cell < tile.cells(); cell += ThreadGroup::lanes()) cells[cell] = {};
    for (Index place = begin; place < end;) {
      const Index node = sequence.node_at(static_cast<std::uint32_t>(place));
      const Segment own = work.rows.segments[node];
      const Index skipped = place - sequence.starts[node], count = min(own.count - skipped, end - place);
      group.wait();
      add_rows(group, tile, node, own.begin + skipped, count, cells);
      group.wait();
      flush(group, tile, node, /*has_all_rows=*/count == own.count, cells);
      place += count;
    }
  }

 private:
  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void add_rows(const ThreadGroup& group, Tile tile, Index node, Index first, Index count,
                                     Totals<ChannelCount>* cells) const {
    const HistogramWork<ChannelCount> local = work;  // no store can alias a local
    for (Index at = group.lane(); at < count; at += ThreadGroup::lanes()) {
      if (ThreadGroup::is_single && at + Tuning::rows_fetched_ahead < count) {
        const std::uint32_t later = local.rows[static_cast<std::uint32_t>(first + at + Tuning::rows_fetched_ahead)];
        fetch_line(local.values + later);
        fetch_line(tile.start_of(local, local.row_in_page(later)));
      }
      const std::uint32_t number = local.rows[static_cast<std::uint32_t>(first + at)];
      const Quantised<ChannelCount> value = local.values[number];
      tile.for_each_cell(local, node, local.row_in_page(number), [&](Index cell) { add(group, cells[cell], value); });
    }
  }

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE static void add(const ThreadGroup& group, Totals<ChannelCount>& cell,
                                       const Quantised<ChannelCount>& value) {
    if constexpr (ThreadGroup::is_single && ChannelCount == 2) {
      using Pair = typename WordVector<ChannelCount>::Type;
      reinterpret_cast<Pair&>(cell) += Pair{static_cast<std::uint64_t>(value[0]), static_cast<std::uint64_t>(value[1])};
    } else {
      for (int c = 0; c < ChannelCount; ++c) group.add(cell[c], value[c]);
    }
  }

  /// Leaves the tile clear. With all of a node's rows, no other group has these cells.
  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void flush(const ThreadGroup& group, Tile tile, Index node, bool has_all_rows,
                                  Totals<ChannelCount>* cells) const {
    Totals<ChannelCount>* const histogram = work.histogram_of(node);
    tile.for_each_run(work, node, [&](Index in_tile, Index in_histogram, Index count) {
      for (Index at = group.lane(); at < count; at += ThreadGroup::lanes()) {
        const Totals<ChannelCount> sum = cells[in_tile + at];
        cells[in_tile + at] = {};
        Totals<ChannelCount>& total = histogram[in_histogram + at];
        if (has_all_rows) {
          total = total + sum;
        } else if (!(sum == Totals<ChannelCount>{})) {
          for (int c = 0; c < ChannelCount; ++c) BackendT::atomic_add(&total[c], sum[c]);
        }
      }
    });
  }
};

/// What is too wide for a tile goes straight to the histograms, as in the reference loop.
template <class BackendT>
class GroupHistogramLoop : public ReferenceHistogramLoop<BackendT> {
 public:
  using ReferenceHistogramLoop<BackendT>::ReferenceHistogramLoop;

  template <int ChannelCount>
  void run(const HistogramWork<ChannelCount>& work) {
    const RowSequence sequence = this->sequence_of(work.rows);
    for (Index plane = 0; plane < work.planes.count; ++plane) {
      if (work.page.sparse()) {
        add_sparse(work.of_plane(plane), sequence);
      } else {
        add_dense(work.of_plane(plane), sequence);
      }
    }
  }

 private:
  Index most_cells(int channels) const { return group_limits(this->context()).own_room / channels; }

  template <int ChannelCount>
  void add_sparse(const HistogramWork<ChannelCount>& work, RowSequence sequence) {
    const Index tiles = divide_up(work.cells(), most_cells(ChannelCount));
    if (tiles > Tuning::most_sparse_tiles) return this->add_rows(work, sequence);
    sum_tiles(work, sequence, CellTile{0, work.cells()}, tiles, divide_up(work.cells(), tiles));
  }

  /// Each class of features has its own tiles, and a list is one class. An odd stride spreads equal codes over the
  /// banks of the memory.
  template <int ChannelCount>
  void add_dense(const HistogramWork<ChannelCount>& work, RowSequence sequence) {
    const LayoutView& layout = work.page.layout;
    for (Index number = 0, first = 0; first < work.slots(); ++number) {
      const Index end = work.listed() ? work.slots() : layout.classes[number].end;
      const Index stride = (work.listed() ? layout.most_codes : layout.classes[number].most_codes) | 1;
      const Index most_slots = most_cells(ChannelCount) / stride;
      if (most_slots == 0) return this->add_rows(work, sequence, first);
      const SlotTile whole{first, end - first, stride, !work.listed() && number == 0};
      const Index tiles = divide_up(whole.count, most_slots);
      if (tiles > 0) sum_tiles(work, sequence, whole, tiles, divide_up(whole.count, tiles) * stride);
      first = end;
    }
  }

  template <int ChannelCount, class Tile>
  void sum_tiles(const HistogramWork<ChannelCount>& work, RowSequence sequence, Tile whole, Index tiles, Index cells) {
    const Index parts = divide_up(2 * group_limits(this->context()).at_once, tiles);
    for_each_group(this->context(), tiles * parts,
                   SumTile<BackendT, ChannelCount, Tile>{work, sequence, whole, tiles, parts},
                   GroupShape{GroupShape::most_lanes, cells * ChannelCount});
  }
};

template <class BackendT>
using PortableHistogramLoop =
    std::conditional_t<HasThreadGroups<BackendT>, GroupHistogramLoop<BackendT>, ReferenceHistogramLoop<BackendT>>;

template <class BackendT>
class port::HistogramLoop : public PortableHistogramLoop<BackendT> {
 public:
  explicit HistogramLoop(DeviceContext<BackendT>& context) : PortableHistogramLoop<BackendT>(context) {}
};

}  // namespace hedgerow::inline v1::detail
