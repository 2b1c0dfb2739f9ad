// The rows that hold each cell of a sparse page. A CPU partitions by it, since a search of each row waits for memory.
//
// Each block of rows has its entries a second time, in the order of their cells. `index_rows` has their rows, counting
// from the block's first. `index_ends` has the end of each cell's, counting from the block's first entry.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>

#include <hedgerow/data/page_view.hpp>

namespace hedgerow::inline v1::detail {

/// The size of a block.
inline constexpr Index indexed_rows = 16384;

/// Whether a block's entries can be counted in 32 bits, and the ends take no more room than the rows.
inline bool is_worth_indexing(const PageView& page) {
  return min(page.entries, indexed_rows * length(page.layout.features)) <= UINT32_MAX &&
         2 * divide_up(page.rows, indexed_rows) * page.layout.cells <= page.entries;
}

inline void index_block(const PageView& page, Index block, std::uint32_t* ends, std::uint16_t* rows) {
  const Index* starts = page.row_starts + block * indexed_rows;
  const Index count = min(indexed_rows, page.rows - block * indexed_rows);
  const std::span<std::uint32_t> next(ends + block * page.layout.cells, page.layout.cells);
  std::fill_n(next.data(), next.size(), 0U);
  for (Index entry = starts[0]; entry < starts[count]; ++entry) ++next[page.cells[entry]];
  std::exclusive_scan(next.data(), next.data() + next.size(), next.data(), std::uint32_t{0});
  for (Index row = 0; row < count; ++row) {
    for (Index entry = starts[row]; entry < starts[row + 1]; ++entry)
      rows[starts[0] + next[page.cells[entry]]++] = static_cast<std::uint16_t>(row);
  }
}

/// One feature's part of one block.
class IndexedFeature {
 public:
  IndexedFeature(const PageView& page, const FeatureBins& bins, Index first_row)
      : ends_(page.index_ends + first_row / indexed_rows * page.layout.cells + bins.first_cell),
        rows_(page.index_rows + page.row_starts[first_row]),
        codes_(bins.codes),
        begin_(bins.first_cell == 0 ? 0 : ends_[-1]) {}

  /// The number of steps in `write_codes`.
  Index steps() const { return codes_ + Index{ends_[codes_ - 1] - begin_}; }

  /// Writes the code of each of the block's rows that has an entry, and leaves the others as they are.
  void write_codes(std::uint16_t* by_row) const {
    std::uint32_t at = begin_;
    for (int code = 0; code < codes_; ++code) {
      for (; at < ends_[code]; ++at) by_row[rows_[at]] = static_cast<std::uint16_t>(code);
    }
  }

 private:
  const std::uint32_t* ends_;
  const std::uint16_t* rows_;
  int codes_;
  std::uint32_t begin_;
};

}  // namespace hedgerow::inline v1::detail
