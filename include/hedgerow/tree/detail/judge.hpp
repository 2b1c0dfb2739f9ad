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

template <class S, class C>
class Judge {
  static constexpr int n = S::channels;

 public:
  HEDGEROW_HOST_DEVICE Judge(const C& criterion, const Regularisation& rules, const Scales<n>& scales,
                             const Node<n>& node, Index feature)
      : criterion_(criterion),
        scales_(scales),
        info_{rules, node.depth, node.path},
        whole_(node.totals),
        feature_(static_cast<std::int32_t>(feature)),
        parent_score_(criterion.score(scales.to_real(whole_), info_)),
        best_{{}, abs(parent_score_) * 0x1p-40} {}

  HEDGEROW_HOST_DEVICE void consider(const Totals<n>& left, SplitKind kind, int code, bool missing_left) {
    if (left[S::weight] <= 0 || left[S::weight] >= whole_[S::weight]) return;
    const Candidate<n> candidate{scales_.to_real(left), scales_.to_real(whole_ - left), parent_score_, feature_};
    const Real gain = criterion_.gain(candidate, info_);
    if (gain > best_.gain && criterion_.admits(candidate, gain, info_)) {
      best_ = {left, gain, {feature_, static_cast<std::uint16_t>(code), missing_left, kind}};
    }
  }

  HEDGEROW_HOST_DEVICE Split<n> best() const { return best_.rule.splits() ? best_ : Split<n>{}; }

 private:
  const C& criterion_;
  Scales<n> scales_;
  NodeInfo info_;
  Totals<n> whole_;
  std::int32_t feature_;
  Real parent_score_;
  Split<n> best_;
};

}  // namespace hedgerow::inline v1::detail
