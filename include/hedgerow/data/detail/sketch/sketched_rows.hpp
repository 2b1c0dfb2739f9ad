// A batch as the sketch's loops see it.
#pragma once

#include <cstdint>

#include <hedgerow/core/fixed_point.hpp>
#include <hedgerow/data/detail/input/row_batch.hpp>

namespace hedgerow::inline v1::detail {

template <class BackendT>
struct SketchedRows {
  InputView weights;  // empty for ones
  FixedPoint scale;
  Index first_row, columns;
  std::int64_t* first_infinite;  // as row * columns + feature

  HEDGEROW_HOST_DEVICE std::int32_t weight_of(Index row) const {
    return scale.round_weight(weights.empty() ? 1 : weights(row));
  }

  /// Whether the value is present. An infinite one is noted, to be reported when the pass ends.
  HEDGEROW_HOST_DEVICE bool counts(Index row, Index feature, float value) const {
    if (is_infinite(value)) BackendT::atomic_min(first_infinite, (first_row + row) * columns + feature);
    return !is_missing(value);
  }
};

}  // namespace hedgerow::inline v1::detail
