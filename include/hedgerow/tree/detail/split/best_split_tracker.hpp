// Comparing one node's candidate splits on one feature.
#pragma once

#include <cstdint>

#include <hedgerow/tree/criterion.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// A total order, so the best of many does not depend on how they are grouped. Ties go to the lowest feature and then
/// the lowest code; within one search, to the candidate that was considered first.
template <int N>
HEDGEROW_HOST_DEVICE bool better(const Split<N>& a, const Split<N>& b) {
  if (!a.rule.splits() || !b.rule.splits()) return a.rule.splits();
  if (!(a.gain == b.gain)) return a.gain > b.gain;
  return a.rule.feature != b.rule.feature ? a.rule.feature < b.rule.feature : a.rule.code < b.rule.code;
}

template <class C, int N>
HEDGEROW_HOST_DEVICE Real bounded_value(const C& criterion, const Sums<N>& sums, const NodeInfo& node) {
  return clamp(criterion.leaf_value(sums, node), node.lowest, node.highest);
}

/// Whether the right child's value must be the higher (1) or the lower (-1). A split of the missing values from all
/// others says nothing about the feature's order.
HEDGEROW_HOST_DEVICE inline int direction_of(const SplitRule& rule, const int* directions) {
  return directions == nullptr || rule.code == 0 ? 0 : directions[rule.feature];
}

template <class S, class C>
class BestSplitTracker {
  static constexpr int n = S::channels;

 public:
  HEDGEROW_HOST_DEVICE BestSplitTracker(const C& criterion, const Regularisation& rules, const Scales<n>& scales,
                                        const Node<n>& node, Index feature, const SplitLimits& limits)
      : criterion_(criterion),
        scales_(scales),
        info_(node.info(rules)),
        directions_(limits.directions),
        whole_(node.totals),
        feature_(static_cast<std::int32_t>(feature)),
        source_(limits.sources == nullptr ? feature_ : limits.sources[feature]),
        parent_score_(criterion.score(scales.to_real(whole_), info_)),
        best_{{}, abs(parent_score_) * 0x1p-40} {}

  HEDGEROW_HOST_DEVICE void consider(const Totals<n>& left, SplitKind kind, int code, bool missing_left) {
    if (!divides(left)) return;
    const Candidate<n> candidate = candidate_of(left);
    offer(left, candidate, criterion_.gain(candidate, info_), rule(kind, code, missing_left));
  }

  /// The same, but the gain is a share of that of the sums that new rows are expected to have. Returns whether the
  /// split is now the best.
  HEDGEROW_HOST_DEVICE bool consider(const Totals<n>& left, const Totals<n>& expected, Real share, SplitRule rule) {
    return divides(left) &&
           offer(left, candidate_of(left), share * criterion_.gain(candidate_of(expected), info_), rule);
  }

  HEDGEROW_HOST_DEVICE SplitRule rule(SplitKind kind, int code, bool missing_left) const {
    return {feature_, static_cast<std::uint16_t>(code), missing_left, kind};
  }

  HEDGEROW_HOST_DEVICE const Totals<n>& whole() const { return whole_; }
  HEDGEROW_HOST_DEVICE Split<n> best() const { return best_.rule.splits() ? best_ : Split<n>{}; }

 private:
  HEDGEROW_HOST_DEVICE bool divides(const Totals<n>& left) const {
    return left[S::weight] > 0 && left[S::weight] < whole_[S::weight];
  }

  HEDGEROW_HOST_DEVICE Candidate<n> candidate_of(const Totals<n>& left) const {
    return {scales_.to_real(left), scales_.to_real(whole_ - left), parent_score_, source_};
  }

  HEDGEROW_HOST_DEVICE bool offer(const Totals<n>& left, const Candidate<n>& candidate, Real gain, SplitRule rule) {
    if (!(gain > best_.gain) || !criterion_.admits(candidate, gain, info_)) return false;
    if (!in_order(candidate, direction_of(rule, directions_))) return false;
    best_ = {left, gain, rule};
    return true;
  }

  HEDGEROW_HOST_DEVICE bool in_order(const Candidate<n>& candidate, int direction) const {
    if (direction == 0) return true;
    const Real left = bounded_value(criterion_, candidate.left, info_),
               right = bounded_value(criterion_, candidate.right, info_);
    return direction > 0 ? left <= right : left >= right;
  }

  const C& criterion_;
  Scales<n> scales_;
  NodeInfo info_;
  const int* directions_;
  Totals<n> whole_;
  std::int32_t feature_, source_;
  Real parent_score_;
  Split<n> best_;
};

}  // namespace hedgerow::inline v1::detail
