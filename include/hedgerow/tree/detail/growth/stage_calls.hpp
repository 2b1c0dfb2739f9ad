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

/// For each of a level's nodes, or 0 if it has no split.
template <class StatisticT, class Order, int ChannelCount>
HostArray<double> priorities_of(const Order& order, const HostArray<Node<ChannelCount>>& nodes,
                                const HostArray<Split<ChannelCount>>& splits, const Scales<ChannelCount>& scales) {
  HostArray<double> priorities(nodes.size());
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (!splits[at].rule.splits()) continue;
    const Real cover = scales.to_real(nodes[at].totals)[StatisticT::weight];
    const WaitingSplit split{nodes[at].depth, nodes[at].path, splits[at].rule.feature, splits[at].gain, cover};
    priorities[at] = order.priority(split).to_double();
    require(!is_nan(priorities[at]), "the growth order gave a split the priority NaN");
  }
  return priorities;
}

}  // namespace hedgerow::inline v1::detail
