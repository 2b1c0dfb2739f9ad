// Shrinking each category's sums toward its node's mean, by as much as chance explains their spread.
//
// Among many categories, some have extreme means by chance alone, and a split that gathers those has a large gain that
// no new row will share. So a category's mean is taken to be the node's, plus an effect of its own, plus noise. The
// variance of the effects is estimated from the spread that noise leaves unexplained, as in a random-effects analysis
// of variance. The best estimate of a category's mean is then that of its rows and `prior_weight` of average ones.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/split/noise.hpp>

namespace hedgerow::inline v1::detail {

/// To the nearest integer, or nearly. Sums of these do not depend on their order.
HEDGEROW_HOST_DEVICE inline std::int64_t whole_units(Real x) {
  return static_cast<std::int64_t>((x + pick(x < 0, -0.5, 0.5)).to_double());
}

/// How much spread is put down to chance: so much for each degree of freedom, and so many standard errors more.
struct ChanceMargin {
  double per_freedom = 1, standard_errors = 0;

  /// The noise is the whole tree's, and a node may have more. docs/categories.md says how these were chosen.
  HEDGEROW_HOST_DEVICE static ChanceMargin of_node() { return {1.25, 3}; }
  static ChanceMargin of_labels() { return {1, 3}; }
};

template <class StatisticT>
class Shrinkage {
  static constexpr int channels = StatisticT::channels, gradient = gradient_channel<StatisticT>;

 public:
  /// Summed over the categories: their chi-squared statistic, and how much each unit of the effects' variance adds to
  /// the squares in that.
  using Spread = Totals<2>;

  /// `total` is of the `count` categories that the node has. Until `fit`, nothing is shrunk.
  HEDGEROW_HOST_DEVICE Shrinkage(const Scales<channels>& scales, Real noise, const Totals<channels>& total, Index count)
      : count_(static_cast<double>(count)), per_weight_(1 / real(total[StatisticT::weight])) {
    const Real unit = scales.channels[gradient].unit();
    noise_ = noise / unit * scales.channels[StatisticT::weight].unit() / unit;
    per_noise_ = noise_ > 0 ? 1 / noise_ : 0;
    for (int c = 0; c < channels; ++c) mean_[c] = real(total[c]) * per_weight_;
  }

  HEDGEROW_HOST_DEVICE Spread spread_of(const Totals<channels>& cell) const {
    const Real weight = real(cell[StatisticT::weight]);
    return {{static_cast<std::int64_t>((min(chi_squared(cell), 0x1p30) * chi_scale).to_double()),
             static_cast<std::int64_t>((weight * (1 - weight * per_weight_)).to_double())}};
  }

  /// Whether the categories differ by more than chance. If not, they are shrunk as if they barely did.
  HEDGEROW_HOST_DEVICE bool fit(const Spread& spread, ChanceMargin margin = ChanceMargin::of_node()) {
    if (!(noise_ > 0)) return true;
    const Real freedom = count_ - 1;
    const Real by_chance = margin.per_freedom * freedom + margin.standard_errors * sqrt(2 * freedom);
    const Real excess = real(spread[0]) / chi_scale - by_chance;
    prior_weight_ = real(spread[1]) / max(excess, 1);
    return excess > 1;
  }

  /// The share of a category's difference from the node that is expected to last.
  HEDGEROW_HOST_DEVICE Real trust(const Totals<channels>& cell) const {
    return real(cell[StatisticT::weight]) / (real(cell[StatisticT::weight]) + prior_weight_);
  }

  /// How far the category's mean gradient is expected to lie from the node's.
  HEDGEROW_HOST_DEVICE Real effect(const Totals<channels>& cell) const {
    const Real weight = real(cell[StatisticT::weight]);
    return weight > 0 ? (real(cell[gradient]) - weight * mean_[gradient]) / (weight + prior_weight_) : 0;
  }

  /// A category's rows with the prior's, in the units of a total.
  HEDGEROW_HOST_DEVICE Sums<channels> with_prior(const Totals<channels>& cell) const {
    Sums<channels> sums;
    for (int c = 0; c < channels; ++c) sums[c] = real(cell[c]) + prior_weight_ * mean_[c];
    return sums;
  }

  /// The sums that new rows of the category, of the same weight, are expected to have.
  HEDGEROW_HOST_DEVICE Totals<channels> shrunk(Totals<channels> cell) const {
    const Real weight = real(cell[StatisticT::weight]), doubt = prior_weight_ / (weight + prior_weight_);
    for (int c = 0; c < channels; ++c) {
      if (c != StatisticT::weight) cell[c] -= whole_units(doubt * (real(cell[c]) - weight * mean_[c]));
    }
    return cell;
  }

  /// Light categories shrink more than heavy ones, so the shrunk sums exceed the node's by a `surplus`. Each run gives
  /// up its share of that, which would otherwise all be credited to the few rows beyond a long run.
  HEDGEROW_HOST_DEVICE Totals<channels> without_surplus(Totals<channels> run, const Totals<channels>& surplus) const {
    const Real share = real(run[StatisticT::weight]) * per_weight_;
    for (int c = 0; c < channels; ++c) run[c] -= whole_units(share * real(surplus[c]));
    return run;
  }

  /// The share of its gain that the best single category keeps. The largest of k chi-squared values grows with log k.
  HEDGEROW_HOST_DEVICE Real credit(const Totals<channels>& cell) const {
    const Real found = chi_squared(cell), by_choice = log(count_) * (1 - real(cell[StatisticT::weight]) * per_weight_);
    if (!(noise_ > 0) || !(by_choice > 0)) return 1;
    return max(found / (found + by_choice), least_credit);
  }

 private:
  // One outlier can make the noise so large that every other node's gains look like chance.
  static constexpr double least_credit = 0.5;
  static constexpr double chi_scale = 0x1p16;

  HEDGEROW_HOST_DEVICE static Real real(std::int64_t sum) { return static_cast<double>(sum); }

  HEDGEROW_HOST_DEVICE Real chi_squared(const Totals<channels>& cell) const {
    const Real weight = real(cell[StatisticT::weight]), deviation = real(cell[gradient]) - weight * mean_[gradient];
    return deviation * deviation * per_noise_ / weight;
  }

  // All are in the units of a total.
  Real count_, per_weight_, noise_, per_noise_, prior_weight_ = 0;
  Sums<channels> mean_;
};

}  // namespace hedgerow::inline v1::detail
