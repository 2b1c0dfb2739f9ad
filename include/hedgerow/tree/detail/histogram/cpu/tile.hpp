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
#include <span>
#include <utility>

#include <hedgerow/backend/vectors.hpp>
#include <hedgerow/tree/detail/histogram/cpu/cell_locks.hpp>
#include <hedgerow/tree/detail/histogram/cpu/joint_codes.hpp>
#include <hedgerow/tree/detail/histogram/cpu/pieces.hpp>
#include <hedgerow/tree/detail/histogram/cpu/row_prefetcher.hpp>
#include <hedgerow/tree/detail/histogram/reference_loop.hpp>

namespace hedgerow::inline v1::detail {

/// Starts as all zero bytes, and its cells are so again between calls.
class alignas(64) CpuTile {
 public:
  static constexpr Index width = 64;

  static constexpr Index feature_cells = 256 + 8;  // the padding keeps equal codes out of one cache set

  /// Adds the channel and the next. `locks` is null if no other task adds to these features of the node.
  template <int ChannelCount>
  void add(const HistogramWork<ChannelCount>& work, Piece piece, std::span<const FeatureBins> features, int channel,
           CellLocks* locks, Vectors vectors) {
    Totals<ChannelCount>* histogram = work.histogram_of(piece.node);
    if (piece.end - piece.begin < least_tiled_rows && locks == nullptr) {
      for (std::int64_t room = INT32_MAX; piece.begin < piece.end; room = INT32_MAX) {
        const std::uint32_t rows = fetch(work, coming_rows(work.rows, piece), features, channel, room, vectors);
        for (Index first = 0; first < length(features); first += group_width)
          add_directly(codes_[first / group_width], rows, group_at(features, first), channel, histogram);
        piece.begin += rows;
      }
      return;
    }
    sum(work, piece, features, channel, vectors, [&](Index first, Index count, std::uint64_t* cells) {
      vectorised(vectors, [=] { flush(cells, features.subspan(first, count), channel, histogram, locks); });
    });
  }

  /// Calls `take(first, count, cells)` for each group of features, which must empty those cells. It does so once if the
  /// rows' magnitudes add up to less than 2^31, and then returns that sum.
  template <int ChannelCount, class Take>
  std::int64_t sum(const HistogramWork<ChannelCount>& work, Piece piece, std::span<const FeatureBins> features,
                   int channel, Vectors vectors, const Take& take) {
    std::int64_t room = INT32_MAX;
    for (bool empty = true; piece.begin < piece.end;) {
      if (empty) room = INT32_MAX;
      const std::span<const std::uint32_t> coming = coming_rows(work.rows, piece);
      const auto wanted = min<std::size_t>(batch_rows, coming.size());
      const std::uint32_t rows = fetch(work, coming.first(wanted), features, channel, room, vectors);
      piece.begin += rows;
      const bool full = rows < wanted || piece.begin == piece.end;
      RowPrefetcher next(work.values, work.page.in_rows(features[0]), coming.subspan(wanted),
                         rows * divide_up(length(features), group_width));

      for (Index first = 0; first < length(features); first += group_width) {
        const auto group = group_at(features, first);
        std::uint64_t* cells = cells_ + (empty && full ? 0 : first * feature_cells);
        const std::uint64_t* codes = codes_[first / group_width];
        const bool joint = JointCodes::suit(group) && (!empty || !full || rows >= least_tiled_rows);
        if (joint) {
          add_jointly(codes, rows, group, cells, next);
        } else {
          add_group(codes, rows, length(group), cells, next);
        }
        if (!full) continue;
        if (joint) {
          JointCodes(group.first(4)).separate(cells, feature_cells);
          JointCodes(group.subspan(4)).separate(cells + 4 * feature_cells, feature_cells);
        }
        take(first, length(group), cells);
      }
      empty = full;
    }
    return INT32_MAX - room;
  }

  /// The greater of a row's two values, by magnitude.
  static std::int64_t magnitude_of(std::uint64_t pair) {
    return max(std::abs(static_cast<std::int32_t>(pair)), std::abs(static_cast<std::int32_t>(pair >> 32)));
  }

 private:
  static_assert(std::endian::native == std::endian::little, "eight codes are read as one word");
  static constexpr Index group_width = 8;
  static constexpr std::uint32_t batch_rows = 1024, step_rows = RowPrefetcher::step_rows;
  static constexpr std::uint32_t least_tiled_rows = 128;  // fewer do not repay a flush

  static std::span<const FeatureBins> group_at(std::span<const FeatureBins> features, Index first) {
    return features.subspan(first, min(group_width, length(features) - first));
  }

  /// Takes the values and the codes of as many of the rows as there is room for, and returns their number.
  template <int ChannelCount>
  std::uint32_t fetch(const HistogramWork<ChannelCount>& work, std::span<const std::uint32_t> wanted,
                      std::span<const FeatureBins> features, int channel, std::int64_t& room, Vectors vectors) {
    fetch_values(work.values, channel, wanted);
    const std::uint32_t rows = vectorised(vectors, [&, this] { return pack_values(length(wanted), room); });
    if (work.listed()) {
      fetch_scattered(work.page, wanted.first(rows), features);
    } else {
      fetch_adjacent(work.page, wanted.first(rows), features);
    }
    return rows;
  }

  /// This batch and the next.
  std::span<const std::uint32_t> coming_rows(const NodeRows& rows, const Piece& piece) {
    const std::uint32_t count = min(2 * batch_rows, piece.end - piece.begin);
    if (rows.list != nullptr) return {rows.list + piece.begin, count};
    for (std::uint32_t at = 0; at < 2 * batch_rows; ++at) counted_[at] = piece.begin + at;
    return {counted_, count};
  }

  template <int ChannelCount>
  void fetch_values(const Quantised<ChannelCount>* values, int channel, std::span<const std::uint32_t> rows) {
    for (std::uint64_t* out = values_; const std::uint32_t row : rows) {
      std::uint64_t pair = 0;
      const std::int32_t* first = &values[row][ChannelCount > 2 ? channel : 0];
      if (ChannelCount % 2 == 0 || channel + 1 < ChannelCount) {
        std::memcpy(&pair, first, 8);
      } else {
        std::memcpy(&pair, first, 4);
      }
      *out++ = pair;
    }
  }

  /// Takes rows while their magnitudes fit in `room`, and returns their number. A negative low half borrows from the
  /// high one, as it will in a sum.
  std::uint32_t pack_values(Index rows, std::int64_t& room) {
    std::int64_t left = room;
    for (Index at = 0; at < rows; ++at) left -= magnitude_of(values_[at]);
    while (left < 0) left += magnitude_of(values_[--rows]);
    for (Index at = 0; at < rows; ++at) values_[at] -= (values_[at] & 1U << 31) << 1;
    room = left;
    return static_cast<std::uint32_t>(rows);
  }

  /// It may read past the last feature, since rows are padded.
  void fetch_adjacent(const PageView& page, std::span<const std::uint32_t> rows,
                      std::span<const FeatureBins> features) {
    const std::uint8_t* codes = page.by_row + features[0].offset;
    const Index row_bytes = page.layout.row_bytes;
    const auto fetch = [&]<int... Group>(std::integer_sequence<int, Group...>) {
      for (Index at = 0; at < length(rows); ++at) {
        const std::uint8_t* row = codes + rows[at] * row_bytes;
        if (sizeof...(Group) > 4) __builtin_prefetch(codes + rows[min(at + 24, length(rows) - 1)] * row_bytes + 32);
        if (sizeof...(Group) > 4) __builtin_prefetch(codes + rows[min(at + 24, length(rows) - 1)] * row_bytes);
        (std::memcpy(&codes_[Group][at], row + Group * group_width, group_width), ...);
      }
    };
    if (length(features) <= 16) return fetch(std::make_integer_sequence<int, 2>());
    if (length(features) <= 32) return fetch(std::make_integer_sequence<int, 4>());
    fetch(std::make_integer_sequence<int, 8>());
  }

  void fetch_scattered(PageView page, std::span<const std::uint32_t> rows, std::span<const FeatureBins> features) {
    for (Index at = 0; at < length(rows); ++at) {
      const std::uint8_t* row = page.by_row + rows[at] * page.layout.row_bytes;
      const std::uint8_t* later = page.by_row + rows[min(at + 4, length(rows) - 1)] * page.layout.row_bytes;
      for (Index k = 0; k < length(features); ++k) {
        __builtin_prefetch(later + features[k].offset);
        reinterpret_cast<std::uint8_t*>(&codes_[k / group_width][at])[k % group_width] = row[features[k].offset];
      }
    }
  }

  void add_group(const std::uint64_t* codes, std::uint32_t rows, Index features, std::uint64_t* cells,
                 RowPrefetcher& prefetcher) const {
    const auto add_first = [&]<int... Feature>(std::integer_sequence<int, Feature...>) {
      add_rows(codes, rows, prefetcher, [cells](std::uint32_t low, std::uint32_t high, std::uint64_t value) {
        ((cells[Feature * feature_cells + ((Feature < 4 ? low : high) >> 8 * (Feature % 4) & 255)] += value), ...);
      });
    };
    [&]<int... Less>(std::integer_sequence<int, Less...>) {
      ((features == Less + 1 ? add_first(std::make_integer_sequence<int, Less + 1>()) : void()), ...);
    }(std::make_integer_sequence<int, group_width>());
  }

  void add_jointly(const std::uint64_t* codes, std::uint32_t rows, std::span<const FeatureBins> group,
                   std::uint64_t* cells, RowPrefetcher& prefetcher) const {
    const JointCodes first(group.first(4)), second(group.subspan(4));
    std::uint64_t *of_first = cells + 3 * feature_cells, *of_second = cells + (4 + second.last()) * feature_cells;
    add_rows(codes, rows, prefetcher, [=](std::uint32_t low, std::uint32_t high, std::uint64_t value) {
      of_first[first(low)] += value;
      of_second[second(high)] += value;
    });
  }

  /// Calls `add` with the first four codes of each row, the other four, and its value.
  template <class Add>
  [[gnu::noinline]] void add_rows(const std::uint64_t* codes, Index rows, RowPrefetcher& prefetcher, Add add) const {
    RowPrefetcher next = prefetcher;
    const auto add_row = [&](Index at) {
      add(static_cast<std::uint32_t>(codes[at]), static_cast<std::uint32_t>(codes[at] >> 32), values_[at]);
    };
    Index at = 0;
    for (; at + step_rows <= rows; next.step()) {
      for (const Index end = at + step_rows; at < end; at += 2) add_row(at), add_row(at + 1);
    }
    for (; at < rows; ++at) add_row(at);
    prefetcher = next;
  }

  template <int ChannelCount>
  static void add_packed(Totals<ChannelCount>& cell, int channel, std::uint64_t packed) {
    const std::int64_t low = static_cast<std::int32_t>(packed);
    cell[ChannelCount > 2 ? channel : 0] += low;
    if (ChannelCount % 2 == 0 || channel + 1 < ChannelCount)
      cell[ChannelCount > 2 ? channel + 1 : ChannelCount - 1] += static_cast<std::int32_t>((packed - low) >> 32);
  }

  template <int ChannelCount>
  void add_directly(const std::uint64_t* codes, std::uint32_t rows, std::span<const FeatureBins> group, int channel,
                    Totals<ChannelCount>* histogram) const {
    for (std::uint32_t at = 0; at < rows; ++at) {
      Totals<ChannelCount> value;
      add_packed(value, channel, values_[at]);
      for (std::uint64_t word = codes[at]; const FeatureBins& bins : group) {
        Totals<ChannelCount>& cell = histogram[bins.first_cell + (word & 255)];
        cell = cell + value;
        word >>= 8;
      }
    }
  }

  template <int ChannelCount>
  static void flush(std::uint64_t* cells, std::span<const FeatureBins> group, int channel,
                    Totals<ChannelCount>* histogram, CellLocks* locks) {
    for (const FeatureBins bins : group) {
      Totals<ChannelCount>* totals = histogram + bins.first_cell;
      const auto move = [=] {
        for (int code = 0, codes = bins.codes; code < codes; ++code)
          add_packed(totals[code], channel, std::exchange(cells[code], 0));
      };
      if (locks == nullptr) {
        move();
      } else {
        locks->hold(totals, move);
      }
      cells += feature_cells;
    }
  }

  std::uint64_t cells_[width * feature_cells];
  std::uint64_t values_[batch_rows];
  std::uint32_t counted_[2 * batch_rows];  // the rows of a root, which has no list
  std::uint64_t codes_[width / group_width][batch_rows + 8];
};

}  // namespace hedgerow::inline v1::detail
