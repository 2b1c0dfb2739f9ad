// A filter in float on the splits of one node by NewtonGain.
//
// A split's *ceiling* is the sum of its children's scores without max_delta_step or bounds, in the units of the integer
// sums. Those are exact until they become floats, so nothing cancels. A ceiling that overflows passes.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include <hedgerow/tree/split_search.hpp>

namespace hedgerow::inline v1::detail {

/// Whether gains may be bounded in float. A criterion that derives from NewtonGain may have other gains, and a bound
/// needs a Hessian that is never negative.
template <class StatisticT, class CriterionT>
concept HasFloatCeiling = std::same_as<CriterionT, NewtonGain> && StatisticT::weight == 1;

class FloatCeiling {
 public:
  struct Fraction {
    float numerator, denominator;
  };

  template <class StatisticT>
  HEDGEROW_HOST_DEVICE FloatCeiling(const SplitSearch<StatisticT, NewtonGain>& search, Index node) {
    const Regularisation& rules = search.regularisation;
    const Scales<2>& scales = search.scales_of(node);
    gradient_scale_ = scales.channels[0].scale();
    hessian_unit_ = scales.channels[1].unit();
    alpha_ = rounded_down(rules.alpha * gradient_scale_);
    lambda_ = rounded_down(rules.lambda * scales.channels[1].scale());
    const Real least = clamp(rules.min_child_weight * scales.channels[1].scale(), 1, 1 << 30);
    least_weight_ = static_cast<std::int32_t>(least.to_double());
    parent_score_ = search.criterion.score(scales.to_real(search.nodes[node].totals), search.info(node));
    raise_to(rules.gamma);
  }

  /// A split whose ceiling is below this is not the node's best.
  HEDGEROW_HOST_DEVICE float bar() const { return bar_; }
  HEDGEROW_HOST_DEVICE std::int32_t least_weight() const { return least_weight_; }  ///< Of a child.

  /// Takes note of a split that has been admitted.
  HEDGEROW_HOST_DEVICE void raise_to(Real gain) {
    const Real score = gain + parent_score_ - abs(parent_score_) * 0x1p-40;
    const Real bar = score * gradient_scale_ * hessian_unit_ * gradient_scale_;
    if (is_finite(bar) && rounded_down(bar) > bar_) bar_ = rounded_down(bar);
  }

  /// From the children's gradients and Hessians. It has no branch on them.
  template <class Integer>
  HEDGEROW_HOST_DEVICE Fraction of(Integer left_sum, Integer left_weight, Integer right_sum,
                                   Integer right_weight) const {
    const float left = soft_threshold(static_cast<float>(left_sum)),
                right = soft_threshold(static_cast<float>(right_sum));
    const float left_hessian = static_cast<float>(left_weight) + lambda_,
                right_hessian = static_cast<float>(right_weight) + lambda_;
    return {left * left * right_hessian + right * right * left_hessian, left_hessian * right_hessian};
  }

  /// Whether any split may pass whose left child's sums are from `low` to `high`.
  HEDGEROW_HOST_DEVICE bool passes(const Totals<2>& low, const Totals<2>& high, const Totals<2>& whole) const {
    const std::int64_t least = least_weight_;
    const Fraction ceiling = of(max(high[0], -low[0]), max(low[1], least), max(whole[0] - low[0], high[0] - whole[0]),
                                max(whole[1] - high[1], least));
    return ceiling.numerator >= bar_ * ceiling.denominator && min(high[1], whole[1] - low[1]) >= least;
  }

 private:
  /// Lowers the value by more than all the rounding in a ceiling, and caps it so that the product of two is finite.
  HEDGEROW_HOST_DEVICE static float rounded_down(Real value) {
    return clamp(value * (1 - 0x1p-19), 0, 0x1p62).to_float();
  }

  /// The sum with its magnitude less `alpha_`, or zero. The result is squared, so its sign does not matter.
  HEDGEROW_HOST_DEVICE float soft_threshold(float sum) const {
    if (alpha_ == 0) return sum;
    const float size = std::bit_cast<float>(std::bit_cast<std::int32_t>(sum) & INT32_MAX) - alpha_;
    return std::bit_cast<float>(max(std::bit_cast<std::int32_t>(size), 0));
  }

  Real parent_score_, gradient_scale_, hessian_unit_;
  std::int32_t least_weight_;
  float alpha_, lambda_, bar_ = 0;
};

/// In place of a FloatCeiling, for a criterion that has none.
struct NoCeiling {
  template <class Search>
  HEDGEROW_HOST_DEVICE NoCeiling(const Search&, Index) {}

  HEDGEROW_HOST_DEVICE void raise_to(Real) {}

  template <class Sums>
  HEDGEROW_HOST_DEVICE bool passes(const Sums&, const Sums&, const Sums&) const {
    return true;
  }
};

template <class StatisticT, class CriterionT>
using CeilingFor =
    std::conditional_t<HasFloatCeiling<StatisticT, CriterionT> && StatisticT::channels == 2, FloatCeiling, NoCeiling>;

}  // namespace hedgerow::inline v1::detail
