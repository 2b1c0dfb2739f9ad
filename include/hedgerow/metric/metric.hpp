// How good predictions are.
#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <string_view>

#include <hedgerow/data/dataset.hpp>

namespace hedgerow::inline v1 {

/// `evaluate` is collective and gives every rank the same value, whatever the order and division of the rows. It sees
/// predictions, after the objective's transform, with a column for each output.
template <class M, class B>
concept Metric = requires(const M metric, const Team<B>& team, Targets targets, MatrixView<const float> predictions) {
  { metric.name() } -> std::convertible_to<std::string_view>;
  { metric.evaluate(team, targets, predictions) } -> std::same_as<Real>;
};

/// Holds any Metric.
template <Backend B>
class AnyMetric {
 public:
  template <class M>
    requires(!std::same_as<M, AnyMetric> && Metric<M, B>)
  AnyMetric(M metric)
      : name_(metric.name()), evaluate_([metric](const auto&... arguments) { return metric.evaluate(arguments...); }) {}

  std::string_view name() const { return name_; }
  Real evaluate(const Team<B>& team, const Targets& targets, const MatrixView<const float>& predictions) const {
    return evaluate_(team, targets, predictions);
  }

 private:
  std::string name_;
  std::function<Real(const Team<B>&, const Targets&, const MatrixView<const float>&)> evaluate_;
};

}  // namespace hedgerow::inline v1
