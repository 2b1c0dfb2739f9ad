// Histograms on the CPU: a task adds a piece of a node for some of the features.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>

#include <hedgerow/tree/detail/histogram_sparse_cpu.hpp>
#include <hedgerow/tree/detail/histogram_tile_cpu.hpp>

namespace hedgerow::inline v1::detail {

template <>
class HistogramLoop<Cpu> {
 public:
  explicit HistogramLoop(DeviceContext<Cpu>& context)
      : cpu_(&context.backend()), sparse_(context), pieces_(context), tiles_(context, cpu_->workers()) {
    std::memset(tiles_.data(), 0, tiles_.span().size_bytes());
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
                    greater(least_piece_rows, divide_up(count_rows(work.rows.segments), pieces_wanted)), pieces_,
                    stretches(work));

    cpu_->for_each_task(pieces_.size() * parts, [&](Index task, int worker) {
      const Piece piece = pieces_.data()[task / parts];
      const Index part = task % parts, first = part < tiles ? part * tile_width : narrow + (part - tiles) * other_width;
      const Index count = part < tiles ? lesser(narrow - first, tile_width) : lesser(work.slots() - first, other_width);
      FeatureBins of_part[tile_width];
      for (Index slot = 0; slot < count; ++slot) of_part[slot] = work.feature_in(piece.node, first + slot);
      const std::span<const FeatureBins> features(of_part, count);

      std::mutex& mutex = (*mutexes_)[(piece.node * parts + part) % mutexes_->size()];
      if (part >= tiles) {
        const std::lock_guard lock(mutex);
        return add_directly(work, piece, features);
      }
      for (int channel = 0; channel < N; channel += 2)
        tiles_.data()[worker].add(work, piece, features, channel, mutex, cpu_->vectors());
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

  Cpu* cpu_;
  SparseHistogramLoop sparse_;
  Buffer<Piece, Cpu> pieces_;
  Buffer<CpuTile, Cpu> tiles_;  // one for each worker
  std::unique_ptr<std::array<std::mutex, 257>> mutexes_ = std::make_unique<std::array<std::mutex, 257>>();
};

}  // namespace hedgerow::inline v1::detail
