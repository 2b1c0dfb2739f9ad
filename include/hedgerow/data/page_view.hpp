// Reading the codes of a page.
#pragma once

#include <cstdint>
#include <cstring>

#include <hedgerow/data/absent.hpp>
#include <hedgerow/data/bin_layout.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// One feature's codes in a dense page. Two-byte codes are stored low byte first.
struct CodeColumn {
  const std::uint8_t* first = nullptr;
  Index stride = 0;
  bool wide = false;

  HEDGEROW_HOST_DEVICE int operator[](Index row) const {
    const std::uint8_t* at = first + row * stride;
    return wide ? at[0] | at[1] << 8 : at[0];
  }

  /// For a CPU's tuned loops.
  std::uint16_t wide_code(Index row) const {
    std::uint16_t code = 0;
    std::memcpy(&code, first + row * stride, sizeof code);
    return code;
  }
};

}  // namespace detail

/// A page for a functor to read. Its pointers are to backend memory.
struct PageView {
  PageView() = default;

  /// A dense page: `row_count` rows of `bins.row_bytes` bytes, from an address that is a multiple of 32. A row has each
  /// feature's code at that feature's `offset`, in one byte or, if it is `wide`, in two with the low byte first. Every
  /// other byte is zero.
  PageView(const LayoutView& bins, Index row_count, const std::uint8_t* codes)
      : layout(bins), rows(row_count), by_row(codes) {
    require(reinterpret_cast<std::uintptr_t>(codes) % detail::min<Index>(bins.row_bytes, 32) == 0,
            "the codes of a dense page must begin at a multiple of 32 bytes");
  }

  /// A sparse page. For each value that is stored, `entry_cells` has its feature's `first_cell` plus its code. Those
  /// of row r ascend, and lie from `starts[r]` up to `starts[r + 1]`.
  PageView(const LayoutView& bins, Index row_count, const Index* starts, std::span<const std::uint32_t> entry_cells,
           Absent others = Absent::missing)
      : layout(bins),
        rows(row_count),
        row_starts(starts),
        cells(entry_cells.data()),
        entries(detail::length(entry_cells)),
        absent(others) {}

  LayoutView layout;
  Index rows = 0;

  const std::uint8_t* by_row = nullptr;  ///< The codes of a dense page.

  /// The arrays of a sparse page.
  const Index* row_starts = nullptr;
  const std::uint32_t* cells = nullptr;
  Index entries = 0;
  Absent absent = Absent::missing;

  HEDGEROW_HOST_DEVICE bool sparse() const { return row_starts != nullptr; }

  /// The code of the rows of a sparse page that have no entry for the feature.
  HEDGEROW_HOST_DEVICE int absent_code(const FeatureBins& feature) const {
    return absent == Absent::zero ? layout.code_of_zero(feature) : 0;
  }

  /// A row's code for a feature, which is 0 if it is missing.
  HEDGEROW_HOST_DEVICE int code(Index row, const FeatureBins& feature) const {
    if (!sparse()) return column(feature)[row];
    const Index end = row_starts[row + 1], at = first_entry_from(feature.first_cell, row_starts[row], end);
    const bool is_stored = at < end && cells[at] < feature.first_cell + feature.codes;
    return is_stored ? static_cast<int>(cells[at] - feature.first_cell) : absent_code(feature);
  }

  /// The lowest value of the row's bin, which falls on the same side of every cut as the row's own value did.
  HEDGEROW_HOST_DEVICE float operator()(Index row, Index feature) const {
    const FeatureBins bins = layout.features[feature];
    const int found = code(row, bins);
    return found == 0 ? detail::missing_value : detail::value_of(layout.cuts[bins.first_cell + found]);
  }

  /// @cond the library's own
  const std::uint8_t* by_column = nullptr;  ///< A second copy of the codes, which only narrow dense pages have.
  /// If that has only some features: for each offset in a row, the feature's offset among them, or -1.
  const std::int32_t* column_places = nullptr;
  /// Tells these codes from all others in the process, so that a cache of them can be kept. It is 0 if none may be.
  std::uint64_t edition = 0;

  /// The feature's offset among the columns, or -1.
  HEDGEROW_HOST_DEVICE std::int32_t column_place(const FeatureBins& feature) const {
    if (by_column == nullptr) return -1;
    return column_places == nullptr ? feature.offset : column_places[feature.offset];
  }

  // A sparse page may have an index of the rows that hold each cell.
  const std::uint32_t* index_ends = nullptr;
  const std::uint16_t* index_rows = nullptr;

  /// Where a cell would be in a sparse row whose entries were spread evenly.
  HEDGEROW_HOST_DEVICE Index likely_entry(Index cell, Index begin, Index end) const {
    const float share = static_cast<float>(cell) / static_cast<float>(layout.cells);
    return begin + static_cast<Index>(share * static_cast<float>(end - begin));
  }

  /// Looks there first, which often saves fetching the row's other entries.
  HEDGEROW_HOST_DEVICE Index first_entry_from(Index cell, Index begin, Index end) const {
    if (begin == end) return end;
    const Index guess = detail::min(end - 1, likely_entry(cell, begin, end));
    const Index low = detail::max(begin, guess - 1), high = detail::min(end - 1, guess + 1);
    const auto is_before = [&](Index at) { return cells[at] < cell; };
    if (!is_before(low)) return detail::partition_point(begin, low, is_before);
    if (is_before(high)) return detail::partition_point(high + 1, end, is_before);
    return detail::partition_point(low + 1, high, is_before);
  }

  /// The codes in a dense page's rows, for reading many features of a row.
  HEDGEROW_HOST_DEVICE detail::CodeColumn in_rows(const FeatureBins& feature) const {
    return {by_row + feature.offset, layout.row_bytes, feature.wide()};
  }

  /// The codes in whichever copy of a dense page is faster for reading one feature of many rows.
  HEDGEROW_HOST_DEVICE detail::CodeColumn column(const FeatureBins& feature) const {
    const std::int32_t place = column_place(feature);
    if (place < 0) return in_rows(feature);
    return {by_column + place * rows, feature.wide() ? 2 : 1, feature.wide()};
  }
  /// @endcond
};

namespace detail {

template <Backend BackendT>
void check_readable(DeviceContext<BackendT>& context, const PageView& page) {
  context.check_readable(page.layout.features.data(), "a page's features");
  context.check_readable(page.by_row, "a page's codes");
  context.check_readable(page.row_starts, "a page's rows");
  context.check_readable(page.cells, "a page's entries");
}

}  // namespace detail
}  // namespace hedgerow::inline v1
