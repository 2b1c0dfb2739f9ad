// LambdaMART's gradients: each pair of rows with different labels pulls the better one up and the other down.
//
// A pair's pull is rounded to integers before it is summed, so any thread may take any pair.
#pragma once

#include <cstdint>
#include <numbers>

#include <hedgerow/metric/detail/relevance.hpp>
#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1::detail {

struct PairRules {
  bool sampled;
  Index count;  ///< Of partners drawn for each row, or else of top rows that are paired with all below them.
  bool normalise;
  bool by_score_gap;
};

struct Contender {
  float label, score;
  Real odds;  // against the group's best row. Their ratios spare each pair an exponential
};

struct FindContender {
  Places ranked;
  Contender* contenders;
  HEDGEROW_HOST_DEVICE void operator()(Index place) const {
    const float score = ranked.value(place), best = ranked.value(ranked.group(place).begin);
    contenders[place] = Contender{ranked.label(place), score, exp(Real(score) - best)};
  }
};

/// What all of a group's pairs share.
struct Contest {
  static constexpr double least_gap = 0.01;  // so no pull is above 100

  HEDGEROW_HOST_DEVICE Contest(const Places& ranked, const PairRules& rules, Index place) : group(ranked.group(place)) {
    const Real best = ranked.value(group.begin), worst = ranked.value(group.end - 1);
    const Real pairs_per_row = static_cast<double>(rules.sampled ? rules.count : min(rules.count, group.size()));
    scale = scale_for_sum(pairs_per_row * static_cast<double>(group.size()) / least_gap);
    held = ranked.counts(place) && is_finite(best - worst);
    by_score_gap = rules.by_score_gap && best != worst;
  }

  RowGroup group;
  Real scale;
  bool held, by_score_gap;
};

/// The gradient and the Hessian, at a contest's scale.
using Pull = Totals<2>;

template <class BackendT, class Swap>
struct PairSums {
  Places ranked;
  PairRules rules;
  const Contender* contenders;
  const Swap* swaps;
  Pull* of_places;
  std::int64_t* of_groups;  // the magnitudes of the pairs' gradients

  /// On the upper row. The lower has the opposite gradient and the same Hessian.
  HEDGEROW_HOST_DEVICE Pull pull(const Contest& contest, Index upper, Index lower) const {
    const Contender &a = contenders[upper], &b = contenders[lower];
    const Real gap = Real(a.score) - b.score;
    const Real upset = a.odds > 0x1p-500 ? b.odds / (a.odds + b.odds) : sigmoid(-gap);
    Real stake = Swap::change(swaps[upper], swaps[lower]) * contest.scale;
    if (contest.by_score_gap) stake /= gap + Contest::least_gap;
    const Real gradient = (static_cast<int>(b.label > a.label) - upset) * stake;
    return {{whole_part(gradient), whole_part(2 * upset * (1 - upset) * stake) + 1}};  // a Hessian is never zero
  }

  HEDGEROW_HOST_DEVICE void add(Index place, const Pull& sum) const {
    if (sum[1] == 0) return;
    BackendT::atomic_add(&of_places[place][0], sum[0]);
    BackendT::atomic_add(&of_places[place][1], sum[1]);
  }
};

/// Pairs a tile of consecutive places with the top rows of their groups. So a pair is computed once, a large group is
/// shared among threads, and there are atomics for each tile where there would be some for each pair.
template <class BackendT, class Swap>
struct PairWithTop {
  /// A GPU needs many threads, and a CPU's atomics cost more. The size changes no result.
  static constexpr Index tile = BackendT::memory == Memory::device ? 8 : 128;

  PairSums<BackendT, Swap> sums;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index tile_end = min((item + 1) * tile, sums.ranked.targets.rows());
    for (Index begin = item * tile; begin < tile_end;) {
      const Contest contest(sums.ranked, sums.rules, begin);
      const Index end = min(tile_end, contest.group.end);
      if (contest.held) pair(contest, begin, end);
      begin = end;
    }
  }

  HEDGEROW_HOST_DEVICE void pair(const Contest& contest, Index begin, Index end) const {
    Pull of_lower[tile];
    std::int64_t magnitude = 0;
    const Index top_end = min(contest.group.begin + sums.rules.count, end);
    for (Index upper = contest.group.begin; upper < top_end; ++upper) {
      Pull of_upper;
      for (Index lower = max(begin, upper + 1); lower < end; ++lower) {
        if (sums.contenders[lower].label == sums.contenders[upper].label) continue;
        const Pull pull = sums.pull(contest, upper, lower);
        of_upper = of_upper + pull;
        of_lower[lower - begin] = of_lower[lower - begin] + Pull{{-pull[0], pull[1]}};
        magnitude += max(pull[0], -pull[0]);
      }
      sums.add(upper, of_upper);
    }
    for (Index lower = begin; lower < end; ++lower) sums.add(lower, of_lower[lower - begin]);
    BackendT::atomic_add(sums.of_groups + contest.group.number, magnitude);
  }
};

struct FindPlaceOfRow {
  Places ranked;
  Index* places;
  HEDGEROW_HOST_DEVICE void operator()(Index place) const { places[ranked.rows[place]] = place; }
};

/// Draws a row's partners from its group's other labels, which lie on either side of its own in the ideal order.
template <class BackendT, class Swap>
struct PairAtRandom {
  PairSums<BackendT, Swap> sums;
  Places ideal;
  const Index* place_of_row;
  RandomKey random;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Contest contest(sums.ranked, sums.rules, item);
    const RowGroup group = contest.group;
    const std::uint64_t key = ideal.keys[item];
    const Index first = partition_point(group.begin, item, [&](Index i) { return ideal.keys[i] != key; });
    const Index alike = partition_point(item, group.end, [&](Index i) { return ideal.keys[i] == key; }) - first;
    if (!contest.held || alike == group.size()) return;
    const Index row = ideal.rows[item], place = place_of_row[row];
    const RandomKey draws = random[ideal.targets.id(row)];
    Pull mine;
    for (Index draw = 0; draw < sums.rules.count; ++draw) {
      const Index drawn = group.begin + draws[draw].below(group.size() - alike);
      const Index partner = place_of_row[ideal.rows[drawn < first ? drawn : drawn + alike]];
      const Pull pull = sums.pull(contest, min(place, partner), max(place, partner));
      const std::int64_t gradient = place < partner ? pull[0] : -pull[0];
      mine = mine + Pull{{gradient, pull[1]}};
      sums.add(partner, Pull{{-gradient, pull[1]}});
    }
    sums.add(place, mine);
  }
};

struct WritePulls {
  Places ranked;
  PairRules rules;
  const Pull* of_places;
  const std::int64_t* of_groups;
  Real per_mean_weight;
  MatrixView<GradientPair> gradients;

  /// Keeps groups with many pairs from drowning the others.
  HEDGEROW_HOST_DEVICE Real damping(const Contest& contest) const {
    if (!rules.normalise) return 1;
    if (rules.sampled) return 1 / Real(static_cast<double>(rules.count));
    const Real total = 2 * Real(static_cast<double>(of_groups[contest.group.number])) / contest.scale;
    return total > 0 ? log1p(total) / (total * std::numbers::ln2) : 1;
  }

  HEDGEROW_HOST_DEVICE void operator()(Index place) const {
    const Contest contest(ranked, rules, place);
    const bool diverged = ranked.counts(place) && !contest.held;  // which the trainer reports when it sees NaN
    const Real unit = diverged ? not_a_number : damping(contest) * per_mean_weight / contest.scale;
    const Pull pull = of_places[place];
    gradients(ranked.rows[place], 0) = GradientPair{(unit * static_cast<double>(pull[0])).to_float(),
                                                    (unit * static_cast<double>(pull[1])).to_float()};
  }
};

/// `swaps` has an item for each place of `ranked`. Collective. Blocks.
template <Backend BackendT, class Swap>
void pair_gradients(const Team<BackendT>& team, const Places& ranked, const Swap* swaps, const PairRules& rules,
                    RandomKey random, const MatrixView<GradientPair>& out) {
  DeviceContext<BackendT>& context = team.context();
  const Targets& targets = ranked.targets;
  const Index rows = targets.rows();
  Buffer<Contender, BackendT> contenders(context, rows);
  Buffer<Pull, BackendT> of_places(context, rows);
  Buffer<std::int64_t, BackendT> of_groups(context, targets.groups());
  context.for_each(rows, FindContender{ranked, contenders.data()});
  context.fill(of_places.span(), Pull{});
  context.fill(of_groups.span(), 0);

  const PairSums<BackendT, Swap> sums{ranked, rules, contenders.data(), swaps, of_places.data(), of_groups.data()};
  if (rules.sampled) {
    const GroupOrder<BackendT> ideal(context, targets, targets.labels);
    Buffer<Index, BackendT> place_of_row(context, rows);
    context.for_each(rows, FindPlaceOfRow{ranked, place_of_row.data()});
    context.for_each(rows, PairAtRandom<BackendT, Swap>{sums, ideal.places(), place_of_row.data(), random}, 256);
  } else {
    context.for_each(divide_up(rows, PairWithTop<BackendT, Swap>::tile), PairWithTop<BackendT, Swap>{sums}, 1);
  }

  // The trainer multiplies by the weights, which XGBoost scales to a mean of 1 over the groups.
  const Real groups = count_groups(team, targets, AnyGroup{}), weight = sum_over_groups(team, targets, AnyGroup{});
  const Real per_mean_weight = weight > 0 ? groups / weight : 0;
  context.for_each(rows, WritePulls{ranked, rules, of_places.data(), of_groups.data(), per_mean_weight, out});
}

}  // namespace hedgerow::inline v1::detail
