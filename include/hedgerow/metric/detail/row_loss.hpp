// The loss of one row under each of the mean metrics. The formula is chosen at run time, so they share one kernel.
#pragma once

#include <span>
#include <string_view>

#include <hedgerow/metric/detail/label_rules.hpp>
#include <hedgerow/metric/metric.hpp>
#include <hedgerow/model/detail/links.hpp>

namespace hedgerow::inline v1::detail {

enum class Formula {
  squared,
  squared_log,
  absolute,
  relative,
  pseudo_huber,
  quantile,
  expectile,
  poisson,
  gamma,
  gamma_deviance,
  tweedie,
  normal,
  cross_entropy,
  cross_entropy_of_margin,
  mistake,
  class_cross_entropy,
  class_mistake,
};

/// The negative logarithm, bounded as in XGBoost so that one certain mistake does not make a mean infinite.
HEDGEROW_HOST_DEVICE inline Real surprise(Real probability) { return -log(max(probability, 1e-16)); }

/// Keeps a prediction where log(1 + prediction) is finite.
HEDGEROW_HOST_DEVICE inline Real above_minus_one(Real prediction) { return max(prediction, -1 + 1e-6); }

HEDGEROW_HOST_DEVICE inline Real square(Real x) { return x * x; }

HEDGEROW_HOST_DEVICE inline Real cross_entropy(Real p, Real y) {
  if (y == 0 || y == 1) return surprise(y == 1 ? p : 1 - p);  // one logarithm instead of two
  return y * surprise(p) + (1 - y) * surprise(1 - p);
}

/// Without the terms that depend on the label alone. At a power of 1 the general form divides by zero.
HEDGEROW_HOST_DEVICE inline Real tweedie_loss(Real p, Real y, Real power) {
  p = max(p, 1e-16);
  if (power == 1) return p - y * log(p);
  return exp((1 - power) * log(p)) * (p / (2 - power) - y / (1 - power));
}

/// NaN for a label that the formula cannot take.
struct RowLoss {
  Formula formula;
  Real parameter;
  MatrixView<const float> labels;
  MatrixView<const float> predictions;

  HEDGEROW_HOST_DEVICE Real operator()(Index row) const {
    constexpr double refused = not_a_number, tiny = 1e-6;
    const float label = labels(row, 0);
    const Real y = label, p = predictions(row, 0), error = p - y;
    const bool share = y >= 0 && y <= 1;
    switch (formula) {
      case Formula::squared:
        return square(error);
      case Formula::squared_log:
        return y > -1 ? square(log1p(above_minus_one(p)) - log1p(y)) : refused;
      case Formula::absolute:
        return abs(error);
      case Formula::relative:
        return y != 0 ? abs(error / y) : refused;
      case Formula::pseudo_huber:
        return square(error) / (1 + sqrt(1 + square(error / parameter)));
      case Formula::quantile:
        return (error >= 0 ? 1 - parameter : parameter) * abs(error);
      case Formula::expectile:
        return (error >= 0 ? 1 - parameter : parameter) * square(error);
      case Formula::poisson:
        return y >= 0 ? tweedie_loss(p, y, 1) + log_gamma(y + 1) : refused;
      case Formula::gamma:
        return y >= 0 ? y / max(p, tiny) + log(max(p, tiny)) : refused;
      case Formula::gamma_deviance:
        return y >= 0 ? 2 * (log((p + tiny) / (y + tiny)) - error / (p + tiny)) : refused;
      case Formula::tweedie:
        return y >= 0 ? tweedie_loss(p, y, parameter) : refused;
      case Formula::normal:
        return log_root_two_pi +
               (predictions(row, 1) + (error == 0 ? 0 : square(error) * exp(-predictions(row, 1)))) / 2;
      case Formula::cross_entropy:
        return share ? cross_entropy(p, y) : refused;
      case Formula::cross_entropy_of_margin:
        return share ? softplus(p) - y * p : refused;
      case Formula::mistake:
        return !share ? refused : p > parameter ? 1 - y : y;
      case Formula::class_cross_entropy:
        if (!IsWholeBelow{predictions.columns}(label)) return refused;
        return surprise(predictions(row, static_cast<Index>(label)));
      case Formula::class_mistake:
        if (!IsWholeBelow{predictions.columns}(label)) return refused;
        return best_class(predictions, row) != static_cast<Index>(label) ? 1 : 0;
    }
    return refused;
  }
};

/// What a mean metric computes, and what its errors say that it needs.
struct MeanLoss {
  std::string_view name;
  Formula formula;
  std::string_view needs = "finite predictions";

  /// The weighted mean over rows, targets and parameters. Each parameter has a column of predictions for each target.
  template <Backend BackendT>
  Real of(const Team<BackendT>& team, const Evaluation& rows, std::span<const double> parameters) const {
    const MatrixView<const float>& labels = rows.targets.labels;
    const auto& predictions = formula == Formula::cross_entropy_of_margin ? rows.margins : rows.predictions;
    const bool classes = formula == Formula::class_cross_entropy || formula == Formula::class_mistake;
    const Index terms = labels.columns * length(parameters), per_term = formula == Formula::normal ? 2 : 1;
    team.agree([&] {
      require(classes ? terms == 1 && predictions.columns > 1 : terms * per_term == predictions.columns,
              "eval_metric=", name, " does not fit a model with ", predictions.columns, " output(s) for ",
              labels.columns, " target(s): it needs ",
              classes ? "one for each class of one target" : join(terms * per_term));
    });
    Real sum = 0;
    for (Index k = 0; k < terms; ++k) {
      sum += weighted_sum(team, rows.targets,
                          RowLoss{formula, parameters[k / labels.columns], column_of(labels, k % labels.columns),
                                  classes ? predictions : columns_of(predictions, k * per_term, per_term)});
    }
    team.agree([&] {
      require(!is_nan(sum), "eval_metric=", name, " does not fit these labels or predictions: it needs ", needs);
    });
    return sum / (total_weight(team, rows.targets) * static_cast<double>(terms));
  }

  template <Backend BackendT>
  Real of(const Team<BackendT>& team, const Evaluation& rows, double parameter = 0) const {
    return of(team, rows, std::span<const double>(&parameter, 1));
  }
};

}  // namespace hedgerow::inline v1::detail
