// LambdaMART's pairs: each pair of rows with different labels pulls the better one up and the other down.
//
// A pair's pull is rounded to integers before it is summed, so any thread may take any pair.
#pragma once

#include <cstdint>

#include <hedgerow/metric/detail/relevance.hpp>
#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1::detail {

struct PairRules {
  bool sampled;
  Index count;  ///< Of partners drawn for each row, or else of top rows that are paired with all below them.
  bool normalise;
  bool by_score_gap;
};

/// What a pair needs to know of each of its rows.
struct alignas(16) Contender {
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

/// The gradient, which the papers call lambda, and the Hessian, as integers at their group's scale.
using Pull = Totals<2>;

/// What all of a group's pairs share.
struct Contest {
  static constexpr double least_gap = 0.01;  // so no pull is above 100

  HEDGEROW_HOST_DEVICE Contest(const Places& ranked, const PairRules& rules, Index place) : group(ranked.group(place)) {
    const Real best = ranked.value(group.begin), worst = ranked.value(group.end - 1);
    const Real pairs_per_row = static_cast<double>(rules.sampled ? rules.count : min(rules.count, group.size()));
    scale = scale_for_sum(pairs_per_row * static_cast<double>(group.size()) / least_gap);
    is_usable = ranked.counts(place) && is_finite(best - worst);
    by_score_gap = rules.by_score_gap && best != worst;
  }

  /// The upper row's odds are too small to divide by if it lies very far below the best.
  HEDGEROW_HOST_DEVICE static bool has_odds(const Contender& upper) { return upper.odds > 0x1p-500; }

  /// On the upper row. The lower has the opposite gradient and the same Hessian. `change` is what swapping the two
  /// would do to the metric.
  template <bool HasOdds>
  HEDGEROW_HOST_DEVICE Pull pull(const Contender& upper, const Contender& lower, Real change) const {
    const Real gap = abs(Real(upper.score) - lower.score);
    // The model's probability that the lower row is the better.
    const Real upset = HasOdds ? lower.odds / (upper.odds + lower.odds) : sigmoid(-gap);
    const Real stake = change * scale / pick(by_score_gap, gap + least_gap, 1);
    const Real gradient = (pick(lower.label > upper.label, 1, 0) - upset) * stake;
    return {{whole_part(gradient), whole_part(2 * upset * (1 - upset) * stake) + 1}};  // a Hessian is never zero
  }

  RowGroup group;
  Real scale;
  bool is_usable;  // false if the group has no weight, or scores that are not finite
  bool by_score_gap;
};

template <class BackendT, class Swap>
struct PairSums {
  Places ranked;
  PairRules rules;
  const Contender* contenders;
  const Swap* swaps;
  Pull* of_places;
  std::int64_t* of_groups;  // the magnitudes of the pairs' gradients

  HEDGEROW_HOST_DEVICE Pull pull(const Contest& contest, Index upper, Index lower) const {
    const Contender &a = contenders[upper], &b = contenders[lower];
    const Real change = Swap::change(swaps[upper], swaps[lower]);
    return Contest::has_odds(a) ? contest.pull<true>(a, b, change) : contest.pull<false>(a, b, change);
  }

  HEDGEROW_HOST_DEVICE void add(Index place, const Pull& sum) const {
    if (sum[1] == 0) return;
    BackendT::atomic_add(&of_places[place][0], sum[0]);
    BackendT::atomic_add(&of_places[place][1], sum[1]);
  }
};

/// For a GPU, where computing each pair twice costs less than passing one half of it to another thread. The thread of
/// a place sums that row's pairs with the k top rows above it. It also sums one top row's pairs with a stretch of k
/// lower rows, so that all threads have about the same work, however large the group is.
template <class BackendT, class Swap>
struct PairFromBothEnds {
  PairSums<BackendT, Swap> sums;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    // A thread's places in a very large group often have the same top row, and then share their atomics.
    Index last_upper = 0, last_group = 0;
    Pull of_upper;
    std::int64_t magnitude = 0;
    const auto flush = [&] {
      sums.add(last_upper, of_upper);
      if (magnitude != 0) BackendT::atomic_add(sums.of_groups + last_group, magnitude);
      of_upper = Pull{};
      magnitude = 0;
    };
    for (Index place = share.begin; place < share.end; place += share.step) {
      const Contest contest(sums.ranked, sums.rules, place);
      if (!contest.is_usable) continue;
      const RowGroup group = contest.group;
      const Index top = min(sums.rules.count, group.size()), upper = group.begin + (place - group.begin) % top;
      if (upper != last_upper) flush();
      last_upper = upper;
      last_group = group.number;
      magnitude += add_as_lower(contest, place, min(place, group.begin + top));

      // The last whole stretch takes the rows after it too, since those are too few to stand for every top row.
      const Index stretch = place - (upper - group.begin), left = group.end - stretch;
      if (left >= top)
        of_upper = of_upper + as_upper(contest, upper, stretch, left < 2 * top ? group.end : stretch + top);
    }
    flush();
  }

  /// Returns the magnitudes of the gradients.
  HEDGEROW_HOST_DEVICE std::int64_t add_as_lower(const Contest& contest, Index lower, Index top_end) const {
    Pull sum;
    std::int64_t magnitude = 0;
    for (Index upper = contest.group.begin; upper < top_end; ++upper) {
      if (sums.contenders[lower].label == sums.contenders[upper].label) continue;
      const Pull pull = sums.pull(contest, upper, lower);
      sum = sum + Pull{{-pull[0], pull[1]}};
      magnitude += max(pull[0], -pull[0]);
    }
    sums.add(lower, sum);
    return magnitude;
  }

  HEDGEROW_HOST_DEVICE Pull as_upper(const Contest& contest, Index upper, Index begin, Index end) const {
    Pull sum;
    for (Index lower = max(begin, upper + 1); lower < end; ++lower) {
      if (sums.contenders[lower].label != sums.contenders[upper].label) sum = sum + sums.pull(contest, upper, lower);
    }
    return sum;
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
    if (!contest.is_usable || alike == group.size()) return;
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

}  // namespace hedgerow::inline v1::detail
