// Objectives for a median, quantiles and expectiles.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include <hedgerow/objective/detail/label_quantiles.hpp>
#include <hedgerow/objective/detail/pointwise.hpp>
#include <hedgerow/objective/detail/residual_scale.hpp>

namespace hedgerow::inline v1 {
namespace detail {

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

/// How fast a gap grows with its margin.
struct GapRate {
  MatrixView<const float> margins;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return sigmoid(margins(row, 0)); }
};

struct ExpectileGradient {
  const double* alphas;
  const double* factors;  // of each output's derivatives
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
      // A small gap is about exp(margin), so a step that suits its slope could multiply it beyond all measure.
      const Real least = factors[k] > 1 ? rate * abs(gradient) / (2 + abs(gradient / hessian)) : 0;
      gradients(row, k) = bounded_pair(factors[k] * rate * gradient, factors[k] * max(square(rate) * hessian, least));
    }
  }
};

}  // namespace detail

/// Fits the median of each target.
struct AbsoluteError {
  std::string_view name() const { return "reg:absoluteerror"; }
  int outputs(Index targets) const { return static_cast<int>(targets); }
  MeanAbsoluteError metric() const { return {}; }

  template <Backend BackendT>
  void check(DeviceContext<BackendT>&, const Targets& targets) const {
    detail::refuse_upper_labels(name(), targets);
  }

  template <Backend BackendT>
  std::vector<float> base_score(const Team<BackendT>& team, const Targets& targets) const {
    std::vector<float> scores(targets.labels.columns);
    for (Index k = 0; k < targets.labels.columns; ++k) {
      scores[k] = detail::label_quantile(team, detail::only_target(targets, k), 0.5);
    }
    return scores;
  }

  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    for (Index k = 0; k < out.columns; ++k) {
      const detail::Residuals residuals{detail::column_of(round.targets.labels, k),
                                        detail::column_of(round.margins, k)};
      const auto scale = detail::ResidualScale::of(team, round.targets, residuals);
      detail::write_gradients(team, detail::SmoothAbsolute{scale.size, min(scale.size, scale.median)}, residuals.labels,
                              residuals.margins, detail::column_of(out, k));
    }
  }
};

/// An output for each alpha. A row's predictions are sorted, so they never cross.
struct Quantile {
  std::vector<double> alphas = {};  ///< From 0 to 1, in ascending order.

  std::string_view name() const { return "reg:quantileerror"; }
  std::string_view saved_as() const { return name(); }
  QuantileLoss metric() const { return {alphas}; }
  NamedValues parameters() const { return detail::named_value("quantile_alpha", detail::list_text(alphas)); }
  void validate() const { metric().validate(); }

  int outputs(Index targets) const {
    detail::require_one_target(name(), targets);
    return static_cast<int>(alphas.size());
  }

  template <Backend BackendT>
  void check(DeviceContext<BackendT>&, const Targets& targets) const {
    detail::refuse_upper_labels(name(), targets);
  }

  template <Backend BackendT>
  std::vector<float> base_score(const Team<BackendT>& team, const Targets& targets) const {
    std::vector<float> scores(alphas.size());
    for (std::size_t k = 0; k < scores.size(); ++k) scores[k] = detail::label_quantile(team, targets, alphas[k]);
    return scores;
  }

  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    for (Index k = 0; k < out.columns; ++k) {
      const detail::Residuals residuals{round.targets.labels, detail::column_of(round.margins, k)};
      const auto scale = detail::ResidualScale::of(team, round.targets, residuals);
      const Real width = detail::SmoothPinball::usual_width * min(scale.size, 4 * scale.median);
      detail::write_gradients(team, detail::SmoothPinball{scale.size, width, alphas[k]}, residuals.labels,
                              residuals.margins, detail::column_of(out, k));
    }
  }
};

/// Squared error that weighs labels above the prediction by alpha and the others by 1 - alpha, with an output for each
/// alpha. The margins after the first stand for positive gaps, so the predictions never cross.
struct Expectile {
  std::vector<double> alphas = {};  ///< From 0 to 1, in ascending order.

  std::string_view name() const { return "reg:expectileerror"; }
  std::string_view saved_as() const { return name(); }
  ExpectileLoss metric() const { return {alphas}; }
  NamedValues parameters() const { return detail::named_value("expectile_alpha", detail::list_text(alphas)); }
  void validate() const { metric().validate(); }

  int outputs(Index targets) const {
    detail::require_one_target(name(), targets);
    return static_cast<int>(alphas.size());
  }

  template <Backend BackendT>
  void check(DeviceContext<BackendT>&, const Targets& targets) const {
    detail::refuse_upper_labels(name(), targets);
  }

  template <Backend BackendT>
  std::vector<float> base_score(const Team<BackendT>& team, const Targets& targets) const {
    const float mean = detail::mean_label(team, targets).to_float();
    std::vector<float> scores;
    for (const double alpha : alphas) {
      const float score = detail::best_margin(team, detail::OneExpectile{alpha}, targets, mean);
      scores.push_back(scores.empty() ? score : std::max(score, scores.back()));
    }
    return scores;
  }

  /// Gaps far below 1 have Hessians far below lambda and min_child_weight, and are rescaled. Blocks.
  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    std::vector<double> factors(alphas.size(), 1);
    for (Index k = 1; k < out.columns; ++k) {
      const detail::Magnitudes rates(team, round.targets, detail::total_weight(team, round.targets),
                                     detail::GapRate{detail::column_of(round.margins, k)});
      factors[k] = detail::square(clamp(0.25 / rates.quantile(0.95), 1, 1 / detail::least_gap)).to_double();
    }
    const Buffer<double, BackendT> levels(team.context(), std::span<const double>(alphas)),
        scales(team.context(), std::span<const double>(factors));
    team.context().for_each(
        out.rows, detail::ExpectileGradient{levels.data(), scales.data(), round.targets.labels, round.margins, out});
  }
};

}  // namespace hedgerow::inline v1
