// Adding a piece of a node to the histograms of up to 64 one-byte features, on one CPU thread.
//
// Rows are fetched a batch at a time, and then added eight features at a time, whose cells fit in the first-level
// cache. A cell packs two 32-bit channels into one integer, so one addition updates both. It is flushed before a half
// could overflow.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <span>
#include <utility>

#include <hedgerow/backend/cpu/vectors.hpp>
#include <hedgerow/tree/detail/histogram.hpp>
#include <hedgerow/tree/detail/pieces.hpp>

namespace hedgerow::inline v1::detail {

/// Starts as all zero bytes, and its cells are so again between calls.
class alignas(64) CpuTile {
 public:
  static constexpr Index width = 64;

  /// Adds the channel and the next. `mutex` guards these features of the node's histogram.
  template <int N>
  void add(const HistogramWork<N>& work, Piece piece, std::span<const FeatureBins> features, int channel,
           std::mutex& mutex, Vectors vectors) {
    Totals<N>* histogram = work.histogram_of(piece.node);
    std::int64_t room = INT32_MAX;
    for (bool empty = true; piece.begin < piece.end;) {
      const std::uint32_t wanted = lesser(batch_rows, piece.end - piece.begin);
      const std::uint32_t rows = fetch_values(work, piece.begin, wanted, channel, room);
      work.listed() ? fetch_scattered(work, piece.begin, rows, features)
                    : fetch_adjacent(work, piece.begin, rows, features);
      piece.begin += rows;
      const bool full = rows < wanted || piece.begin == piece.end;
      Prefetcher next(work, piece, features, rows * divide_up(length(features), group_width));

      for (Index first = 0; first < length(features); first += group_width) {
        const auto group = features.subspan(first, lesser(group_width, length(features) - first));
        std::uint64_t* cells = cells_ + (empty && full ? 0 : first * feature_cells);
        const bool direct = empty && full && rows < least_tiled_rows;
        if (!direct) add_group(codes_[first / group_width], rows, length(group), cells, next);
        if (!full) continue;
        const std::lock_guard lock(mutex);
        direct ? add_directly(codes_[first / group_width], rows, group, channel, histogram)
               : vectorised(vectors, [=] { flush(cells, group, channel, histogram); });
      }
      empty = full;
      if (full) room = INT32_MAX;
    }
  }

 private:
  static_assert(std::endian::native == std::endian::little, "eight codes are read as one word");
  static constexpr Index group_width = 8;
  static constexpr Index feature_cells = 256 + 8;  // the padding keeps equal codes out of one cache set
  static constexpr std::uint32_t batch_rows = 1024, lookahead = 32, step_rows = 16;
  static constexpr std::uint32_t least_tiled_rows = 128;  // fewer do not repay a flush

  /// Asks memory for the next batch, a few rows at a time while this one is added.
  class Prefetcher {
   public:
    template <int N>
    Prefetcher(const HistogramWork<N>& work, const Piece& rest, std::span<const FeatureBins> features, Index additions)
        : values_(reinterpret_cast<const char*>(work.values)),
          codes_(work.page.by_row + features[0].offset),
          value_bytes_(sizeof(Quantised<N>)),
          row_bytes_(work.page.layout.row_bytes),
          rows_(work.rows),
          place_(rest.begin),
          end_(lesser(rest.end, rest.begin + batch_rows)),
          per_step_(static_cast<std::uint32_t>(divide_up(Index{end_ - place_} * step_rows, additions + 1))) {}

    void step() {
      for (const std::uint32_t end = lesser(end_, place_ + per_step_); place_ < end; ++place_) {
        __builtin_prefetch(values_ + rows_[place_] * value_bytes_, 0, 2);
        __builtin_prefetch(codes_ + rows_[place_] * row_bytes_, 0, 2);
      }
    }

   private:
    const char* values_;
    const std::uint8_t* codes_;
    Index value_bytes_, row_bytes_;
    NodeRows rows_;
    std::uint32_t place_, end_, per_step_;
  };

  /// Takes rows while their magnitudes fit in `room`, and returns their number.
  template <int N>
  std::uint32_t fetch_values(const HistogramWork<N>& work, std::uint32_t first, std::uint32_t wanted, int channel,
                             std::int64_t& room) {
    const NodeRows rows = work.rows;
    const Quantised<N>* values = work.values;
    std::int64_t left = room;
    std::uint32_t taken = 0;
    for (; taken < wanted; ++taken) {
      __builtin_prefetch(values + rows[first + lesser(taken + lookahead, wanted - 1)]);
      const Quantised<N> value = values[rows[first + taken]];
      const std::int64_t low = value[channel], high = channel + 1 < N ? value[channel + 1] : 0;
      left -= greater(std::abs(low), std::abs(high));
      if (left < 0) break;
      values_[taken] = low + (static_cast<std::uint64_t>(high) << 32);
    }
    room = left;
    return taken;
  }

  /// It may read past the last feature, since rows are padded.
  template <int N>
  void fetch_adjacent(const HistogramWork<N>& work, std::uint32_t first, std::uint32_t count,
                      std::span<const FeatureBins> features) {
    const NodeRows rows = work.rows;
    const std::uint8_t* codes = work.page.by_row + features[0].offset;
    const Index row_bytes = work.page.layout.row_bytes, groups = round_up(divide_up(length(features), group_width), 2);
    for (std::uint32_t at = 0; at < count; ++at) {
      const std::uint8_t *row = codes + rows[first + at] * row_bytes,
                         *later = codes + rows[first + lesser(at + lookahead, count - 1)] * row_bytes;
      __builtin_prefetch(later);
      __builtin_prefetch(later + groups * group_width - 1);
      for (Index group = 0; group < groups; group += 2) {
        std::memcpy(&codes_[group][at], row + group * group_width, group_width);
        std::memcpy(&codes_[group + 1][at], row + (group + 1) * group_width, group_width);
      }
    }
  }

  template <int N>
  void fetch_scattered(const HistogramWork<N>& work, std::uint32_t first, std::uint32_t count,
                       std::span<const FeatureBins> features) {
    const NodeRows rows = work.rows;
    const PageView page = work.page;
    for (std::uint32_t at = 0; at < count; ++at) {
      const std::uint8_t* row = page.by_row + rows[first + at] * page.layout.row_bytes;
      const std::uint8_t* later = page.by_row + rows[first + lesser(at + 4, count - 1)] * page.layout.row_bytes;
      for (Index k = 0; k < length(features); ++k) {
        __builtin_prefetch(later + features[k].offset);
        reinterpret_cast<std::uint8_t*>(&codes_[k / group_width][at])[k % group_width] = row[features[k].offset];
      }
    }
  }

  void add_group(const std::uint64_t* codes, std::uint32_t rows, Index features, std::uint64_t* cells,
                 Prefetcher& prefetcher) const {
    Prefetcher next = prefetcher;
    [&]<int... Less>(std::integer_sequence<int, Less...>) {
      ((features == Less + 1 ? add_rows(codes, values_, rows, cells, next, std::make_integer_sequence<int, Less + 1>())
                             : void()),
       ...);
    }(std::make_integer_sequence<int, group_width>());
    prefetcher = next;
  }

  template <int... K>
  static void add_rows(const std::uint64_t* __restrict codes, const std::uint64_t* __restrict values,
                       std::uint32_t rows, std::uint64_t* __restrict cells, Prefetcher& next,
                       std::integer_sequence<int, K...>) {
    for (std::uint32_t at = 0; at < rows; next.step())
      for (const std::uint32_t end = lesser(rows, at + step_rows); at < end; ++at) {
        const std::uint64_t value = values[at];
        const std::uint32_t fours[2] = {static_cast<std::uint32_t>(codes[at]),
                                        static_cast<std::uint32_t>(codes[at] >> 32)};
        ((cells[K * feature_cells + (fours[K / 4] >> 8 * (K % 4) & 255)] += value), ...);
      }
  }

  template <int N>
  static void add_packed(Totals<N>& cell, int channel, std::uint64_t packed) {
    const std::int64_t low = static_cast<std::int32_t>(packed);
    cell[N > 2 ? channel : 0] += low;
    if (N % 2 == 0 || channel + 1 < N)
      cell[N > 2 ? channel + 1 : N - 1] += static_cast<std::int32_t>((packed - low) >> 32);
  }

  template <int N>
  void add_directly(const std::uint64_t* codes, std::uint32_t rows, std::span<const FeatureBins> group, int channel,
                    Totals<N>* histogram) const {
    for (std::uint32_t at = 0; at < rows; ++at) {
      Totals<N> value;
      add_packed(value, channel, values_[at]);
      for (std::uint64_t word = codes[at]; const FeatureBins& bins : group) {
        Totals<N>& cell = histogram[bins.first_cell + (word & 255)];
        cell = cell + value;
        word >>= 8;
      }
    }
  }

  template <int N>
  static void flush(std::uint64_t* cells, std::span<const FeatureBins> group, int channel, Totals<N>* histogram) {
    for (const FeatureBins bins : group) {
      Totals<N>* totals = histogram + bins.first_cell;
      for (int code = 0, codes = bins.codes; code < codes; ++code)
        add_packed(totals[code], channel, std::exchange(cells[code], 0));
      cells += feature_cells;
    }
  }

  std::uint64_t cells_[width * feature_cells];
  std::uint64_t values_[batch_rows];
  std::uint64_t codes_[width / group_width][batch_rows + 8];
};

}  // namespace hedgerow::inline v1::detail
