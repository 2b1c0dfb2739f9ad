// Metrics of the order within groups. Each is a weighted mean over groups, and ranks equal scores in their rows' order.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <hedgerow/metric/detail/relevance.hpp>

namespace hedgerow::inline v1 {
namespace detail {

struct NdcgOfGroup {
  const std::uint64_t *found, *ideal;
  Real if_none_relevant;
  HEDGEROW_HOST_DEVICE Real operator()(RowGroup group) const {
    const Real best = static_cast<double>(ideal[group.number]);
    return best == 0 ? if_none_relevant : static_cast<double>(found[group.number]) / best;
  }
};

struct PrecisionAtHit {
  Places ranked;
  RangeSums hits;
  Index top;

  HEDGEROW_HOST_DEVICE Real most_hits(RowGroup group) const {
    return min(hits.real(group.begin, group.end), static_cast<double>(top));
  }

  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index place) const {
    const RowGroup group = ranked.group(place);
    if (place - group.begin >= top || hits(place, place + 1) == 0) return 0;
    return whole_part(hits.real(group.begin, place + 1) / position_in(group, place) * scale_for_sum(most_hits(group)));
  }
};

struct AveragePrecisionOfGroup {
  PrecisionAtHit term;
  RangeSums precisions;
  Real if_none_relevant;
  HEDGEROW_HOST_DEVICE Real operator()(RowGroup group) const {
    const Real most = term.most_hits(group);
    return most == 0 ? if_none_relevant : precisions.real(group.begin, group.end) / scale_for_sum(most) / most;
  }
};

struct PrecisionOfGroup {
  RangeSums hits;
  Index top;
  HEDGEROW_HOST_DEVICE Real operator()(RowGroup group) const {
    const Index shown = min(top, group.size());
    return hits.real(group.begin, group.begin + shown) / static_cast<double>(shown);
  }
};

inline std::string ranking_metric_name(std::string_view stem, std::optional<Index> top, bool minus) {
  return join(stem, top ? join("@", *top) : "", minus ? "-" : "");
}

/// Collective, as is the next. `check_own_labels` is given the name to blame.
template <class MetricT, Backend BackendT, class Check>
void check_for_ranking_metric(const MetricT& metric, const Team<BackendT>& team, const Evaluation& rows,
                              Check check_own_labels) {
  team.agree([&] {
    const std::string user = join("eval_metric=", metric.name());
    require(metric.top.value_or(1) > 0, user, " counts no rows: use a cut-off of 1 or more");
    check_ranked_predictions(team.context(), rows, user);
    check_own_labels(user);
  });
}

template <Backend BackendT, class Score>
Real mean_over_groups(const Team<BackendT>& team, const Targets& targets, const Score& score) {
  const Real weight = total_group_weight(team, targets);
  team.agree([&] { require(weight > 0, "there is no group of positive weight to score"); });
  return sum_over_groups(team, targets, score) / weight;
}

}  // namespace detail

/// Normalised discounted cumulative gain.
struct Ndcg {
  std::optional<Index> top = {};  ///< How many of a group's best-scored rows count; else all.
  bool minus = false;             ///< A group with no relevant row scores 0 instead of 1.
  bool exponential_gain = true;   ///< A row is worth 2^label - 1 instead of its label.

  std::string name() const { return detail::ranking_metric_name("ndcg", top, minus); }
  bool higher_is_better() const { return true; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    DeviceContext<BackendT>& context = team.context();
    const Targets& targets = rows.targets;
    detail::check_for_ranking_metric(*this, team, rows, [&](std::string_view user) {
      detail::check_grades(context, targets, exponential_gain, user);
    });
    const detail::GroupOrder<BackendT> ranked(context, targets, rows.predictions), ideal = ranked.ideal();
    const auto gains_in = [&](const detail::GroupOrder<BackendT>& order) {
      const Index depth = top.value_or(detail::whole_list);
      return detail::sum_top_places(context, targets, depth,
                                    detail::DiscountedGain{order.places(), ideal.places(), depth, exponential_gain});
    };
    const Buffer<std::uint64_t, BackendT> found = gains_in(ranked), best = gains_in(ideal);
    return detail::mean_over_groups(team, targets, detail::NdcgOfGroup{found.data(), best.data(), minus ? 0 : 1});
  }
};

/// The precision down to each relevant row, averaged over as many as could be in the top. Labels are 0 or 1.
struct MeanAveragePrecision {
  std::optional<Index> top = {};  ///< As in Ndcg.
  bool minus = false;             ///< As in Ndcg.

  std::string name() const { return detail::ranking_metric_name("map", top, minus); }
  bool higher_is_better() const { return true; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    DeviceContext<BackendT>& context = team.context();
    const Targets& targets = rows.targets;
    detail::check_for_ranking_metric(*this, team, rows,
                                     [&](std::string_view user) { detail::check_hits(context, targets, user); });
    const detail::GroupOrder<BackendT> ranked(context, targets, rows.predictions);
    const detail::RunningTotals<BackendT> hits(context, targets.rows(), detail::HitAt{ranked.places()});
    const detail::PrecisionAtHit term{ranked.places(), hits.sums(), top.value_or(detail::whole_list)};
    const detail::RunningTotals<BackendT> precisions(context, targets.rows(), term);
    return detail::mean_over_groups(team, targets,
                                    detail::AveragePrecisionOfGroup{term, precisions.sums(), minus ? 0 : 1});
  }
};

/// The share of the top rows that are relevant. Labels are 0 or 1.
struct Precision {
  std::optional<Index> top = {};  ///< As in Ndcg.

  std::string name() const { return detail::ranking_metric_name("pre", top, false); }
  bool higher_is_better() const { return true; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    DeviceContext<BackendT>& context = team.context();
    const Targets& targets = rows.targets;
    detail::check_for_ranking_metric(*this, team, rows,
                                     [&](std::string_view user) { detail::check_hits(context, targets, user); });
    const detail::GroupOrder<BackendT> ranked(context, targets, rows.predictions);
    const detail::RunningTotals<BackendT> hits(context, targets.rows(), detail::HitAt{ranked.places()});
    return detail::mean_over_groups(team, targets,
                                    detail::PrecisionOfGroup{hits.sums(), top.value_or(detail::whole_list)});
  }
};

}  // namespace hedgerow::inline v1
