// Objectives for a median, quantiles and expectiles.
//
// The first two losses have a corner and no curvature. As in XGBoost 3.4, each round smooths the corner over a width
// that follows the residuals, and takes as the Hessian that of a parabola which lies above the smoothed loss.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include <hedgerow/core/detail/span.hpp>
#include <hedgerow/objective/detail/label_quantiles.hpp>
#include <hedgerow/objective/detail/pointwise.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Of one output.
struct Residuals {
  MatrixView<const float> labels;
  MatrixView<const float> margins;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return Real(margins(row, 0)) - labels(row, 0); }
};

struct RootResidual {
  Residuals residuals;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return sqrt(abs(residuals(row))); }
};

/// The square of the mean root, which outliers move less than they do a mean. Collective. Blocks.
template <Backend B>
Real typical_size(const Team<B>& team, const Targets& targets, const Residuals& residuals, Real weight) {
  return square(weighted_sum(team, targets, RootResidual{residuals}) / weight);
}

struct AbsoluteGradient {
  Residuals residuals;
  Real size;
  MatrixView<GradientPair> gradients;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const Real residual = residuals(row), distance = sqrt(square(size) + square(residual));
    const Real curvature = distance > 0 ? size / distance : 1;
    gradients(row, 0) = bounded_pair(residual * curvature, curvature);
  }
};

struct QuantileGradient {
  Residuals residuals;
  Real size, alpha;
  MatrixView<GradientPair> gradients;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    constexpr double width = 0.04, least_secant = 3e-4;  // XGBoost's constants
    const Real x = size > 0 ? residuals(row) / (width * size) : 0, side = tanh(x);
    const Real secant = x == 0 ? 1 : max(side / x, least_secant);
    gradients(row, 0) = bounded_pair(size * ((side + 1) / 2 - alpha), secant / (2 * width));
  }
};

HEDGEROW_HOST_DEVICE inline GradientPair expectile_pair(Real residual, Real alpha) {
  const Real weight = residual >= 0 ? 1 - alpha : alpha;
  return bounded_pair(weight * residual, weight);
}

/// One expectile alone, whose margin is its prediction.
struct OneExpectile {
  Real alpha;
  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    return expectile_pair(margin - label, alpha);
  }
};

struct ExpectileGradient {
  const double* alphas;
  MatrixView<const float> labels;
  MatrixView<const float> margins;
  MatrixView<GradientPair> gradients;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    Real prediction = 0;
    for (Index k = 0; k < margins.columns; ++k) {
      prediction += k == 0 ? margins(row, 0) : gap_of(margins(row, k));
      gradients(row, k) = expectile_pair(prediction - labels(row, 0), alphas[k]);
    }
    // A margin moves its own prediction and all later ones. The Hessian is Gauss-Newton's, which is never negative.
    Real gradient = 0, hessian = 0;
    for (Index k = margins.columns - 1; k >= 0; --k) {
      gradient += gradients(row, k).gradient;
      hessian += gradients(row, k).hessian;
      const Real rate = k == 0 ? 1 : sigmoid(margins(row, k));
      gradients(row, k) = bounded_pair(rate * gradient, square(rate) * hessian);
    }
  }
};

}  // namespace detail

/// Fits the median of each target.
struct AbsoluteError {
  std::string_view name() const { return "reg:absoluteerror"; }
  int outputs(Index targets) const { return static_cast<int>(targets); }
  MeanAbsoluteError metric() const { return {}; }

  template <Backend B>
  void check(DeviceContext<B>&, const Targets& targets) const {
    detail::refuse_upper_labels(name(), targets);
  }

  template <Backend B>
  std::vector<float> base_score(const Team<B>& team, const Targets& targets) const {
    std::vector<float> scores(targets.labels.columns);
    for (Index k = 0; k < targets.labels.columns; ++k) {
      const Targets target = detail::only_target(targets, k);
      scores[k] = detail::newton_step(*this, team, target, detail::mean_label(team, target).to_float()).to_float();
    }
    return scores;
  }

  template <Backend B>
  void gradients(const Team<B>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    const Real weight = detail::total_weight(team, round.targets);
    for (Index k = 0; k < out.columns; ++k) {
      const detail::Residuals residuals{detail::column_of(round.targets.labels, k),
                                        detail::column_of(round.margins, k)};
      const Real size = detail::typical_size(team, round.targets, residuals, weight);
      team.context().for_each(out.rows, detail::AbsoluteGradient{residuals, size, detail::column_of(out, k)});
    }
  }
};

/// An output for each alpha. A row's predictions are sorted, so they never cross.
struct Quantile {
  std::vector<double> alphas = {};  ///< From 0 to 1, in ascending order.

  std::string_view name() const { return "reg:quantileerror"; }
  QuantileLoss metric() const { return {alphas}; }
  NamedValues parameters() const { return detail::named_value("quantile_alpha", detail::list_text(alphas)); }
  void validate() const { metric().validate(); }

  int outputs(Index targets) const {
    detail::require_one_target(name(), targets);
    return static_cast<int>(alphas.size());
  }

  template <Backend B>
  void check(DeviceContext<B>&, const Targets& targets) const {
    detail::refuse_upper_labels(name(), targets);
  }

  template <Backend B>
  std::vector<float> base_score(const Team<B>& team, const Targets& targets) const {
    std::vector<float> scores(alphas.size());
    std::ranges::transform(alphas, scores.begin(), detail::LabelQuantiles<B>(team, targets));
    return scores;
  }

  template <Backend B>
  void gradients(const Team<B>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    const Real weight = detail::total_weight(team, round.targets);
    for (Index k = 0; k < out.columns; ++k) {
      const detail::Residuals residuals{round.targets.labels, detail::column_of(round.margins, k)};
      const Real size = detail::typical_size(team, round.targets, residuals, weight);
      team.context().for_each(out.rows,
                              detail::QuantileGradient{residuals, size, alphas[k], detail::column_of(out, k)});
    }
  }
};

/// Squared error that weighs labels above the prediction by alpha and the others by 1 - alpha, with an output for each
/// alpha. The margins after the first stand for positive gaps, so the predictions never cross.
struct Expectile {
  std::vector<double> alphas = {};  ///< From 0 to 1, in ascending order.

  std::string_view name() const { return "reg:expectileerror"; }
  ExpectileLoss metric() const { return {alphas}; }
  NamedValues parameters() const { return detail::named_value("expectile_alpha", detail::list_text(alphas)); }
  void validate() const { metric().validate(); }

  int outputs(Index targets) const {
    detail::require_one_target(name(), targets);
    return static_cast<int>(alphas.size());
  }

  template <Backend B>
  void check(DeviceContext<B>&, const Targets& targets) const {
    detail::refuse_upper_labels(name(), targets);
  }

  template <Backend B>
  std::vector<float> base_score(const Team<B>& team, const Targets& targets) const {
    const float mean = detail::mean_label(team, targets).to_float();
    std::vector<float> scores;
    for (const double alpha : alphas) {
      const detail::Pointwise<detail::OneExpectile> alone{{alpha}};
      const float score = detail::newton_step(alone, team, targets, mean).to_float();
      scores.push_back(scores.empty() ? score : std::max(score, scores.back()));
    }
    return scores;
  }

  /// Blocks.
  template <Backend B>
  void gradients(const Team<B>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    const Buffer<double, B> levels(team.context(), detail::Span<const double>(alphas));
    team.context().for_each(out.rows,
                            detail::ExpectileGradient{levels.data(), round.targets.labels, round.margins, out});
  }
};

}  // namespace hedgerow::inline v1
