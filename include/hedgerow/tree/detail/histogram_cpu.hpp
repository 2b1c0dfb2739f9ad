// Histograms on the CPU.
//
// A task adds a piece of a node to a private tile of 32 features. A tile's cell packs two 32-bit channels into one
// integer, so one addition updates both and the tile is half the size. It is flushed before a half could overflow.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>

#include <hedgerow/tree/detail/histogram_sparse_cpu.hpp>

namespace hedgerow::inline v1::detail {

template <>
class HistogramLoop<Cpu> {
 public:
  explicit HistogramLoop(DeviceContext<Cpu>& context)
      : cpu_(&context.backend()), sparse_(context), pieces_(context), tiles_(context, cpu_->workers() * tile_cells) {
    context.fill(tiles_.span(), 0);
  }

  template <int N>
  void run(const HistogramWork<N>& work) {
    if (work.page.sparse()) return sparse_.run(work);
    // A part of a row is a tile of one-byte features, or a few others.
    const LayoutView& layout = work.page.layout;
    const Index narrow = !work.listed() ? layout.narrow_features : layout.most_codes <= 256 ? work.slots() : 0;
    const Index others = work.slots() - narrow, other_width = direct_width(others);
    const Index tiles = divide_up(narrow, tile_width), parts = tiles + divide_up(others, other_width);
    const Index pieces_wanted = tiles == 0 ? 1 : divide_up(1 + Index{6} * (cpu_->workers() - 1), tiles);
    cut_into_pieces(work.rows.segments,
                    greater(least_piece_rows, divide_up(count_rows(work.rows.segments), pieces_wanted)), pieces_);

    cpu_->for_each_task(pieces_.size() * parts, [&](Index task, int worker) {
      const Piece piece = pieces_.data()[task / parts];
      const Index part = task % parts, first = part < tiles ? part * tile_width : narrow + (part - tiles) * other_width;
      const Index count = part < tiles ? lesser(narrow - first, tile_width) : lesser(work.slots() - first, other_width);
      FeatureBins of_part[tile_width];
      for (Index slot = 0; slot < count; ++slot) of_part[slot] = work.feature_in(piece.node, first + slot);
      const std::span<const FeatureBins> features(of_part, count);

      std::mutex& mutex = (*mutexes_)[(piece.node * parts + part) % mutexes_->size()];
      if (part >= tiles || piece.end - piece.begin < least_tiled_rows) {
        const std::lock_guard lock(mutex);
        return add_directly(work, piece, features);
      }
      for (int channel = 0; channel < N; channel += 2) {
        add_through_tile(work, piece, features, channel, tiles_.data() + worker * tile_cells, mutex);
      }
    });
  }

 private:
  static_assert(std::endian::native == std::endian::little, "add_row reads four codes as one word");
  static constexpr Index tile_width = 32;
  static constexpr Index feature_cells = 256 + 8;  // the padding keeps equal codes out of one cache set
  static constexpr Index tile_cells = tile_width * feature_cells;
  static constexpr Index least_piece_rows = 4096;         // a flush costs about as much as 300 rows
  static constexpr std::uint32_t least_tiled_rows = 256;  // so fewer are added without a tile
  static constexpr std::uint32_t lookahead = 24;
  static constexpr Index most_direct_features = 16;

  /// How many features a task takes without a tile. Such tasks divide the features, since they would queue for a node.
  Index direct_width(Index features) const {
    return std::clamp<Index>(divide_up(features, cpu_->workers()), 1, most_direct_features);
  }

  template <int N>
  static void add_directly(const HistogramWork<N>& work, const Piece& piece, std::span<const FeatureBins> features) {
    const PageView page = work.page;
    Totals<N>* histogram = work.histogram_of(piece.node);
    for (std::uint32_t place = piece.begin; place < piece.end; ++place) {
      const std::uint32_t row = work.rows[place], later = work.rows[lesser(place + 8, piece.end - 1)];
      __builtin_prefetch(work.values + later);
      const Quantised<N> value = work.values[row];
      for (const FeatureBins bins : features) {
        __builtin_prefetch(page.by_row + later * page.layout.row_bytes + bins.offset);
        Totals<N>& cell = histogram[bins.first_cell + page.in_rows(bins)[row]];
        for (int c = 0; c < N; ++c) cell[c] += value[c];
      }
    }
  }

  template <int N>
  static void add_through_tile(const HistogramWork<N>& work, const Piece& piece, std::span<const FeatureBins> features,
                               int channel, std::uint64_t* tile, std::mutex& mutex) {
    for (std::uint32_t place = piece.begin; place < piece.end;) {
      place = work.listed() ? fill_tile<true>(work, place, piece.end, features, channel, tile)
                            : fill_tile<false>(work, place, piece.end, features, channel, tile);
      const std::lock_guard lock(mutex);
      flush_tile(tile, features, channel, work.histogram_of(piece.node));
    }
  }

  /// Adds rows until the sum of their magnitudes would not fit in 31 bits, and returns the place where it stopped.
  template <bool Scattered, int N>
  static std::uint32_t fill_tile(const HistogramWork<N>& work, std::uint32_t place, std::uint32_t end,
                                 std::span<const FeatureBins> features, int channel, std::uint64_t* __restrict tile) {
    const NodeRows rows = work.rows;
    const Quantised<N>* values = work.values;
    const std::uint8_t* codes = work.page.by_row + features[0].offset;
    const Index row_bytes = work.page.layout.row_bytes, width = length(features);
    const std::int32_t first = features[0].offset, reach = features.back().offset - first;
    std::int64_t room = INT32_MAX;
    for (; place < end; ++place) {
      const std::uint32_t row = rows[place], later = rows[lesser(place + lookahead, end - 1)];
      __builtin_prefetch(codes + later * row_bytes);
      __builtin_prefetch(values + later);
      const std::int64_t low = values[row][channel], high = channel + 1 < N ? values[row][channel + 1] : 0;
      room -= greater(std::abs(low), std::abs(high));
      if (room < 0) break;
      const std::uint64_t packed = low + (static_cast<std::uint64_t>(high) << 32);
      if constexpr (Scattered) {
        for (Index line = 64; line < reach + 64; line += 64)
          __builtin_prefetch(codes + later * row_bytes + lesser<Index>(line, reach));
        for (Index k = 0; k < width; ++k)
          tile[k * feature_cells + codes[row * row_bytes + features[k].offset - first]] += packed;
      } else {
        add_row(codes + row * row_bytes, width, packed, tile);
      }
    }
    return place;
  }

  /// Unrolled by recursion. It may go past `width`: rows are padded, and the cells of the padding are never read.
  template <Index First = 0>
  [[gnu::always_inline]] static void add_row(const std::uint8_t* __restrict codes, Index width, std::uint64_t packed,
                                             std::uint64_t* __restrict tile) {
    std::uint32_t four = 0;  // one load for four codes measured 14% faster than four loads
    std::memcpy(&four, codes + First, sizeof four);
    const auto cell = [&](int k) { return (First + k) * feature_cells + (four >> 8 * k & 255); };
    tile[cell(0)] += packed;
    tile[cell(1)] += packed;
    tile[cell(2)] += packed;
    tile[cell(3)] += packed;
    if constexpr (First + 4 < tile_width) {
      if (First + 4 < width) add_row<First + 4>(codes, width, packed, tile);
    }
  }

  template <int N>
  static void flush_tile(std::uint64_t* tile, std::span<const FeatureBins> features, int channel,
                         Totals<N>* histogram) {
    for (const FeatureBins bins : features) {
      Totals<N>* cells = histogram + bins.first_cell;
      for (int code = 0; code < bins.codes; ++code) {
        const auto packed = static_cast<std::int64_t>(tile[code]);
        const std::int64_t low = static_cast<std::int32_t>(packed);
        cells[code][channel] += low;
        if (channel + 1 < N) cells[code][channel + 1] += (packed - low) >> 32;
      }
      std::fill_n(tile, bins.codes, 0);
      tile += feature_cells;
    }
    std::fill_n(tile, (round_up(length(features), 4) - length(features)) * feature_cells, 0);
  }

  Cpu* cpu_;
  SparseHistogramLoop sparse_;
  Buffer<Piece, Cpu> pieces_;
  Buffer<std::uint64_t, Cpu> tiles_;  // one for each worker, and all zero between tasks
  std::unique_ptr<std::array<std::mutex, 257>> mutexes_ = std::make_unique<std::array<std::mutex, 257>>();
};

}  // namespace hedgerow::inline v1::detail
