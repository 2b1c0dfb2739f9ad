// Unbiased LambdaMART, of Hu, Wang, Peng and Li. Users click more on what they are shown first, so each pair is divided
// by two propensities: that of its better row's position, and that of its worse row's.
//
// A row's position is its place in its group as given. The propensities are solved for in each round from the margins,
// so no state passes between rounds.
#pragma once

#include <cstdint>

#include <hedgerow/objective/detail/pairs.hpp>

namespace hedgerow::inline v1::detail {

/// Later positions take the last one's propensities.
inline constexpr Index biased_positions = 32;

/// Integer sums over the groups, each by its weight.
struct PositionTotals {
  static constexpr Index cells = (biased_positions + 1) * biased_positions;
  static constexpr double most_loss = 128;  // of a pair

  std::int64_t* sums;

  /// The loss of the pairs at two positions, and the groups that are long enough to have a position.
  HEDGEROW_HOST_DEVICE std::int64_t& loss(Index better, Index worse) const {
    return sums[better * biased_positions + worse];
  }
  HEDGEROW_HOST_DEVICE std::int64_t& groups(Index position) const { return loss(biased_positions, position); }
};

template <class BackendT, class Swap>
struct AddPairLosses {
  PairSums<BackendT, Swap> pairs;
  const Index* place_of_row;
  Real scale;
  PositionTotals totals;

  /// An item is a position of a group.
  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Targets& targets = pairs.ranked.targets;
    const RowGroup group = RowGroup::numbered(targets.group_starts, item / biased_positions);
    const Index position = item % biased_positions, shown = min(group.size(), Index{biased_positions});
    if (position >= shown) return;
    const Index better = place_of_row[group.begin + position];
    const Contest contest(pairs.ranked, pairs.rules, better);
    if (!contest.is_usable) return;
    const Real weight = scale * targets.weight(better);
    if (position == shown - 1) BackendT::atomic_add(&totals.groups(position), whole_part(weight));
    for (Index other = 0; other < shown; ++other) {
      const Index worse = place_of_row[group.begin + other];
      if (pairs.contenders[worse].label >= pairs.contenders[better].label) continue;
      if (!pairs.rules.sampled && min(better, worse) - group.begin >= pairs.rules.count) continue;
      BackendT::atomic_add(&totals.loss(position, other), whole_part(weight * loss_of(contest, better, worse)));
    }
  }

  /// It is the loss of the opposite order, as in XGBoost. So a position that the model favours gets a higher propensity
  /// and less weight. With the paper's loss it would get more, and the bias would feed itself.
  HEDGEROW_HOST_DEVICE Real loss_of(const Contest& contest, Index better, Index worse) const {
    const Real lead = Real(pairs.contenders[better].score) - pairs.contenders[worse].score;
    const Real change = Swap::change(pairs.swaps[min(better, worse)], pairs.swaps[max(better, worse)]);
    const Real stake = contest.by_score_gap ? change / (abs(lead) + Contest::least_gap) : change;
    return min(stake * softplus(lead), Real(PositionTotals::most_loss));
  }
};

/// The propensities of one end of a pair, as ratios to the first position's.
class Propensities {
 public:
  HEDGEROW_HOST_DEVICE Propensities() {
    for (Real& ratio : ratios_) ratio = 1;
  }

  /// From the mean loss at each position. One that has none takes the propensity of the one before.
  Propensities(const Real* losses, Real power) : Propensities() {
    for (Index at = 1; at < biased_positions && losses[0] > 0; ++at) {
      ratios_[at] = losses[at] > 0 ? clamp(exp(log(losses[at] / losses[0]) * power), 0x1p-10, 0x1p10) : ratios_[at - 1];
      least_ = min(least_, ratios_[at]);
    }
  }

  HEDGEROW_HOST_DEVICE Real operator[](Index position) const { return ratios_[min(position, biased_positions - 1)]; }
  HEDGEROW_HOST_DEVICE Real least() const { return least_; }

 private:
  Real ratios_[biased_positions], least_ = 1;
};

struct PositionBias {
  Propensities better, worse;

  /// Each end's propensities are the best for the other's, so it takes the two in turn until they settle.
  static PositionBias fitted(const PositionTotals& totals, double norm) {
    PositionBias bias;
    const auto refit = [&](const Propensities& others, bool of_better) {
      Real losses[biased_positions], groups = 0;
      for (Index at = biased_positions - 1; at >= 0; --at) {
        groups += static_cast<double>(totals.groups(at));
        for (Index other = 0; other < biased_positions && groups > 0; ++other) {
          const std::int64_t loss = of_better ? totals.loss(at, other) : totals.loss(other, at);
          losses[at] += static_cast<double>(loss) / (others[other] * groups);
        }
      }
      return Propensities(losses, 1 / (1 + Real(norm)));
    };
    for (int step = 0; step < 8; ++step) {
      bias.better = refit(bias.worse, true);
      bias.worse = refit(bias.better, false);
    }
    return bias;
  }

  /// A DebiasedSwap's change is divided by this, which keeps it at most 1. The gradients are multiplied by it again.
  Real divisor() const { return 1 / (better.least() * worse.least()); }
};

/// Collective. Blocks.
template <Backend BackendT, class Swap>
PositionBias find_position_bias(const Team<BackendT>& team, const PairSums<BackendT, Swap>& pairs,
                                const Index* place_of_row, double norm) {
  DeviceContext<BackendT>& context = team.context();
  const Targets& targets = pairs.ranked.targets;
  const Real scale = scale_for_sum(total_group_weight(team, targets) * PositionTotals::most_loss);
  Buffer<std::int64_t, BackendT> sums(context, PositionTotals::cells);
  context.fill(sums.span(), 0);
  context.for_each(targets.groups() * biased_positions,
                   AddPairLosses<BackendT, Swap>{pairs, place_of_row, scale, PositionTotals{sums.data()}}, 256);
  HostArray<std::int64_t> totals = download(context, sums);
  team.all_reduce({totals.data(), totals.size()}, Reduction::sum, Memory::host);
  return PositionBias::fitted(PositionTotals{totals.data()}, norm);
}

template <class Swap>
struct DebiasedSwap {
  Swap swap;
  Real label, as_better, as_worse;

  HEDGEROW_HOST_DEVICE static Real change(const DebiasedSwap& upper, const DebiasedSwap& lower) {
    return Swap::change(upper.swap, lower.swap) *
           pick(upper.label > lower.label, upper.as_better * lower.as_worse, upper.as_worse * lower.as_better);
  }
};

template <class Swap>
struct DebiasSwap {
  Places ranked;
  PositionBias bias;
  const Swap* swaps;
  DebiasedSwap<Swap>* debiased;

  HEDGEROW_HOST_DEVICE void operator()(Index place) const {
    const Index position = ranked.rows[place] - ranked.group(place).begin;
    debiased[place] = DebiasedSwap<Swap>{swaps[place], ranked.label(place), bias.better.least() / bias.better[position],
                                         bias.worse.least() / bias.worse[position]};
  }
};

}  // namespace hedgerow::inline v1::detail
