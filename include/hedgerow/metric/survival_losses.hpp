// Metrics for times until an event, some of which are known only in part. They read the margins.
#pragma once

#include <string_view>

#include <hedgerow/metric/detail/interval_likelihood.hpp>
#include <hedgerow/metric/detail/ranges.hpp>
#include <hedgerow/metric/detail/risk_sets.hpp>
#include <hedgerow/metric/metric.hpp>

namespace hedgerow::inline v1 {
namespace detail {

template <Backend BackendT>
void require_one_margin(std::string_view metric, const Team<BackendT>& team, const Evaluation& rows) {
  team.agree([&] {
    require(rows.margins.columns == 1 && rows.targets.labels.columns == 1, "eval_metric=", metric,
            " does not fit a model with ", rows.margins.columns, " output(s) for ", rows.targets.labels.columns,
            " target(s): it needs one of each");
  });
}

/// A row's loss, or with `accuracy` whether its interval holds the prediction.
struct IntervalScore {
  Evaluation rows;
  bool accuracy;
  Noise noise = Noise::normal;
  Real scale = 1;

  HEDGEROW_HOST_DEVICE Real operator()(Index row) const {
    const float earliest = rows.targets.labels(row, 0), latest = rows.targets.upper_labels[row];
    if (!is_interval(earliest, latest)) return not_a_number;
    const Real margin = rows.margins(row, 0);
    if (accuracy) return exp(margin) >= earliest && exp(margin) <= latest ? 1 : 0;
    constexpr double most = 27.631021115928547;  // XGBoost takes no likelihood to be below 1e-12
    return min(time_curve(noise, scale, margin, earliest, latest).value, most);
  }
};

template <Backend BackendT>
Real mean_over_intervals(std::string_view metric, const Team<BackendT>& team, const IntervalScore& score) {
  require_one_margin(metric, team, score.rows);
  team.agree([&] { require_upper_labels(metric, score.rows.targets); });
  const Real sum = weighted_sum(team, score.rows.targets, score);
  team.agree([&] {
    require(!is_nan(sum), "eval_metric=", metric,
            " does not fit these labels: it needs intervals that begin at 0 or later and end above 0");
  });
  return sum / total_weight(team, score.rows.targets);
}

/// An event's loss, or with `count` just 1.
struct EventTerm {
  RiskView risks;
  bool count;
  HEDGEROW_HOST_DEVICE Real operator()(Index place) const {
    if (!risks.is_event(place)) return 0;
    return count ? 1 : log(risks.hazard_at_risk(place)) - risks.margin(place);
  }
};

}  // namespace detail

/// The negative log-likelihood of the intervals under an accelerated failure time model.
struct IntervalLoss {
  Noise noise = Noise::normal;  ///< As in AcceleratedFailureTime.
  double scale = 1;

  std::string_view name() const { return "aft-nloglik"; }
  void validate() const { detail::check_positive("aft_loss_distribution_scale", scale); }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return detail::mean_over_intervals(name(), team, detail::IntervalScore{rows, false, noise, scale});
  }
};

/// The share of the intervals that hold their predicted time.
struct IntervalAccuracy {
  std::string_view name() const { return "interval-regression-accuracy"; }
  bool higher_is_better() const { return true; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return detail::mean_over_intervals(name(), team, detail::IntervalScore{rows, true});
  }
};

/// Cox's negative partial log-likelihood per event, on one rank. As in XGBoost, positive weights all count alike.
struct CoxLoss {
  std::string_view name() const { return "cox-nloglik"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    detail::require_one_margin(name(), team, rows);
    detail::RiskSets<BackendT> sets(name(), team, rows.targets, rows.margins);
    const detail::RiskView risks = sets.view();
    const Real events = team.sum(risks.size, detail::EventTerm{risks, true});
    require(events > 0,
            "eval_metric=cox-nloglik does not fit these labels: it needs an event, which is a label above 0");
    return team.sum(risks.size, detail::EventTerm{risks, false}) / events;
  }
};

}  // namespace hedgerow::inline v1
