// Objectives and metrics by their names in XGBoost.
#pragma once

#include <string_view>

#include <hedgerow/objective/classification.hpp>
#include <hedgerow/objective/regression.hpp>
#include <hedgerow/train/detail/named_order.hpp>
#include <hedgerow/train/settings.hpp>

namespace hedgerow::inline v1::detail {

/// Both take their parameters from `values`, and the caller refuses any that neither read.
template <Backend B>
AnyObjective<B> objective_named(const Settings& settings, ValueReader& values) {
  const Task& task = task_of(settings.objective);
  if (task.multiclass()) return Softprob(settings.num_class);
  require(settings.num_class == 0 || settings.num_class == 1, "num_class=", settings.num_class, " does not fit ",
          task.objective, ": leave it out, or use objective=multi:softprob");
  if (const auto ranking = ranking_objective_named<B>(task.objective, values)) return *ranking;
  if (task.objective == Logistic{}.name()) return Logistic{};
  return SquaredError{};
}

template <Backend B>
AnyMetric<B> metric_named(std::string_view name, const Settings& settings, ValueReader& values) {
  if (const auto metric = order_metric_named<B>(name, values)) return *metric;
  for (const AnyMetric<B>& metric : std::initializer_list<AnyMetric<B>>{Rmse{}, LogLoss{}, MulticlassLogLoss{}}) {
    if (metric.name() != name) continue;
    require((name == "mlogloss") == task_of(settings.objective).multiclass(), "eval_metric=", name, " does not fit ",
            settings.objective, ": mlogloss is the metric for several classes, and only for them");
    return metric;
  }
  throw InputError(join("the metric '", name, "' is not supported: use one of rmse, logloss, mlogloss"));
}

}  // namespace hedgerow::inline v1::detail
