// Adding a piece of a node to several planes of up to 64 one-byte features, on one CPU thread.
//
// The piece's codes are fetched once. A cell here has four planes side by side, which one vector instruction updates,
// and the cells of a few features fit in the first-level cache. They have 32 bits, and are flushed before they could
// overflow.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include <hedgerow/tree/detail/histogram/cpu/tile.hpp>

namespace hedgerow::inline v1::detail {

/// Starts as all zero bytes.
class alignas(64) PlaneTile {
 public:
  /// The most rows of a piece, whose codes and values stay in the second-level cache.
  static constexpr Index most_rows = 8192;

  /// `locks` is null if no other task adds to these features of the node. If it `overwrites`, the histograms' cells
  /// need not have been cleared.
  void add(const HistogramWork<2>& work, Piece piece, std::span<const FeatureBins> features, CellLocks* locks,
           bool overwrites, Vectors vectors) {
    const Index rows = piece.end - piece.begin;
    for (std::uint32_t at = 0; at < rows; ++at) rows_[at] = work.rows[piece.begin + at];
    fetch_codes(work.page, rows, features);
    for (Index first = 0; first < work.planes.count; first += at_once) {
      const Index planes = min(at_once, work.planes.count - first);
      fetch_values(work.of_plane(first), rows, planes);
      for (Index begin = 0, end = 0; begin < rows; begin = end) {
        end = vectorised(vectors, [=, this] { return end_of_room(begin, rows); });
        const Sink sink{work.of_plane(first).histogram_of(piece.node), planes, work.cells(), overwrites && begin == 0};
        for (Index group = 0; group < length(features); group += group_width) {
          vectorised(vectors, [=, this] { add_rows(begin, end, group); });
          for (Index k = 0; k < min(group_width, length(features) - group); ++k) {
            const FeatureBins bins = features[group + k];
            const auto move = [&, this] { vectorised(vectors, [=, this] { flush(cells_[k], bins, sink); }); };
            if (locks == nullptr) {
              move();
            } else {
              locks->hold(sink.histogram + bins.first_cell, move);
            }
          }
        }
      }
    }
  }

 private:
  static constexpr Index at_once = 4, group_width = 2;

  struct alignas(32) Cell {
    std::int32_t of[2 * at_once];
  };

  struct Sink {
    Totals<2>* histogram;
    Index planes, stride;
    bool overwrites;
  };

  void fetch_codes(const PageView& page, Index rows, std::span<const FeatureBins> features) {
    constexpr Index batch = 64;  // whose rows stay in the cache from one feature to the next
    const Index row_bytes = page.layout.row_bytes;
    for (Index first = 0; first < rows; first += batch) {
      const std::uint8_t* starts[batch];
      for (Index at = 0; at < batch; ++at) {
        starts[at] = page.by_row + rows_[min(first + at, rows - 1)] * row_bytes;
        __builtin_prefetch(page.by_row + rows_[min(first + batch + at, rows - 1)] * row_bytes + features[0].offset);
      }
      for (Index k = 0; k < length(features); ++k) {
        const Index offset = features[k].offset;
        for (Index at = 0; at < batch; ++at) codes_[k][first + at] = starts[at][offset];
      }
    }
  }

  /// The last plane fills any places that are left, whose sums are never read.
  void fetch_values(const HistogramWork<2>& work, Index rows, Index planes) {
    const Quantised<2>* sources[at_once];
    for (Index plane = 0; plane < at_once; ++plane) sources[plane] = work.of_plane(min(plane, planes - 1)).values;
    for (Index at = 0; at < rows; ++at) {
      const std::uint32_t row = rows_[at];
      for (Index plane = 0; plane < at_once; ++plane)
        std::memcpy(&values_[at].of[2 * plane], sources[plane] + row, sizeof(Quantised<2>));
    }
  }

  /// The end of a run of rows from `begin` whose sums cannot overflow. The run is halved until that holds.
  Index end_of_room(Index begin, Index end) const {
    for (;; end = begin + (end - begin + 1) / 2) {
      std::int64_t sizes[2 * at_once] = {}, most = 0;
      for (Index at = begin; at < end; ++at) {
        for (Index k = 0; k < 2 * at_once; ++k) sizes[k] += std::abs(values_[at].of[k]);
      }
      for (const std::int64_t size : sizes) most = max(most, size);
      if (most <= INT32_MAX) return end;
    }
  }

  /// Past the last feature it adds stale codes, to cells that are never flushed. So their sums may wrap around.
  void add_rows(Index begin, Index end, Index group) {
    using Vector = std::uint32_t __attribute__((vector_size(sizeof(Cell)), may_alias));
    const auto vector = [](Cell& cell) -> Vector& { return *reinterpret_cast<Vector*>(&cell); };
    std::memset(cells_, 0, sizeof cells_);
    for (Index at = begin; at < end; ++at) {
      const Vector values = vector(values_[at]);
      for (Index k = 0; k < group_width; ++k) vector(cells_[k][codes_[group + k][at]]) += values;
    }
  }

  static void flush(const Cell* cells, const FeatureBins bins, const Sink sink) {
    const Index codes = bins.codes;
    for (Index plane = 0; plane < sink.planes; ++plane) {
      Totals<2>* const out = sink.histogram + plane * sink.stride + bins.first_cell;
      const auto sum_of = [&](Index code) {
        return Totals<2>{{cells[code].of[2 * plane], cells[code].of[2 * plane + 1]}};
      };
      for (Index code = 0; sink.overwrites && code < codes; ++code) out[code] = sum_of(code);
      for (Index code = 0; !sink.overwrites && code < codes; ++code) out[code] = out[code] + sum_of(code);
    }
  }

  Cell cells_[group_width][256];
  Cell values_[most_rows];
  std::uint8_t codes_[CpuTile::width][most_rows + 64];  // the padding keeps the features out of one cache set
  std::uint32_t rows_[most_rows];
};

}  // namespace hedgerow::inline v1::detail
