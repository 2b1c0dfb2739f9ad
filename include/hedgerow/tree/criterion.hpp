// What makes a split good, and what a leaf predicts.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <hedgerow/core/random.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1 {

/// XGBoost's parameters of the same names. A criterion is given them, and decides what all but the last two mean.
struct Regularisation {
  double gamma = 0;
  double lambda = 1;
  double alpha = 0;
  double min_child_weight = 1;
  double max_delta_step = 0;
  Index max_cat_to_onehot = 4;
  int max_cat_threshold = 64;
};

/// The node that a criterion is asked about.
struct NodeInfo {
  Regularisation regularisation;
  int depth = 0;           ///< 0 at the root.
  std::uint64_t path = 1;  ///< 1 at the root; a left child has 2 * path and a right one 2 * path + 1, modulo 2^64.

  /// Monotone constraints keep the values of the node and of its children within these, whatever a criterion returns.
  Real lowest = -detail::infinity;
  Real highest = detail::infinity;

  Index round = 0;                 ///< The boosting round, from 0.
  RandomKey random = RandomKey();  ///< A function of the seed, the round, the tree and the node.

  /// Whether either bound is finite.
  HEDGEROW_HOST_DEVICE bool bounded() const { return is_finite(lowest) || is_finite(highest); }
};

/// A split that a criterion is asked about. `left` and `right` are the children's sums. Both have a positive weight.
template <int ChannelCount>
struct Candidate {
  Sums<ChannelCount> left;
  Sums<ChannelCount> right;
  Real parent_score;  ///< The criterion's `score` of the node.
  int feature = 0;
  float cut = 0;  ///< Present values below it go left. It is NaN for a split among categories.
  bool missing_left = false;
};

// clang-format off
/// Says how good a split is, and what a leaf predicts. It is copied to the device as bytes, so it must be trivially
/// copyable. It may point to backend memory that does not change during a tree.
///
///     // What a leaf with these sums adds to the margin, before the learning rate.
///     HEDGEROW_HOST_DEVICE Real leaf_value(const Sums<ChannelCount>& sums, const NodeInfo& node) const;
///     // How much better the rows fit with the best leaf value within the node's bounds than with zero.
///     HEDGEROW_HOST_DEVICE Real score(const Sums<ChannelCount>& sums, const NodeInfo& node) const;
///     // Ranks the candidates, in the units of score. The best is taken if its gain exceeds 2^-40 of the parent's
///     // score, since less could be rounding.
///     HEDGEROW_HOST_DEVICE Real gain(const Candidate<ChannelCount>& split, const NodeInfo& node) const;
///     // May veto a candidate. It is asked only about one that would be the best so far.
///     HEDGEROW_HOST_DEVICE bool admits(const Candidate<ChannelCount>& split, Real gain, const NodeInfo& node) const;
///
/// One member is optional.
///
///     // Orders categories, instead of leaf_value. Only runs of categories in that order are then tried.
///     HEDGEROW_HOST_DEVICE Real sort_key(const Sums<ChannelCount>& sums, const NodeInfo& node) const;
///
/// Among categories, the sums that a criterion is given are shrunk toward the node's mean, to what new rows are
/// expected to have. A criterion that derives from another and overrides `score` must override `gain` too, or it does
/// not compile: the base's `gain` would go on using the base's formula.
template <class CriterionT, int ChannelCount>
concept Criterion =
  std::is_trivially_copyable_v<CriterionT> &&
  requires(const CriterionT c) { { c.score(Sums<ChannelCount>{}, NodeInfo{}) } -> std::same_as<Real>; } &&
  requires(const CriterionT c) { { c.gain(Candidate<ChannelCount>{}, NodeInfo{}) } -> std::same_as<Real>; } &&
  requires(const CriterionT c, Real gain) { { c.admits(Candidate<ChannelCount>{}, gain, NodeInfo{}) } -> std::same_as<bool>; } &&
  requires(const CriterionT c) { { c.leaf_value(Sums<ChannelCount>{}, NodeInfo{}) } -> std::same_as<Real>; };
// clang-format on

/// The second-order criterion of XGBoost, on the first two channels. A leaf with sums G and H takes the value w that
/// minimises G w + (H + lambda) w^2 / 2 + alpha |w|, within max_delta_step, and scores twice the decrease.
struct NewtonGain {
  /// The leaf's value w.
  template <int ChannelCount>
  HEDGEROW_HOST_DEVICE Real leaf_value(const Sums<ChannelCount>& sums, const NodeInfo& node) const {
    const Regularisation& rules = node.regularisation;
    if (sums[1] <= 0) return 0;
    const Real size = soft_threshold(sums, rules) / (sums[1] + rules.lambda);
    const Real allowed = rules.max_delta_step > 0 ? min(size, rules.max_delta_step) : size;
    return sums[0] > 0 ? 0 - allowed : allowed;
  }

  /// Twice the decrease of the loss.
  template <int ChannelCount>
  HEDGEROW_HOST_DEVICE Real score(const Sums<ChannelCount>& sums, const NodeInfo& node) const {
    const Real value = clamp(leaf_value(sums, node), node.lowest, node.highest), size = abs(value);
    const Real along = (value < 0 ? sums[0] : -sums[0]) - node.regularisation.alpha;  // a bound can make it negative
    return size * (2 * along - (sums[1] + node.regularisation.lambda) * size);
  }

  /// The children's scores less the parent's.
  template <int ChannelCount>
  HEDGEROW_HOST_DEVICE Real gain(const Candidate<ChannelCount>& candidate, const NodeInfo& node) const {
    const Regularisation& rules = node.regularisation;
    if (rules.max_delta_step > 0 || node.bounded()) {
      return score(candidate.left, node) + score(candidate.right, node) - candidate.parent_score;
    }
    // The same sum over one denominator, since division is the slowest step of the search.
    const Real left = soft_threshold(candidate.left, rules), left_hessian = candidate.left[1] + rules.lambda;
    const Real right = soft_threshold(candidate.right, rules), right_hessian = candidate.right[1] + rules.lambda;
    return (left * left * right_hessian + right * right * left_hessian) / (left_hessian * right_hessian) -
           candidate.parent_score;
  }

  /// Applies gamma and min_child_weight.
  template <int ChannelCount>
  HEDGEROW_HOST_DEVICE bool admits(const Candidate<ChannelCount>& candidate, Real gain, const NodeInfo& node) const {
    const Regularisation& rules = node.regularisation;
    return gain >= rules.gamma && min(candidate.left[1], candidate.right[1]) >= rules.min_child_weight;
  }

 private:
  /// The gradient's magnitude less the L1 penalty, and at least zero.
  template <int ChannelCount>
  HEDGEROW_HOST_DEVICE static Real soft_threshold(const Sums<ChannelCount>& sums, const Regularisation& rules) {
    return max(abs(sums[0]) - rules.alpha, 0);
  }
};

/// A division that has not been done.
struct Quotient {
  double numerator;  ///< At least zero.
  double denominator;
};

/// A CPU passes over most candidates with vector instructions. It computes a criterion's own `gain` for that, which
/// vectorises if it has no branch on the sums. Specialise this to give it a cheaper bound instead. It is not a method,
/// since a criterion that derives from another would inherit a bound that no longer holds. `of` returns a numerator and
/// a denominator, both at least zero, whose quotient is at least the candidate's gain plus its parent's score, give or
/// take rounding. It should have no branches. It never changes a result.
template <class CriterionT>
struct GainCeiling {};

/// The gain without max_delta_step or bounds, which can only lower it.
template <>
struct GainCeiling<NewtonGain> {
  template <int ChannelCount>
  static Quotient of(const NewtonGain&, const Channels<double, ChannelCount>& left,
                     const Channels<double, ChannelCount>& right, const NodeInfo& node) {
    const auto positive = [](double x) { return detail::pick(x < 0, 0, x).to_double(); };
    const auto soft_threshold = [&](double gradient) {
      return positive(__builtin_fabs(gradient) - node.regularisation.alpha);
    };
    const double left_hessian = positive(left[1] + node.regularisation.lambda),
                 right_hessian = positive(right[1] + node.regularisation.lambda);
    return {soft_threshold(left[0]) * soft_threshold(left[0]) * right_hessian +
                soft_threshold(right[0]) * soft_threshold(right[0]) * left_hessian,
            left_hessian * right_hessian};
  }
};

}  // namespace hedgerow::inline v1
