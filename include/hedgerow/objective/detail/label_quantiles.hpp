// Exact quantiles of the labels of all ranks, found without moving a row.
#pragma once

#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/data/targets.hpp>

namespace hedgerow::inline v1::detail {

struct LabelUpTo {
  MatrixView<const float> labels;
  Index key;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return key_of(labels(row, 0)) <= key ? 1 : 0; }
};

/// The least label of the first target that reaches the share `alpha` of the weight. It bisects the keys: 32 passes
/// over the labels, once for the whole model. Collective. Blocks.
template <Backend BackendT>
float label_quantile(const Team<BackendT>& team, const Targets& targets, Real alpha) {
  const Real wanted = max(alpha * total_weight(team, targets), 0x1p-1000);
  Index low = key_of(-largest_float), high = key_of(largest_float);
  while (low < high) {
    const Index middle = (low + high) / 2;
    if (weighted_sum(team, targets, LabelUpTo{targets.labels, middle}) >= wanted) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return value_of(static_cast<Key>(low));
}

}  // namespace hedgerow::inline v1::detail
