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

struct KeyIfAbove {
  Targets targets;
  Index key;
  HEDGEROW_HOST_DEVICE Index operator()(Index row) const {
    const Index own = key_of(targets.labels(row, 0));
    return targets.weight(row) > 0 && own > key ? own : key_of(largest_float);
  }
};

struct HasOwnWeight {
  Targets targets;
  HEDGEROW_HOST_DEVICE bool operator()(Index row) const { return targets.weight(row) != 0 && targets.weight(row) != 1; }
};

/// Every call is collective, and blocks.
template <Backend B>
class LabelQuantiles {
 public:
  LabelQuantiles(const Team<B>& team, const Targets& targets)
      : team_(&team), targets_(targets), total_(total_weight(team, targets)) {
    const bool mine = find_first(team.context(), targets.rows(), HasOwnWeight{targets}).has_value();
    weighted_ = team.all_reduce(mine ? 1 : 0, Reduction::max) == 1;
  }

  /// XGBoost's two rules: with weights, the first label that reaches the share alpha of them; without, the point
  /// alpha (n + 1) along the sorted labels. Weights of 0 and 1 count as none, so that they equal dropping the rows.
  float operator()(Real alpha) const {
    if (weighted_) return label_of(first_to_reach(max(alpha * total_, 0x1p-1000)));
    const Real position = clamp(alpha * (total_ + 1), 1, total_);
    const Real whole = static_cast<double>(static_cast<Index>(position.to_double()));
    const Index key = first_to_reach(whole);
    if (position == whole || weight_up_to(key) > whole) return label_of(key);
    const Real below = label_of(key), above = label_of(next_after(key));
    return (below + (position - whole) * (above - below)).to_float();
  }

 private:
  static float label_of(Index key) { return value_of(static_cast<Key>(key)); }

  Real weight_up_to(Index key) const { return weighted_sum(*team_, targets_, LabelUpTo{targets_.labels, key}); }

  /// Bisects the keys: 32 passes over the labels, once for the whole model.
  Index first_to_reach(Real weight) const {
    Index low = key_of(-largest_float), high = key_of(largest_float);
    while (low < high) {
      const Index middle = (low + high) / 2;
      if (weight_up_to(middle) >= weight) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  Index next_after(Index key) const {
    const Index last = key_of(largest_float);
    const Index mine = team_->context().reduce(targets_.rows(), KeyIfAbove{targets_, key}, Lesser{}, last);
    return team_->all_reduce(mine, Reduction::min);
  }

  const Team<B>* team_;
  Targets targets_;
  Real total_;
  bool weighted_ = false;
};

}  // namespace hedgerow::inline v1::detail
