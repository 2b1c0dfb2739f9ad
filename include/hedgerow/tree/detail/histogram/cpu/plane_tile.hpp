// Adding a piece of a node to several planes of up to 64 one-byte features, on one CPU thread.
//
// The piece's codes are fetched once. A cell here has four planes side by side, which one vector instruction updates,
// and the cells of two features fit in the first-level cache.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include <hedgerow/tree/detail/histogram/cpu/tile.hpp>

namespace hedgerow::inline v1::detail {

/// Starts as all zero bytes, and its cells are so again between calls.
class alignas(64) PlaneTile {
 public:
  /// The most of a piece, whose codes and values stay in the second-level cache.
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
      Totals<2>* const histogram = work.of_plane(first).histogram_of(piece.node);
      for (Index pair = 0; pair < length(features); pair += 2) {
        const Index both = min<Index>(2, length(features) - pair);
        vectorised(vectors, [&, this] { add_rows(rows, codes_[pair], codes_[pair + both - 1]); });
        for (Index k = 0; k < both; ++k) {
          Totals<2>* const out = histogram + features[pair + k].first_cell;
          const auto move = [&] { flush(cells_[k], features[pair + k].codes, planes, out, work.cells(), overwrites); };
          locks == nullptr ? move() : locks->hold(out, move);
        }
        for (Index k = 0; k < 2; ++k) std::memset(cells_[k], 0, features[pair + min(k, both - 1)].codes * sizeof(Cell));
      }
    }
  }

 private:
  static constexpr Index at_once = 4;

  struct Cell {
    std::int64_t of[2 * at_once];
  };
  struct Values {
    std::int32_t of[2 * at_once];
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

  void add_rows(Index rows, const std::uint8_t* first_codes, const std::uint8_t* second_codes) {
    for (Index at = 0; at < rows; ++at) {
      Cell values, first = cells_[0][first_codes[at]], second = cells_[1][second_codes[at]];
      for (Index k = 0; k < 2 * at_once; ++k) values.of[k] = values_[at].of[k];
      for (Index k = 0; k < 2 * at_once; ++k) first.of[k] += values.of[k], second.of[k] += values.of[k];
      Cell &to_first = cells_[0][first_codes[at]], &to_second = cells_[1][second_codes[at]];
      to_first = first, to_second = second;
    }
  }

  static void flush(const Cell* cells, Index codes, Index planes, Totals<2>* out, Index stride, bool overwrites) {
    for (Index plane = 0; plane < planes; ++plane, out += stride) {
      const auto sum_of = [&](Index code) {
        return Totals<2>{{cells[code].of[2 * plane], cells[code].of[2 * plane + 1]}};
      };
      for (Index code = 0; overwrites && code < codes; ++code) out[code] = sum_of(code);
      for (Index code = 0; !overwrites && code < codes; ++code) out[code] = out[code] + sum_of(code);
    }
  }

  Cell cells_[2][256];
  Values values_[most_rows];
  std::uint8_t codes_[CpuTile::width][most_rows + 64];  // the padding keeps the features out of one cache set
  std::uint32_t rows_[most_rows];
};

}  // namespace hedgerow::inline v1::detail
