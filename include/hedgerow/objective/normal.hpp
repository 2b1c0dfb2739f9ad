// The objective that predicts a spread as well as a mean.
#pragma once

#include <string_view>
#include <vector>

#include <hedgerow/objective/detail/magnitudes.hpp>
#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1 {
namespace detail {

struct SquaredDistance {
  MatrixView<const float> labels;
  Real from;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return square(labels(row, 0) - from); }
};

struct PredictedDeviation {
  MatrixView<const float> margins;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return exp(margins(row, 1) / 2.0); }
};

struct NormalGradient {
  MatrixView<const float> labels;
  MatrixView<const float> margins;
  Real noise;        // added to each squared residual, so that an exact fit has a variance to settle at
  Real mean_factor;  // of the first output's derivatives
  MatrixView<GradientPair> gradients;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const Real residual = Real(margins(row, 0)) - labels(row, 0), precision = exp(clamp(-margins(row, 1), -200, 200));
    const Real weight = min(mean_factor * precision, 0x1p40),
               ratio = min((square(residual) + noise) * precision, 0x1p60);
    gradients(row, 0) = bounded_pair(weight * residual, weight);
    // Half of Gamma's derivatives, with the squared residual as the label.
    gradients(row, 1) = bounded_pair((1 - ratio) / 2, (2 * ratio + 1) / 6);
  }
};

}  // namespace detail

/// The likelihood of a normal distribution. Its two outputs are the mean and the logarithm of the variance.
struct Normal {
  std::string_view name() const { return "reg:normal"; }
  NormalLoss metric() const { return {}; }

  int outputs(Index targets) const {
    detail::require_one_target(name(), targets);
    return 2;
  }

  template <Backend BackendT>
  void check(DeviceContext<BackendT>&, const Targets& targets) const {
    detail::refuse_upper_labels(name(), targets);
  }

  template <Backend BackendT>
  std::vector<float> base_score(const Team<BackendT>& team, const Targets& targets) const {
    const Real mean = detail::mean_label(team, targets);
    const Real variance = detail::weighted_sum(team, targets, detail::SquaredDistance{targets.labels, mean}) /
                          detail::total_weight(team, targets);
    return {mean.to_float(), log(max(variance, least_variance)).to_float()};
  }

  /// The mean's Hessian is the inverse of the variance. Unless that is near 1, it is rescaled, so that the labels' unit
  /// neither stalls the mean nor frees it from lambda and min_child_weight.
  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    const detail::Magnitudes deviations(team, round.targets, detail::total_weight(team, round.targets),
                                        detail::PredictedDeviation{round.margins});
    const Real variance = max(detail::square(deviations.quantile(0.95)), least_variance);
    team.context().for_each(
        out.rows, detail::NormalGradient{round.targets.labels, round.margins, max(variance * 0x1p-23, least_variance),
                                         variance >= 0.25 && variance <= 8 ? 1 : variance, out});
  }

 private:
  static constexpr double least_variance = 1e-30;
};

}  // namespace hedgerow::inline v1
