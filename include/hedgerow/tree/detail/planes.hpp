// Histograms of more sums than a statistic has channels. A node then has several *planes*, one after another, each of
// which is an ordinary histogram.
#pragma once

#include <cstdint>

#include <hedgerow/data/bin_layout.hpp>

namespace hedgerow::inline v1::detail {

/// What a tree's planes are.
struct Planes {
  int outputs = 1;       ///< A plane for each output, or each projection, whose gains are added up.
  bool counted = false;  ///< Whether one more follows, whose first channel counts the rows.

  HEDGEROW_HOST_DEVICE int count() const { return outputs + (counted ? 1 : 0); }
};

/// Some consecutive planes that are built together.
struct PlaneRange {
  int first = 0, count = 1;
  int all = 1;       ///< That a node has.
  Index stride = 0;  ///< From a row's values for one plane to those for the next.
};

/// How many of a node's rows have each code of one feature.
struct FeatureRows {
  const std::int64_t* through;  ///< For each code, those with it or a lower one.
  int codes;
  Index least;

  HEDGEROW_HOST_DEVICE Index with(int code) const { return through[code] - (code > 0 ? through[code - 1] : 0); }

  /// Whether so many rows may be split from the rest.
  HEDGEROW_HOST_DEVICE bool may_part(Index rows) const { return min(rows, through[codes - 1] - rows) >= least; }
};

/// What applies min_data_in_leaf to a batch of nodes.
struct RowCounts {
  const std::int64_t* through = nullptr;  ///< Laid out as one plane of each node. Null if there is no such limit.
  std::int32_t least = 0;
  std::int32_t sharing = 1;  ///< So many consecutive nodes are the planes of one.

  HEDGEROW_HOST_DEVICE FeatureRows of(const LayoutView& layout, Index node, Index feature) const {
    const FeatureBins bins = layout.features[feature];
    return {through + node / sharing * layout.cells + bins.first_cell, bins.codes, least};
  }
};

}  // namespace hedgerow::inline v1::detail
