// How much of a node's noise earlier trees have fitted, where they split on a categorical feature.
//
// Trees that learn a category's effect also learn its rows' noise. Their gradients then differ between categories by
// less than chance would have it, long before the effects are learnt. A search that expected all the noise would stop
// there, and the more so the more reliable the categories' means are.
#pragma once

#include <cstdint>

#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1::detail {

/// Of a categorical feature, over all the training rows.
struct Reliability {
  Real share = 0;       // of a category's mean label that is its own effect, on average
  Real categories = 0;  // that have rows
};

struct FittedNoise {
  const Reliability* features = nullptr;  // null if nothing is known
  std::int64_t tree_weight = 0;

  /// The share of the noise that is left in the means of a node's `count` categories, whose total weight is `weight`.
  /// A node that holds only a part of each category's rows has had only that part fitted.
  HEDGEROW_HOST_DEVICE Real left_in(Index feature, Index count, std::int64_t weight) const {
    if (features == nullptr) return 1;
    constexpr double most = 0.9;
    const Reliability of = features[feature];
    const Real part = Real(static_cast<double>(weight)) * of.categories /
                      (Real(static_cast<double>(tree_weight)) * static_cast<double>(count));
    return 1 - most * of.share * min(part, 1);
  }
};

}  // namespace hedgerow::inline v1::detail
