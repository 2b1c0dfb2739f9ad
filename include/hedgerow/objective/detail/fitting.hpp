// What the objectives share: checks of the targets' shape, bounded gradients and the mean label.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <hedgerow/metric/detail/ranges.hpp>
#include <hedgerow/metric/detail/row_loss.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1::detail {

inline void require_one_target(std::string_view objective, Index targets) {
  require(targets == 1, "there are ", targets, " columns of labels, but ", objective,
          " takes one: train a model for each");
}

inline void refuse_upper_labels(std::string_view objective, const Targets& targets) {
  require(targets.upper_labels.empty(), "upper_labels have no effect with ", objective,
          ": leave them out, or use objective=survival:aft");
}

inline NamedValues named_value(std::string name, std::string text) {
  NamedValues values;
  values.emplace(std::move(name), std::move(text));
  return values;
}

/// Finite however wild the margin was, and with a Hessian above zero.
HEDGEROW_HOST_DEVICE inline GradientPair bounded_pair(Real gradient, Real hessian) {
  return {clamp(gradient, -largest_float, largest_float).to_float(),
          clamp(hessian, least_float, largest_float).to_float()};
}

inline Targets only_target(Targets targets, Index target) {
  targets.labels = column_of(targets.labels, target);
  return targets;
}

struct LabelOf {
  MatrixView<const float> labels;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return labels(row, 0); }
};

/// Of the first target. Collective. Blocks.
template <Backend BackendT>
Real mean_label(const Team<BackendT>& team, const Targets& targets) {
  return weighted_sum(team, targets, LabelOf{targets.labels}) / total_weight(team, targets);
}

}  // namespace hedgerow::inline v1::detail
