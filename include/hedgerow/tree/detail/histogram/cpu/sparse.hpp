// Histograms of a sparse page on the CPU.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/histogram/cpu/cell_locks.hpp>
#include <hedgerow/tree/detail/histogram/cpu/pieces.hpp>
#include <hedgerow/tree/detail/histogram/reference_loop.hpp>

namespace hedgerow::inline v1::detail {

/// A node that is one piece is added in place. The pieces of a larger one go through private histograms, so a node is
/// divided only where a piece has many more values than a histogram has cells.
class SparseHistogramLoop {
 public:
  explicit SparseHistogramLoop(DeviceContext<Cpu>& context)
      : cpu_(&context.backend()), pieces_(context), scratch_(context) {}

  template <int ChannelCount>
  void run(const HistogramWork<ChannelCount>& work, CellLocks& locks) {
    const Index cells = work.cells(), workers = cpu_->workers();
    const auto row_length = max<Index>(1, work.page.entries / work.page.rows);
    const Index most_rows =
        max(divide_up(8 * cells, row_length), divide_up(count_rows(work.rows.segments), 4 * workers - 3));
    cut_into_pieces(work.rows.segments, most_rows, pieces_);
    bool any_divided = false;
    for (const Segment rows : work.rows.segments) any_divided = any_divided || rows.count > most_rows;
    scratch_.reset(any_divided ? workers * cells * ChannelCount : 0);

    cpu_->for_each_task(pieces_.size(), [&](Index task, int worker) {
      const Piece piece = pieces_.data()[task];
      Totals<ChannelCount>* histogram = work.histogram_of(piece.node);
      if (piece.is_all_of(work.rows.segments)) return add_piece(work, piece, histogram);
      Totals<ChannelCount>* mine = reinterpret_cast<Totals<ChannelCount>*>(scratch_.data()) + worker * cells;
      std::uninitialized_fill_n(mine, cells, Totals<ChannelCount>{});
      add_piece(work, piece, mine);
      for (Index first = 0; first < cells; first += locked_cells) {
        locks.hold(histogram + first, [=, end = min(cells, first + locked_cells)] {
          for (Index cell = first; cell < end; ++cell) histogram[cell] = histogram[cell] + mine[cell];
        });
      }
    });
  }

 private:
  static constexpr Index locked_cells = 256;

  template <int ChannelCount>
  static void add_piece(const HistogramWork<ChannelCount>& work, Piece piece, Totals<ChannelCount>* histogram) {
    const PageView page = work.page;
    const NodeRows rows = work.rows;
    for (std::uint32_t place = piece.begin; place < piece.end; ++place) {
      const std::uint32_t row = rows[place];
      const std::uint32_t soon = rows[min(place + 6, piece.end - 1)], later = rows[min(place + 12, piece.end - 1)];
      __builtin_prefetch(page.row_starts + later);
      __builtin_prefetch(work.values + later);
      for (const Index line : {0, 1, 2})
        __builtin_prefetch(page.cells + min(page.row_starts[soon] + 16 * line, page.row_starts[soon + 1]));
      Totals<ChannelCount> value;
      for (int c = 0; c < ChannelCount; ++c) value[c] = work.values[row][c];
      const std::span entries(page.cells + page.row_starts[row], page.cells + page.row_starts[row + 1]);
      if (work.listed()) {
        for (const std::uint32_t entry : entries) {
          if (const Index cell = work.cell_in(piece.node, entry); cell >= 0) histogram[cell] = histogram[cell] + value;
        }
      } else {
        for (const std::uint32_t cell : entries) histogram[cell] = histogram[cell] + value;
      }
    }
  }

  Cpu* cpu_;
  Buffer<Piece, Cpu> pieces_;
  Buffer<std::int64_t, Cpu> scratch_;
};

}  // namespace hedgerow::inline v1::detail
