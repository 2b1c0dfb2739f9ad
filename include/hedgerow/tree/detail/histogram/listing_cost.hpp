// When it is quicker to build only the features that each node has sampled.
//
// Subtraction needs all of a parent's features, but adds only about a third of the rows, and reads them whole. Listing
// adds every row for a few scattered features, and has fewer cells to clear, send and search. So listing wins from the
// root if the sample is small, and otherwise from the level at which cells outweigh rows.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/histogram/column_subset.hpp>

namespace hedgerow::inline v1::detail {

/// The number of nodes from which a level should list `listed` features of each.
template <Backend BackendT>
Index listing_size(ColumnSubset<BackendT>& columns, const AnyPages<BackendT>& pages, Index listed) {
  const LayoutView& layout = columns.layout();
  const HistogramCosts costs = BackendT::memory == Memory::host ? Tuning::cpu_costs : Tuning::gpu_costs;
  const auto real = [](Index count) { return static_cast<double>(count); };
  double whole = 0, listing = 0;
  pages.for_each_lazily([&](const PlacedPage& placed) {
    const PageView page = pages.all_resident() ? columns.narrow(placed, true).view : placed.view;
    const double rows = real(page.rows), entries = real(page.entries);
    const double fetched = real(min(layout.row_bytes, 64 * listed));  // a line of the cache for each feature
    const double listed_row = fetched * costs.fetched_byte + real(listed) * costs.listed_feature;
    whole += rows * costs.row + (page.entries > 0 ? entries : rows * real(length(layout.stored)));
    listing += rows * costs.row + (page.entries > 0 ? entries * costs.listed_feature : rows * listed_row);
  });
  if (listing <= whole / 2.4) return 1;  // the root has no sibling, which counts against subtraction
  return 2 + static_cast<Index>(max(0, listing - whole / 3).to_double() /
                                (real(layout.cells - listed * layout.most_codes) * costs.cell));
}

}  // namespace hedgerow::inline v1::detail
