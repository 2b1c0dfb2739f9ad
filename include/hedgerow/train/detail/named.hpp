// Objectives and metrics by their names in XGBoost.
#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/objective/any_objective.hpp>
#include <hedgerow/objective/classification.hpp>
#include <hedgerow/objective/normal.hpp>
#include <hedgerow/objective/quantiles.hpp>
#include <hedgerow/objective/regression.hpp>
#include <hedgerow/objective/survival.hpp>
#include <hedgerow/train/detail/named_order.hpp>
#include <hedgerow/train/settings.hpp>

namespace hedgerow::inline v1::detail {

/// The policy with its defaults, but for a field whose value was given.
template <class Policy, class ValueT>
Policy with_value(ValueT Policy::* field, std::string_view name, ValueReader& values) {
  Policy policy;
  values.read(name, policy.*field);
  return policy;
}

inline AcceleratedFailureTime failure_time_from(ValueReader& values) {
  auto objective = with_value(&AcceleratedFailureTime::scale, "aft_loss_distribution_scale", values);
  std::string noise(noise_names[0]);
  values.read("aft_loss_distribution", noise);
  const auto* found = std::ranges::find(noise_names, noise);
  require(found != std::end(noise_names), "aft_loss_distribution=", noise, " is not supported: use one of ",
          comma_separated(noise_names));
  objective.noise = static_cast<Noise>(found - std::begin(noise_names));
  return objective;
}

/// This and metric_named take their parameters from `values`, and the caller refuses any that neither read.
template <Backend BackendT>
AnyObjective<BackendT> objective_named(const Settings& settings, ValueReader& values) {
  const std::string_view name = task_of(settings.objective).objective;
  if (name == "multi:softprob") return Softprob(settings.num_class);
  if (name == "multi:softmax") return Softmax(settings.num_class);
  require(settings.num_class == 0 || settings.num_class == 1, "num_class=", settings.num_class, " does not fit ", name,
          ": leave it out, or use objective=multi:softprob");
  if (const auto ranking = ranking_objective_named<BackendT>(name, settings.eval_metric.empty(), values))
    return *ranking;
  if (name == "reg:squarederror") return SquaredError{};
  if (name == "reg:squaredlogerror") return SquaredLogError{};
  if (name == "reg:squaredlog1perror") return SquaredLog1pError{};
  if (name == "reg:normal") return Normal{};
  if (name == "reg:pseudohubererror") return with_value(&PseudoHuber::slope, "huber_slope", values);
  if (name == "reg:absoluteerror") return AbsoluteError{};
  if (name == "reg:quantileerror") return with_value(&Quantile::alphas, "quantile_alpha", values);
  if (name == "reg:expectileerror") return with_value(&Expectile::alphas, "expectile_alpha", values);
  if (name == "reg:logistic") return with_value(&LogisticRegression::scale_pos_weight, "scale_pos_weight", values);
  if (name == "reg:gamma") return Gamma{};
  if (name == "reg:tweedie") return with_value(&Tweedie::variance_power, "tweedie_variance_power", values);
  if (name == "count:poisson") return Poisson{settings.parameters.max_delta_step.value_or(Poisson{}.max_delta_step)};
  if (name == "binary:logistic") return with_value(&Logistic::scale_pos_weight, "scale_pos_weight", values);
  if (name == "binary:logitraw") return with_value(&LogisticRaw::scale_pos_weight, "scale_pos_weight", values);
  if (name == "binary:hinge") return Hinge{};
  if (name == "survival:cox") return Cox{};
  if (name == "survival:aft") return failure_time_from(values);
  throw InputError(join("the objective ", name, " can predict but not train"));
}

inline constexpr std::string_view metric_names[] = {"rmse",
                                                    "rmsle",
                                                    "mae",
                                                    "mape",
                                                    "mphe",
                                                    "quantile",
                                                    "expectile",
                                                    "poisson-nloglik",
                                                    "gamma-nloglik",
                                                    "gamma-deviance",
                                                    "tweedie-nloglik",
                                                    "normal-nloglik",
                                                    "logloss",
                                                    "error",
                                                    "mlogloss",
                                                    "merror",
                                                    "cox-nloglik",
                                                    "aft-nloglik",
                                                    "interval-regression-accuracy",
                                                    "auc",
                                                    "aucpr",
                                                    "ndcg",
                                                    "map",
                                                    "pre"};

/// Empty if there is no such metric of losses.
template <Backend BackendT>
std::optional<AnyMetric<BackendT>> loss_metric_named(std::string_view name, const Task& task, ValueReader& values) {
  if (name == "rmse") return Rmse{};
  if (name == "rmsle") return Rmsle{};
  if (name == "mae") return MeanAbsoluteError{};
  if (name == "mape") return MeanRelativeError{};
  if (name == "mphe") return with_value(&PseudoHuberLoss::slope, "huber_slope", values);
  if (name == "quantile") return with_value(&QuantileLoss::alphas, "quantile_alpha", values);
  if (name == "expectile") return with_value(&ExpectileLoss::alphas, "expectile_alpha", values);
  if (name == "poisson-nloglik") return PoissonLoss{};
  if (name == "gamma-nloglik") return GammaLoss{};
  if (name == "gamma-deviance") return GammaDeviance{};
  if (name == "tweedie-nloglik") return with_value(&TweedieLoss::variance_power, "tweedie_variance_power", values);
  if (name == "normal-nloglik") return NormalLoss{};
  if (name == "logloss") return LogLoss{.of_margins = task.objective == "binary:logitraw"};
  if (name == "error") return ErrorRate{};
  if (name == "mlogloss") return MulticlassLogLoss{};
  if (name == "merror") return MulticlassErrorRate{};
  if (name == "cox-nloglik") return CoxLoss{};
  if (name == "aft-nloglik") return failure_time_from(values).metric();
  if (name == "interval-regression-accuracy") return IntervalAccuracy{};
  const auto suffix = [&] {
    const auto number = parse_number<double>(name.substr(name.find('@') + 1));
    require(number.has_value(), "eval_metric=", name, " needs a number after the @");
    return *number;
  };
  if (name.starts_with("error@")) return ErrorRate{suffix()};
  if (name.starts_with("tweedie-nloglik@")) return TweedieLoss{suffix()};
  return std::nullopt;
}

/// Predictions of classes, censored times, intervals or spreads have metrics of their own, which fit no others.
inline void check_metric_fits_labels(std::string_view metric, const Task& task) {
  struct Family {
    std::string_view objectives;
    std::vector<std::string_view> metrics;
  };
  const Family families[] = {{"multi:", {"mlogloss", "merror"}},
                             {"reg:normal", {"normal-nloglik"}},
                             {"survival:cox", {"cox-nloglik"}},
                             {"survival:aft", {"aft-nloglik", "interval-regression-accuracy"}}};
  for (const auto& [objectives, metrics] : families) {
    const bool member = std::ranges::count(metrics, metric) > 0, wanted = task.objective.starts_with(objectives);
    require(member == wanted, "eval_metric=", metric, " does not fit ", task.objective,
            wanted ? ": use one of " : ": it needs an objective that begins with ",
            wanted ? comma_separated(metrics) : std::string(objectives));
  }
}

/// How many predictions of each label the objective makes, or the metric scores.
inline std::size_t predictions_per_label(std::string_view name, const Settings& settings) {
  std::vector<double> alphas = {0.5};
  const NamedValues given = objective_values(settings);
  ValueReader values(given);
  if (name == "quantile" || name == "reg:quantileerror") values.read("quantile_alpha", alphas);
  if (name == "expectile" || name == "reg:expectileerror") values.read("expectile_alpha", alphas);
  return alphas.size();
}

template <Backend BackendT>
AnyMetric<BackendT> metric_named(std::string_view name, const Settings& settings, ValueReader& values) {
  for (const HostMetric& own : settings.own_metrics) {
    if (own.name() == name) return own;
  }
  const Task& task = task_of(settings.objective);
  std::optional<AnyMetric<BackendT>> metric = order_metric_named<BackendT>(name, values);
  if (!metric) {
    metric = loss_metric_named<BackendT>(name, task, values);
    require(metric.has_value(), "unknown metric '", name, "': did you mean ",
            nearest_name(name.substr(0, name.find('@')), metric_names), "? The metrics are ",
            comma_separated(metric_names));
    check_metric_fits_labels(name, task);
  }
  const std::size_t made = predictions_per_label(task.objective, settings),
                    scored = predictions_per_label(name, settings);
  require(made == scored, "eval_metric=", name, " does not fit ", task.objective, ": it scores ", scored,
          " prediction(s) of each label, and the model makes ", made,
          ". Use quantile or expectile with as many alphas");
  return *metric;
}

}  // namespace hedgerow::inline v1::detail
