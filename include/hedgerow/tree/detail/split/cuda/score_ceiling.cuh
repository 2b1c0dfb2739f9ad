// Upper bounds on NewtonGain's splits, in float. A GPU computes them for every threshold, and the gain in double only
// for the few whose bound comes near the best. Most cards are 32 or 64 times slower in double.
//
// A split's *score* is its gain plus its parent's score, which is often far the larger part. So each child's gradient
// is centred on the parent's mean m. With h for a child's Hessian plus lambda,
//
//     g^2 / h = (g - m h)^2 / h + 2 m g - m^2 h,
//
// and the last two terms add up to the same for every split. A *ceiling* bounds the sum of the first terms, in the
// units of the integer sums, where no float overflows.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/split_search.hpp>

namespace hedgerow::inline v1::detail {

/// A gradient and a Hessian, each within 2^-22 of its size.
struct RoughSums {
  float gradient, hessian;

  /// Converting 64 bits at once takes as long as an operation in double.
  __device__ static float of(std::int64_t sum) {
    const auto low = static_cast<std::int32_t>(sum);
    return fmaf(static_cast<float>(static_cast<std::int32_t>((sum - low) >> 32)), 0x1p32F, static_cast<float>(low));
  }

  template <int ChannelCount>
  __device__ static RoughSums of(const Totals<ChannelCount>& totals) {
    return {of(totals[0]), of(totals[1])};
  }
};

/// What the ceilings of a node's splits are computed with.
struct RoughRules {
  float alpha, lambda, least_hessian;  ///< Rounded toward higher ceilings.
  float mean;                          ///< Any value is right. It is 0 with an L1 penalty, which the identity lacks.

  template <int ChannelCount>
  __device__ static RoughRules of(const Regularisation& rules, const Scales<ChannelCount>& scales,
                                  const Totals<ChannelCount>& whole) {
    const auto in_units = [&](double value, int channel) {
      return value == 0 ? 0
                        : fminf(__double2float_rd((value * scales.channels[channel].scale()).to_double()), 0x1p100F);
    };
    RoughRules rough{in_units(rules.alpha, 0), in_units(rules.lambda, 1), in_units(rules.min_child_weight, 1), 0};
    const RoughSums sums = RoughSums::of(whole);
    // A mean that the children's sums are far from would add more to the ceilings than it takes away.
    if (rough.alpha == 0 && sums.hessian > rough.lambda)
      rough.mean = __fdividef(sums.gradient, sums.hessian + rough.lambda);
    return rough;
  }

  /// No higher than the ceiling of a split with this gain, nor than that of any split which may be taken.
  template <int ChannelCount>
  __device__ float bar_for(Real gain, Real parent_score, const Regularisation& rules,
                           const Scales<ChannelCount>& scales, const Totals<ChannelCount>& whole) const {
    const auto in_units = [&](Real score) {
      return score * scales.channels[0].scale() * scales.channels[1].unit() * scales.channels[0].scale();
    };
    const Real parent = in_units(parent_score), hessian = Real(static_cast<double>(whole[1])) + Real(2) * lambda;
    const Real common = mean * (2 * Real(static_cast<double>(whole[0])) - mean * hessian);
    const Real bar =
        in_units(max(gain, rules.gamma)) + parent - common - (abs(parent) + Real(mean) * mean * hessian) * 0x1p-40;
    return fmaxf(__double2float_rd(bar.to_double()) * (1 - 0x1p-20F), 0);
  }
};

/// One child of the splits along a run of cells, which it gains or loses one by one. Its sums are rounded at each step,
/// so it allows for the most that they can have strayed.
class RoughChild {
 public:
  /// `run` has at least the sums of the magnitudes of the `cells`.
  __device__ RoughChild(const RoughRules& rules, RoughSums start, RoughSums run, int cells) {
    const float error = static_cast<float>(cells + 16) * 0x1p-24F;
    const float hessian_error = error * (start.hessian + run.hessian + rules.lambda);
    gradient_ = start.gradient - rules.mean * (start.hessian + rules.lambda);
    dead_zone_ = rules.alpha - error * (fabsf(start.gradient) + run.gradient) - fabsf(rules.mean) * hessian_error;
    divisor_ = start.hessian + rules.lambda - hessian_error;
    least_divisor_ = fmaxf(rules.least_hessian, 1) * (1 - error) + rules.lambda - 3 * hessian_error;
  }

  /// These take a cell whose gradient is centred.
  __device__ void add(RoughSums cell) { gradient_ += cell.gradient, divisor_ += cell.hessian; }
  __device__ void subtract(RoughSums cell) { gradient_ -= cell.gradient, divisor_ -= cell.hessian; }

  __device__ bool may_be_heavy_enough() const { return divisor_ >= least_divisor_; }

  /// `other` plus at least its term. A child has a Hessian of at least one unit.
  __device__ float add_ceiling_to(float other) const {
    const float size = fmaxf(fabsf(gradient_) - dead_zone_, 0);
    float inverse = 0;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmaxf(divisor_, 1)));
    return fmaf(size, size * inverse, other);
  }

 private:
  float gradient_, dead_zone_, divisor_, least_divisor_;
};

inline constexpr float no_ceiling = -1;

/// Of the split into these children. It is `no_ceiling` if it cannot be taken.
__device__ inline float ceiling_of(const RoughChild& left, const RoughChild& right) {
  constexpr float slack = 0x1p-100F;  // outweighs what underflow can lose
  const float ceiling = left.add_ceiling_to(right.add_ceiling_to(slack));
  return left.may_be_heavy_enough() && right.may_be_heavy_enough() ? ceiling : no_ceiling;
}

}  // namespace hedgerow::inline v1::detail
