// What the objectives share: checks of the targets' shape, bounded gradients and the parts of an intercept.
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

/// Of the first target. Collective, as is the next. Blocks.
template <Backend B>
Real mean_label(const Team<B>& team, const Targets& targets) {
  return weighted_sum(team, targets, LabelOf{targets.labels}) / total_weight(team, targets);
}

struct DerivativeOf {
  const GradientPair* pairs;
  bool second;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return second ? pairs[row].hessian : pairs[row].gradient; }
};

/// Where one step leads from the same margin in every row, for an objective with one output.
template <class O, Backend B>
Real newton_step(const O& objective, const Team<B>& team, const Targets& targets, float from) {
  Buffer<float, B> margin(team.context(), 1);
  team.context().fill(margin.span(), from);
  Buffer<GradientPair, B> pairs(team.context(), targets.rows());
  const MatrixView<const float> same_for_all{margin.data(), targets.rows(), 1, 0, 0, B::memory};
  objective.gradients(team, {targets, same_for_all}, row_major(pairs.data(), targets.rows(), 1, B::memory));
  const Real gradient = weighted_sum(team, targets, DerivativeOf{pairs.data(), false});
  const Real hessian = weighted_sum(team, targets, DerivativeOf{pairs.data(), true});
  return hessian > 0 ? from - gradient / hessian : from;
}

}  // namespace hedgerow::inline v1::detail
