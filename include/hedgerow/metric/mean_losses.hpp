// Metrics that are a weighted mean over rows.
#pragma once

#include <string_view>

#include <hedgerow/metric/metric.hpp>

namespace hedgerow::inline v1 {
namespace detail {

template <class M>
struct LossOfRow {
  const float* labels;
  MatrixView<const float> predictions;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return M::loss(predictions.slice(row, 1), labels[row]); }
};

template <class M, Backend B>
Real mean_loss(const Team<B>& team, const Targets& targets, const MatrixView<const float>& predictions) {
  const Real sum = weighted_sum(team, targets, LossOfRow<M>{targets.labels.data(), predictions});
  return sum / total_weight(team, targets);
}

/// Bounded as in XGBoost, so that one certain mistake does not make a mean infinite.
HEDGEROW_HOST_DEVICE inline Real surprise(Real probability) { return -log(max(probability, 1e-16)); }

}  // namespace detail

struct Rmse {
  std::string_view name() const { return "rmse"; }

  HEDGEROW_HOST_DEVICE static Real loss(const MatrixView<const float>& row, float label) {
    const Real error = Real(row(0, 0)) - label;
    return error * error;
  }

  template <Backend B>
  Real evaluate(const Team<B>& team, const Targets& targets, const MatrixView<const float>& predictions) const {
    return sqrt(detail::mean_loss<Rmse>(team, targets, predictions));
  }
};

struct LogLoss {
  std::string_view name() const { return "logloss"; }

  HEDGEROW_HOST_DEVICE static Real loss(const MatrixView<const float>& row, float label) {
    const Real p = row(0, 0), y = label;
    if (y == 0 || y == 1) return detail::surprise(y == 1 ? p : 1 - p);  // one logarithm instead of two
    return y * detail::surprise(p) + (1 - y) * detail::surprise(1 - p);
  }

  template <Backend B>
  Real evaluate(const Team<B>& team, const Targets& targets, const MatrixView<const float>& predictions) const {
    return detail::mean_loss<LogLoss>(team, targets, predictions);
  }
};

struct MulticlassLogLoss {
  std::string_view name() const { return "mlogloss"; }

  HEDGEROW_HOST_DEVICE static Real loss(const MatrixView<const float>& row, float label) {
    const bool known = label >= 0 && label < static_cast<float>(row.columns);
    return detail::surprise(known ? row(0, static_cast<Index>(label)) : 0);
  }

  template <Backend B>
  Real evaluate(const Team<B>& team, const Targets& targets, const MatrixView<const float>& predictions) const {
    return detail::mean_loss<MulticlassLogLoss>(team, targets, predictions);
  }
};

}  // namespace hedgerow::inline v1
