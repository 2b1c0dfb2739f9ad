// The search of a narrow node by NewtonGain, with a filter in float. That has twice the lanes, and half the steps.
//
// A split's *ceiling* is the sum of its children's scores without max_delta_step or bounds, in the units of the integer
// sums. Those are exact and below 2^31, so nothing overflows or cancels.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include <hedgerow/tree/detail/fused/cpu/packed_sums.hpp>
#include <hedgerow/tree/split_search.hpp>

namespace hedgerow::inline v1::detail {

/// The features of one node, in turn. A feature's split is left out if the node has a better one.
template <class StatisticT>
class FloatScan {
 public:
  FloatScan(const SplitSearch<StatisticT, NewtonGain>& search, Index node, Vectors vectors)
      : search_(search), node_(node), vectors_(vectors), whole_(PackedSums::pack(search.nodes[node].totals)) {
    const Regularisation& rules = search.regularisation;
    const Scales<2>& scales = search.scales_of(node);
    alpha_ = rounded_down(rules.alpha * scales.channels[0].scale());
    lambda_ = rounded_down(rules.lambda * scales.channels[1].scale());
    const Real least = clamp(rules.min_child_weight * scales.channels[1].scale(), 1, 1 << 30);
    least_weight_ = static_cast<std::int32_t>(least.to_double());
    parent_score_ = search.criterion.score(scales.to_real(search.nodes[node].totals), search.info(node));
    raise_to(rules.gamma);
  }

  /// It is to be called in a loop that is vectorised.
  Split<2> operator()(Index feature, PackedSums sums) {
    const int count = PackedSums::padded(search_.layout.features[feature].codes);
    std::int32_t passed = 0;
    for_each_split(sums, count, [&, bar = bar_](int, bool divides, float numerator, float denominator) {
      passed |= static_cast<std::int32_t>(divides & (numerator >= bar * denominator));
    });
    return passed != 0 ? try_those_that_pass(feature, sums, count) : Split<2>{};
  }

 private:
  /// By more than all the rounding in a ceiling, and so far that the product of two is finite.
  static float rounded_down(Real value) { return clamp(value * (1 - 0x1p-19), 0, 0x1p62).to_float(); }

  void raise_to(Real gain) {
    const Scales<2>& scales = search_.scales_of(node_);
    const Real score = gain + parent_score_ - abs(parent_score_) * 0x1p-40;
    const Real bar = score * scales.channels[0].scale() * scales.channels[1].unit() * scales.channels[0].scale();
    if (is_finite(bar) && rounded_down(bar) > bar_) bar_ = rounded_down(bar);
  }

  /// Calls `visit` without a branch, for the threshold after each code and each side of the missing values.
  template <class Visit>
  void for_each_split(PackedSums sums, int count, Visit visit) const {
    const std::int32_t gradient = PackedSums::gradient_in(whole_), hessian = PackedSums::hessian_in(whole_);
    const std::int32_t least = least_weight_;
    const std::uint64_t missing = whole_ - sums.words[count - 1];
    if (hessian - least < least || missing == whole_) return;
    const float alpha = alpha_, lambda = lambda_;
    const auto soft_threshold = [alpha](std::int32_t sum) {
      const auto value = static_cast<float>(sum), size = __builtin_fabsf(value) - alpha;
      return alpha == 0 ? value : std::bit_cast<float>(max(std::bit_cast<std::int32_t>(size), 0));
    };
    for (std::uint64_t added = 0;; added = missing) {
      for (int at = 0; at < (count & -PackedSums::lanes); ++at) {
        const std::uint64_t word = sums.words[at] + added;
        const std::int32_t left_sum = PackedSums::gradient_in(word), weight = PackedSums::hessian_in(word);
        const float left = soft_threshold(left_sum), right = soft_threshold(gradient - left_sum);
        const float left_hessian = static_cast<float>(weight) + lambda,
                    right_hessian = static_cast<float>(hessian - weight) + lambda;
        visit(at, min(weight, hessian - weight) >= least, left * left * right_hessian + right * right * left_hessian,
              left_hessian * right_hessian);
      }
      if (added == missing) return;
    }
  }

  /// The most promising split is tried first, which raises the bar for the others. A ceiling's bits are ordered as it
  /// is.
  [[gnu::noinline]] Split<2> try_those_that_pass(Index feature, PackedSums sums, int count) {
    constexpr std::int32_t code_bits = 255;
    alignas(64) std::int32_t ceilings[code_bits + 1];
    const std::int32_t highest = vectorised(vectors_, [&] {
      std::int32_t most = 0;
      for (int at = 0; at < (count & -PackedSums::lanes); ++at) ceilings[at] = -1;
      for_each_split(sums, count, [&](int at, bool divides, float numerator, float denominator) {
        const auto ceiling =
            std::bit_cast<std::int32_t>(numerator / denominator) | -static_cast<std::int32_t>(!divides);
        ceilings[at] = max(ceilings[at], ceiling);
        most = max(most, (ceiling | code_bits) - at);
      });
      return most;
    });

    const Totals<2> present = PackedSums::unpack(sums.words[count - 1]);
    const auto try_at = [&](BestSplitTracker<StatisticT, NewtonGain>& by, int code) {
      // After an empty cell, a threshold would divide the rows as the one before does.
      if (code > 0 && sums.words[code] == sums.words[code - 1]) return;
      by.consider_threshold(code, PackedSums::unpack(sums.words[code]), present);
      raise_to(by.best().gain);
    };
    BestSplitTracker<StatisticT, NewtonGain> in_order = search_.tracker(node_, feature), trial = in_order;
    try_at(trial, ~highest & code_bits);
    const auto [first, last] = vectorised(vectors_, [&, bar = std::bit_cast<std::int32_t>(bar_)] {
      std::int32_t low = code_bits, high = 0;
      for (int at = 0; at < (count & -PackedSums::lanes); ++at) {
        const std::int32_t fails = -static_cast<std::int32_t>(ceilings[at] < bar);
        low = min(low, (at | fails) & code_bits);
        high = max(high, at | fails);
      }
      return std::pair{low, high};
    });
    for (int code = first; code <= last; ++code) {
      if (ceilings[code] >= std::bit_cast<std::int32_t>(bar_)) try_at(in_order, code);
    }
    return in_order.best();
  }

  const SplitSearch<StatisticT, NewtonGain>& search_;
  Index node_;
  Vectors vectors_;
  std::uint64_t whole_;
  Real parent_score_;
  std::int32_t least_weight_;  // of a child
  float alpha_, lambda_, bar_ = 0;
};

}  // namespace hedgerow::inline v1::detail
