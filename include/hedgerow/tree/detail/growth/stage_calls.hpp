// Calling the stages through their optional members, where they have them.
#pragma once

#include <hedgerow/tree/detail/growth/tree_nodes.hpp>
#include <hedgerow/tree/split_evaluator.hpp>
#include <hedgerow/tree/stages/growth_order.hpp>
#include <hedgerow/tree/stages/leaves.hpp>

namespace hedgerow::inline v1::detail {

template <class Evaluator>
concept InheritsDerivation = requires {
  { declaring_class(&Evaluator::derive_and_evaluate) } -> PointsToOtherThan<Evaluator>;
};
template <class Evaluator>
concept InheritsWholeLevels = requires {
  { declaring_class(&Evaluator::evaluate_level) } -> PointsToOtherThan<Evaluator>;
};

template <class Evaluator>
concept InheritsFusion = requires {
  { declaring_class(&Evaluator::build_and_evaluate) } -> PointsToOtherThan<Evaluator>;
};

template <class Evaluator>
concept BuildsItsHistograms = declares_build_and_evaluate<Evaluator> && !InheritsFusion<Evaluator>;
template <class Evaluator>
concept DerivesHistograms = declares_derive_and_evaluate<Evaluator> && !InheritsDerivation<Evaluator>;
template <class Evaluator>
concept SeesWholeLevels = declares_evaluate_level<Evaluator> && !InheritsWholeLevels<Evaluator>;

template <class Estimator>
bool changes_leaves([[maybe_unused]] const Estimator& estimator) {
  if constexpr (declares_changes_leaves<Estimator>) {
    return estimator.changes_leaves();
  } else {
    return true;
  }
}

template <class Order>
double priority_of(const Order& order, const RankedNode& node) {
  const double priority =
      order.priority(WaitingSplit{node.depth, node.path, node.feature, node.gain, node.cover}).to_double();
  require(!is_nan(priority), "the growth order gave a split the priority NaN");
  return priority;
}

}  // namespace hedgerow::inline v1::detail
