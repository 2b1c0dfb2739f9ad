// Which splits a tree keeps when `max_leaves` allows too few.
#pragma once

#include <concepts>
#include <cstdint>

#include <hedgerow/tree/stages/setup.hpp>

namespace hedgerow::inline v1 {

/// A leaf's best split, which the tree may take.
struct WaitingSplit {
  int depth = 0;           ///< Of the leaf, from 0 at the root.
  std::uint64_t path = 1;  ///< As in NodeInfo.
  int feature = 0;         ///< The feature that it splits on.
  Real gain = 0;
  Real cover = 0;  ///< The sum of the leaf's Hessians.
};

/// Chooses which splits a tree keeps under `max_leaves`. The tree takes the waiting split of the highest priority,
/// until it has that many leaves. Ties go to the shallowest leaf, and then to the leftmost. Without `max_leaves` every
/// split is taken, and the order is not asked.
///
///     // Runs on the host. It depends on nothing but its argument, and is never NaN.
///     Real priority(const WaitingSplit& split) const;
template <class Order>
concept OrdersGrowth = requires(const Order order) {
  { order.priority(WaitingSplit{}) } -> std::same_as<Real>;
};

/// Level by level, from left to right.
struct DepthWise {
  Real priority(const WaitingSplit&) const { return 0; }
};

/// The split with the most gain first.
struct ByGain {
  Real priority(const WaitingSplit& split) const { return split.gain; }
};

/// The one of those that `grow_policy` names.
struct OrderByParameters {
  bool by_gain = false;

  template <class Setup>
  OrderByParameters make(const Setup& setup) const {
    return OrderByParameters{setup.parameters.grow_policy == GrowPolicy::lossguide};
  }

  Real priority(const WaitingSplit& split) const {
    return by_gain ? ByGain{}.priority(split) : DepthWise{}.priority(split);
  }
};

}  // namespace hedgerow::inline v1
