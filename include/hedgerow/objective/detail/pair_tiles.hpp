// The pairs of a group's top rows with all below them, in a CPU's vector instructions.
#pragma once

#include <cstdint>

#include <hedgerow/objective/detail/pairs.hpp>

namespace hedgerow::inline v1::detail {

/// Consecutive places of one group, field by field, and the pulls on them. They are filled up to whole vectors.
template <class Swap>
class LowerRows {
 public:
  static constexpr int most = 128, lanes = 8;

  HEDGEROW_HOST_DEVICE LowerRows(const Contender* contenders, const Swap* swaps, int count) : count_(count) {
    for (int at = 0; at < padded(); ++at) {
      const int from = min(at, count - 1);
      labels_[at] = contenders[from].label;
      scores_[at] = contenders[from].score;
      odds_[at] = contenders[from].odds;
      swaps_[at] = swaps[from];
      gradients_[at] = hessians_[at] = 0;
    }
  }

  /// Pairs an upper row with those from `first` on, and returns the pull on it.
  template <bool HasOdds>
  HEDGEROW_HOST_DEVICE Pull pair_with(const Contest contest, const Contender upper, const Swap swap, int first) {
    std::int64_t gradient = 0, hessian = 0, magnitude = 0;
    for (int at = first & -lanes, count = count_, end = padded(); at < end; ++at) {
      const bool is_pair = (at >= first) & (at < count) & (labels_[at] != upper.label);
      const Real change = pick(is_pair, Swap::change(swap, swaps_[at]), 0);
      Pull pull = contest.pull<HasOdds>(upper, Contender{labels_[at], scores_[at], odds_[at]}, change);
      pull[1] &= -static_cast<std::int64_t>(is_pair);
      gradient += pull[0];
      hessian += pull[1];
      magnitude += max(pull[0], -pull[0]);
      gradients_[at] -= pull[0];
      hessians_[at] += pull[1];
    }
    magnitude_ += magnitude;
    return {{gradient, hessian}};
  }

  HEDGEROW_HOST_DEVICE Pull pull_on(int at) const { return {{gradients_[at], hessians_[at]}}; }
  HEDGEROW_HOST_DEVICE std::int64_t magnitude() const { return magnitude_; }

 private:
  HEDGEROW_HOST_DEVICE int padded() const { return (count_ + lanes - 1) & -lanes; }

  int count_;
  float labels_[most], scores_[most];
  Real odds_[most];
  Swap swaps_[most];
  std::int64_t gradients_[most], hessians_[most], magnitude_ = 0;
};

/// Pairs a tile of consecutive places with the top rows of their groups. So a pair is computed once, a large group is
/// shared among threads, and there are atomics for each tile where there would be some for each pair.
template <class BackendT, class Swap>
struct PairWithTop {
  static constexpr Index tile = LowerRows<Swap>::most;
  static constexpr bool vectorises = true;

  PairSums<BackendT, Swap> sums;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index tile_end = min((item + 1) * tile, sums.ranked.targets.rows());
    for (Index begin = item * tile; begin < tile_end;) {
      const Contest contest(sums.ranked, sums.rules, begin);
      const Index end = min(tile_end, contest.group.end);
      if (contest.is_usable) pair(contest, begin, end);
      begin = end;
    }
  }

  HEDGEROW_HOST_DEVICE void pair(const Contest& contest, Index begin, Index end) const {
    LowerRows<Swap> lower(sums.contenders + begin, sums.swaps + begin, static_cast<int>(end - begin));
    for (Index place = contest.group.begin; place < min(contest.group.begin + sums.rules.count, end - 1); ++place) {
      const Contender& upper = sums.contenders[place];
      const auto first = static_cast<int>(max<Index>(place + 1 - begin, 0));
      sums.add(place, Contest::has_odds(upper)
                          ? lower.template pair_with<true>(contest, upper, sums.swaps[place], first)
                          : lower.template pair_with<false>(contest, upper, sums.swaps[place], first));
    }
    for (Index place = begin; place < end; ++place) sums.add(place, lower.pull_on(static_cast<int>(place - begin)));
    BackendT::atomic_add(sums.of_groups + contest.group.number, lower.magnitude());
  }
};

}  // namespace hedgerow::inline v1::detail
