// Metrics that are a weighted mean over rows.
#pragma once

#include <string_view>

#include <hedgerow/metric/metric.hpp>

namespace hedgerow::inline v1 {
namespace detail {

template <class M>
struct LossOfRow {
  MatrixView<const float> labels;
  MatrixView<const float> predictions;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return M::loss(predictions.slice(row, 1), labels(row, 0)); }
};

template <class M, Backend B>
Real mean_loss(const Team<B>& team, const Targets& targets, const MatrixView<const float>& predictions) {
  require((predictions.columns > 1) == M::multiclass, "eval_metric=", M{}.name(), " does not fit a model with ",
          predictions.columns, " output(s): it needs ", M::needs);
  const Real sum = weighted_sum(team, targets, LossOfRow<M>{targets.labels, predictions});
  require(!is_nan(sum), "eval_metric=", M{}.name(), " does not fit these labels or predictions: it needs ", M::needs);
  return sum / total_weight(team, targets);
}

/// Bounded as in XGBoost, so that one certain mistake does not make a mean infinite.
HEDGEROW_HOST_DEVICE inline Real surprise(Real probability) { return -log(max(probability, 1e-16)); }

}  // namespace detail

struct Rmse {
  static constexpr bool multiclass = false;
  static constexpr std::string_view needs = "one finite prediction for each row";
  std::string_view name() const { return "rmse"; }

  HEDGEROW_HOST_DEVICE static Real loss(const MatrixView<const float>& row, float label) {
    const Real error = Real(row(0, 0)) - label;
    return error * error;
  }

  template <Backend B>
  Real evaluate(const Team<B>& team, const Evaluation& rows) const {
    return sqrt(detail::mean_loss<Rmse>(team, rows.targets, rows.predictions));
  }
};

struct LogLoss {
  static constexpr bool multiclass = false;
  static constexpr std::string_view needs = "one prediction for each row, and labels from 0 to 1";
  std::string_view name() const { return "logloss"; }

  HEDGEROW_HOST_DEVICE static Real loss(const MatrixView<const float>& row, float label) {
    const Real p = row(0, 0), y = label;
    if (y == 0 || y == 1) return detail::surprise(y == 1 ? p : 1 - p);  // one logarithm instead of two
    if (y < 0 || y > 1) return detail::not_a_number;
    return y * detail::surprise(p) + (1 - y) * detail::surprise(1 - p);
  }

  template <Backend B>
  Real evaluate(const Team<B>& team, const Evaluation& rows) const {
    return detail::mean_loss<LogLoss>(team, rows.targets, rows.predictions);
  }
};

struct MulticlassLogLoss {
  static constexpr bool multiclass = true;
  static constexpr std::string_view needs = "a probability for each class, and labels that are classes";
  std::string_view name() const { return "mlogloss"; }

  HEDGEROW_HOST_DEVICE static Real loss(const MatrixView<const float>& row, float label) {
    const bool known = label >= 0 && label < static_cast<float>(row.columns);
    return known ? detail::surprise(row(0, static_cast<Index>(label))) : detail::not_a_number;
  }

  template <Backend B>
  Real evaluate(const Team<B>& team, const Evaluation& rows) const {
    return detail::mean_loss<MulticlassLogLoss>(team, rows.targets, rows.predictions);
  }
};

}  // namespace hedgerow::inline v1
