// Dividing some rows of a block between a node's children, on one CPU thread and with no branch to mispredict.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <hedgerow/data/detail/page/row_index.hpp>
#include <hedgerow/tree/detail/partition/cpu/partition_by_flag.hpp>
#include <hedgerow/tree/detail/partition/reference_loop.hpp>

namespace hedgerow::inline v1::detail {

/// Rows count from the first of their block.
class RowDivider {
 public:
  static constexpr Index most_rows = indexed_rows;

  /// Puts the rows that go left first, in their order, and returns their number.
  Index divide(const PartitionWork& work, Index node, Index first_row, std::span<std::uint16_t> rows, Vectors vectors) {
    const SplitRule rule = work.routes[node].rule;
    const FeatureBins bins = work.page.layout.features[rule.feature];
    if (!work.page.sparse()) {
      fetch_codes(work.page, bins, first_row, rows);
    } else if (!fetch_indexed(work.page, bins, first_row, rows)) {
      fetch_entries(work.page, bins, first_row, rows);
    }
    find_sides(rule, work.sets + node * work.page.layout.set_words, length(rows));
    const Index left = partition_by_flag(vectors, FlaggedItems{rows.data(), flags_, length(rows), lefts_, rights_});
    std::copy_n(rights_, length(rows) - left, std::copy_n(lefts_, left, rows.data()));
    return left;
  }

  /// Those of the rows that are in the sample. The view lasts until the next call.
  std::span<const std::uint16_t> keep(const std::uint8_t* sampled, std::span<const std::uint16_t> rows,
                                      Vectors vectors) {
    for (std::size_t at = 0; at < rows.size(); ++at) flags_[at] = sampled[rows[at]];
    return {lefts_, static_cast<std::size_t>(
                        partition_by_flag(vectors, FlaggedItems{rows.data(), flags_, length(rows), lefts_, rights_}))};
  }

 private:
  static constexpr Index room = most_rows + 64;  // the padding keeps the arrays in different cache sets

  /// Nothing here waits for an earlier row, so their loads overlap.
  void fetch_codes(const PageView& page, const FeatureBins& bins, Index first_row,
                   std::span<const std::uint16_t> rows) {
    CodeColumn column = page.column(bins);
    column.first += first_row * column.stride;
    const auto each = [&](auto code_of) {
      Index at = 0;
      for (; at + 4 <= length(rows); at += 4) {
        for (Index k = at; k < at + 4; ++k) codes_[k] = code_of(rows[k]);
      }
      for (; at < length(rows); ++at) codes_[at] = code_of(rows[at]);
    };
    if (column.wide) return each([=](Index row) { return column.wide_code(row); });
    if (column.stride == 1) return each([=](Index row) { return column.first[row]; });
    each([=](Index row) { return column.first[row * column.stride]; });
  }

  /// Declines if there is no index, or if the feature has so many entries that searching the rows is quicker.
  bool fetch_indexed(const PageView& page, const FeatureBins& bins, Index first_row,
                     std::span<const std::uint16_t> rows) {
    constexpr Index steps_in_search = 32;
    if (page.index_ends == nullptr || first_row % indexed_rows != 0) return false;
    const IndexedFeature feature(page, bins, first_row);
    if (feature.steps() > steps_in_search * length(rows)) return false;
    std::uint16_t* by_row = lefts_;
    const auto absent = static_cast<std::uint16_t>(page.absent_code(bins));
    for (const std::uint16_t row : rows) by_row[row] = absent;
    feature.write_codes(by_row);
    for (std::size_t at = 0; at < rows.size(); ++at) codes_[at] = by_row[rows[at]];
    return true;
  }

  /// The first pass reads only the entries around each row's likely one, and the second searches the rows that it
  /// leaves in doubt.
  void fetch_entries(PageView page, FeatureBins bins, Index first_row, std::span<const std::uint16_t> rows) {
    page.row_starts += first_row;
    const auto first = static_cast<std::uint32_t>(bins.first_cell), codes = static_cast<std::uint32_t>(bins.codes);
    const auto absent = static_cast<std::uint32_t>(page.absent_code(bins));
    for (Index at = 0; at < length(rows); ++at) {
      const Index* later = page.row_starts + rows[min(at + 16, length(rows) - 1)];
      __builtin_prefetch(page.cells + page.likely_entry(first, later[0], later[1]));
      const Index begin = page.row_starts[rows[at]], end = page.row_starts[rows[at] + 1];
      codes_[at] = 0;
      flags_[at] = 1;
      if (end - begin < 3) continue;
      const std::uint32_t* near = page.cells + std::clamp(page.likely_entry(first, begin, end) - 1, begin, end - 3);
      const std::uint32_t code = min(min(near[0] - first, near[1] - first), near[2] - first);
      codes_[at] = static_cast<std::uint16_t>(absent + (code - absent) * static_cast<std::uint32_t>(code < codes));
      flags_[at] = static_cast<std::uint8_t>(((near[0] > first) & (near != page.cells + begin)) |
                                             ((near[2] < first) & (near + 3 != page.cells + end)));
    }
    for (Index at = 0; at < length(rows); ++at) {
      if (flags_[at] != 0) codes_[at] = static_cast<std::uint16_t>(page.code(rows[at], bins));
    }
  }

  void find_sides(SplitRule rule, const std::uint32_t* set, Index count) {
    if (rule.kind != SplitKind::threshold) return find_sides_in_set(rule.missing_left, set, count);
    // One comparison serves, since subtracting 1 can make the missing code the highest.
    const unsigned lowest = rule.missing_left ? 0 : 1, left_codes = rule.code + 1 - lowest;
    for (Index at = 0; at < count; ++at) flags_[at] = codes_[at] - lowest < left_codes;
  }

  /// Only the middle loop is not vectorised, so it does no more than fetch.
  void find_sides_in_set(bool missing_left, const std::uint32_t* set, Index count) {
    constexpr Index batch = 512;
    std::uint32_t words[batch];
    for (Index first = 0; first < count; first += batch) {
      const Index size = min(batch, count - first);
      const std::uint16_t* codes = codes_ + first;
      for (Index at = 0; at < size; ++at) words[at] = (max<unsigned>(codes[at], 1) - 1) / 32;
      for (Index at = 0; at < size; ++at) words[at] = set[words[at]];
      for (Index at = 0; at < size; ++at) {
        const unsigned code = codes[at], outside_set = ~words[at] >> (code - 1) % 32 & 1;
        flags_[first + at] = static_cast<std::uint8_t>(code == 0 ? unsigned{missing_left} : outside_set);
      }
    }
  }

  std::uint16_t codes_[room], lefts_[room], rights_[room];
  std::uint8_t flags_[room];
};

}  // namespace hedgerow::inline v1::detail
