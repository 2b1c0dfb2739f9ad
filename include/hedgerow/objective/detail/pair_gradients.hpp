// LambdaMART's gradients, from the pulls of the pairs.
#pragma once

#include <cstdint>
#include <numbers>
#include <optional>

#include <hedgerow/objective/detail/pair_tiles.hpp>
#include <hedgerow/objective/detail/position_bias.hpp>

namespace hedgerow::inline v1::detail {

/// Turns each place's integer sums into its row's gradient pair.
struct WritePulls {
  Places ranked;
  PairRules rules;
  const Pull* of_places;
  const std::int64_t* of_groups;
  Real divisor;  // by which the correction of position bias has divided the pulls, or 1
  Real per_mean_weight;
  MatrixView<GradientPair> gradients;

  /// Keeps groups with many pairs from drowning the others.
  HEDGEROW_HOST_DEVICE Real damping(const Contest& contest) const {
    if (!rules.normalise) return 1;
    if (rules.sampled) return 1 / Real(static_cast<double>(rules.count));
    const Real total = 2 * divisor * static_cast<double>(of_groups[contest.group.number]) / contest.scale;
    return total > 0 ? log1p(total) / (total * std::numbers::ln2) : 1;
  }

  HEDGEROW_HOST_DEVICE Real unit_at(Index place) const {
    const Contest contest(ranked, rules, place);
    const bool diverged = ranked.counts(place) && !contest.is_usable;  // which the trainer reports when it sees NaN
    return diverged ? not_a_number : damping(contest) * per_mean_weight * divisor / contest.scale;
  }

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    Real unit;
    for (Index place = share.begin, group_end = 0; place < share.end; place += share.step) {
      if (place >= group_end) {
        group_end = ranked.group(place).end;
        unit = unit_at(place);
      }
      const Pull pull = of_places[place];
      gradients(ranked.rows[place], 0) = GradientPair{(unit * static_cast<double>(pull[0])).to_float(),
                                                      (unit * static_cast<double>(pull[1])).to_float()};
    }
  }
};

/// The trainer multiplies by the weights, which XGBoost scales to a mean of 1 over the groups. Collective.
template <Backend BackendT>
Real inverse_mean_weight(const Team<BackendT>& team, const Targets& targets) {
  if (team.alone() && targets.weights.empty()) return 1;
  const Real groups = count_groups(team, targets, AnyGroup{}), weight = total_group_weight(team, targets);
  return weight > 0 ? groups / weight : 0;
}

template <Backend BackendT, class Swap>
void add_pulls(DeviceContext<BackendT>& context, const GroupOrder<BackendT>& order,
               const PairSums<BackendT, Swap>& sums, const Index* place_of_row, RandomKey random) {
  const Index rows = sums.ranked.targets.rows();
  if (sums.rules.sampled) {
    const GroupOrder<BackendT> ideal = order.ideal();
    context.for_each(rows, PairAtRandom<BackendT, Swap>{sums, ideal.places(), place_of_row, random}, 256);
  } else if constexpr (BackendT::memory == Memory::device) {
    context.for_each_share(rows, PairFromBothEnds<BackendT, Swap>{sums});
  } else {
    context.for_each(divide_up(rows, PairWithTop<BackendT, Swap>::tile), PairWithTop<BackendT, Swap>{sums}, 1);
  }
}

/// `swaps` has an item for each place of `order`. With a `bias_norm`, it corrects for position bias. Collective.
/// Blocks.
template <Backend BackendT, class Swap>
void pair_gradients(const Team<BackendT>& team, const GroupOrder<BackendT>& order, const Swap* swaps,
                    const PairRules& rules, std::optional<double> bias_norm, RandomKey random,
                    const MatrixView<GradientPair>& out) {
  DeviceContext<BackendT>& context = team.context();
  const Places ranked = order.places();
  const Targets& targets = ranked.targets;
  const Index rows = targets.rows();
  Buffer<Contender, BackendT> contenders(context, rows);
  Buffer<Index, BackendT> place_of_row(context, rules.sampled || bias_norm ? rows : 0);
  Buffer<Pull, BackendT> of_places(context, rows);
  Buffer<std::int64_t, BackendT> of_groups(context, targets.groups());
  context.for_each(rows, FindContender{ranked, contenders.data()});
  context.for_each(place_of_row.size(), FindPlaceOfRow{ranked, place_of_row.data()});
  context.fill(of_places.span(), Pull{});
  context.fill(of_groups.span(), 0);

  const auto sums_by = [&]<class SwapT>(const SwapT* changes) {
    return PairSums<BackendT, SwapT>{ranked, rules, contenders.data(), changes, of_places.data(), of_groups.data()};
  };
  Real divisor = 1;
  if (bias_norm) {
    const PositionBias bias = find_position_bias(team, sums_by(swaps), place_of_row.data(), *bias_norm);
    Buffer<DebiasedSwap<Swap>, BackendT> debiased(context, rows);
    context.for_each(rows, DebiasSwap<Swap>{ranked, bias, swaps, debiased.data()});
    add_pulls(context, order, sums_by(debiased.data()), place_of_row.data(), random);
    divisor = bias.divisor();
  } else {
    add_pulls(context, order, sums_by(swaps), place_of_row.data(), random);
  }

  const Real per_mean_weight = inverse_mean_weight(team, targets);
  context.for_each_share(rows,
                         WritePulls{ranked, rules, of_places.data(), of_groups.data(), divisor, per_mean_weight, out});
}

}  // namespace hedgerow::inline v1::detail
