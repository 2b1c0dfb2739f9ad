// When it is quicker to build only the features that each node has sampled.
//
// Subtraction needs all of a parent's features, but adds only about a third of the rows, and reads them whole. Listing
// adds every row for a few scattered features, and has fewer cells to clear, send and search. So listing wins from the
// root if the sample is small, and otherwise from the level at which cells outweigh rows.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/data/page_view.hpp>

namespace hedgerow::inline v1::detail {

/// In additions of one feature of a row that is read whole.
struct HistogramCosts {
  double fetched_byte, listed_feature, cell, row = 8;

  static HistogramCosts in(Memory memory) {
    return memory == Memory::host ? HistogramCosts{0.15, 1.6, 4} : HistogramCosts{0.7, 3, 12};
  }
};

/// The number of nodes from which a level should list `listed` features of each.
inline Index listing_size(std::span<const PageView> pages, const LayoutView& layout, Index listed,
                          const HistogramCosts& costs) {
  const auto real = [](Index count) { return static_cast<double>(count); };
  double whole = 0, listing = 0;
  for (const PageView& page : pages) {
    const double fetched = real(min(layout.row_bytes, 64 * listed)), rows = real(page.rows);
    whole += rows * costs.row + real(page.sparse() ? page.entries : page.rows * length(layout.stored));
    listing += rows * costs.row + (page.sparse()
                                       ? real(page.entries) * costs.listed_feature
                                       : rows * (fetched * costs.fetched_byte + real(listed) * costs.listed_feature));
  }
  if (listing <= whole / 2.4) return 1;  // the root has no sibling, which counts against subtraction
  return 2 + static_cast<Index>(max(0, listing - whole / 3).to_double() /
                                (real(layout.cells - listed * layout.most_codes) * costs.cell));
}

}  // namespace hedgerow::inline v1::detail
