// Objectives for times until an event, some of which are known only in part.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/metric/survival_losses.hpp>
#include <hedgerow/objective/detail/label_quantiles.hpp>
#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// For each event, the inverse of the hazard at risk, and its square.
struct WriteEventShares {
  RiskView risks;
  MatrixView<Real> shares;
  HEDGEROW_HOST_DEVICE void operator()(Index place) const {
    shares(place, 0) = risks.is_event(place) ? 1 / risks.hazard_at_risk(place) : 0;
    shares(place, 1) = square(shares(place, 0));
  }
};

struct CoxGradient {
  RiskView risks;
  MatrixView<Real> shares;  // summed over the events up to each place
  MatrixView<GradientPair> gradients;

  HEDGEROW_HOST_DEVICE void operator()(Index place) const {
    GradientPair& pair = gradients(risks.rows[place], 0);
    pair = GradientPair{};
    if (place >= risks.size) return;  // a row of weight zero
    const Index last = risks.last_tied(place);
    if (shares(last, 0) == 0) return;  // censored before the first event, and so in no risk set
    const Real hazard = exp(risks.margin(place)), expected = hazard * shares(last, 0);
    pair = bounded_pair(expected - (risks.is_event(place) ? 1 : 0), expected - square(hazard) * shares(last, 1));
  }
};

struct IsBadInterval {
  Targets targets;
  HEDGEROW_HOST_DEVICE bool operator()(Index row) const {
    return targets.weight(row) > 0 && !is_interval(targets.labels(row, 0), targets.upper_labels[row]);
  }
};

/// The first end of each interval that is neither 0 nor infinite, or 1 if both are.
struct WriteKnownTime {
  Targets targets;
  float* times;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const float earliest = targets.labels(row, 0), latest = targets.upper_labels[row];
    times[row] = earliest > 0 ? earliest : is_finite(latest) ? latest : 1;
  }
};

struct IntervalGradient {
  Noise noise;
  Real scale;
  Round round;
  MatrixView<GradientPair> gradients;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const Real margin = round.margins(row, 0), earliest = round.targets.labels(row, 0),
               latest = round.targets.upper_labels[row];
    const LossCurve loss = time_curve(noise, scale, margin, earliest, latest);
    // A tail that is nearly straight has no curvature to end a step. This floor ends it just inside the interval.
    const Real distance = max(max(log(earliest) - margin, margin - log(latest)), 0);
    gradients(row, 0) = bounded_pair(loss.slope, max(loss.curvature, abs(loss.slope) / (distance + 2 * scale)));
  }
};

}  // namespace detail

/// Proportional hazards, on one rank. A positive label is the time of an event, and any other is minus the time at
/// which the row was last seen without one. As in XGBoost, a weight scales its row's gradient but not its hazard.
struct Cox {
  std::string_view name() const { return "survival:cox"; }
  std::string_view saved_as() const { return name(); }
  CoxLoss metric() const { return {}; }

  int outputs(Index targets) const {
    detail::require_one_target(name(), targets);
    return 1;
  }

  template <Backend BackendT>
  void check(DeviceContext<BackendT>&, const Targets& targets) const {
    detail::refuse_upper_labels(name(), targets);
  }

  /// Only the ratios of hazards count.
  template <Backend BackendT>
  std::vector<float> base_score(const Team<BackendT>&, const Targets&) const {
    return {1};
  }

  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    DeviceContext<BackendT>& context = team.context();
    detail::RiskSets<BackendT> sets(name(), team, round.targets, round.margins);
    const detail::RiskView risks = sets.view();
    Buffer<Real, BackendT> cells(context, 2 * risks.size);
    const MatrixView<Real> shares = column_major(cells.data(), risks.size, 2, BackendT::memory);
    context.for_each(risks.size, detail::WriteEventShares{risks, shares});
    for (Index k = 0; k < shares.columns; ++k) detail::running_sums(context, detail::column_of(shares, k));
    context.for_each(out.rows, detail::CoxGradient{risks, shares, out});
  }
};

/// The logarithm of a time is the margin plus `scale` times the noise. A row's time lies from its label to its upper
/// label, which are equal for an exact time. The label may be 0, or minus infinity for the same, and the upper label
/// may be infinite.
struct AcceleratedFailureTime {
  Noise noise = Noise::normal;
  double scale = 1;  ///< Above 0.

  std::string_view name() const { return "survival:aft"; }
  std::string_view saved_as() const { return name(); }
  IntervalLoss metric() const { return {noise, scale}; }
  void validate() const { metric().validate(); }

  NamedValues parameters() const {
    return {{"aft_loss_distribution", std::string(detail::noise_names[static_cast<int>(noise)])},
            {"aft_loss_distribution_scale", join(scale)}};
  }

  int outputs(Index targets) const {
    detail::require_one_target(name(), targets);
    return 1;
  }

  template <Backend BackendT>
  void check(DeviceContext<BackendT>& context, const Targets& targets) const {
    detail::require_upper_labels(name(), targets);
    const auto row = detail::find_first(context, targets.rows(), detail::IsBadInterval{targets});
    if (!row) return;
    throw InputError(
        join("row ", *row, " (counting from 0) has the label ", context.download(&targets.labels(*row, 0)),
             " and the upper label ", context.download(&targets.upper_labels[*row]),
             ": survival:aft needs a label of 0 or more, and an upper label above 0 that is not below it"));
  }

  /// The lowest decile of the times. It follows their unit, and lies below nearly all the rows that are censored on the
  /// right, so that those have a gradient from the first round.
  template <Backend BackendT>
  std::vector<float> base_score(const Team<BackendT>& team, const Targets& targets) const {
    Buffer<float, BackendT> times(team.context(), targets.rows());
    team.context().for_each(times.size(), detail::WriteKnownTime{targets, times.data()});
    const Targets known = Targets{row_major(times.data(), times.size(), 1, BackendT::memory), targets.weights};
    return {detail::label_quantile(team, known, 0.1)};
  }

  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    team.context().for_each(out.rows, detail::IntervalGradient{noise, scale, round, out}, 256);
  }
};

}  // namespace hedgerow::inline v1
