// Parameters given as text, in XGBoost's names.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/core/device.hpp>
#include <hedgerow/model/links.hpp>
#include <hedgerow/train/parameters.hpp>

namespace hedgerow::inline v1 {

/// All that a Booster needs to know. Ranges are checked by the component that uses each value.
struct Settings {
  Parameters parameters = {};
  std::string objective = "reg:squarederror";
  std::string tree_method = "hist";  ///< Or "approx".
  int num_class = 0;
  NamedValues objective_parameters = {};  ///< Those of the objective and the metrics, such as quantile_alpha.
  Index num_round = 10;
  Index early_stopping_rounds = 0;            ///< For when the options of a call have none.
  std::vector<std::string> eval_metric = {};  ///< Empty for the objective's own.
  Device device = {};
  int nthread = 0;

  /// The defaults, with the objective of a model that is to be continued.
  static Settings of(const Forest& forest);

  /// Sets a parameter by its name or alias. `eval_metric` adds to the list; any other replaces an earlier value.
  /// An unknown name is an InputError that suggests the nearest one.
  void set(std::string_view name, std::string_view value);
};

namespace detail {

struct Setter {
  std::string_view name, alias;
  void (*set)(Settings&, const TypedValue&);
};

inline void check_tree_method(std::string_view method) {
  require(method != "gpu_hist", "tree_method=gpu_hist is no longer a method: use tree_method=hist device=cuda");
  require(method == "hist" || method == "approx", "tree_method=", method, " is not supported: use hist or approx");
}

inline void set_tree_method(Settings& settings, const TypedValue& value) {
  const std::string_view method = value.text == "auto" ? "hist" : value.text;
  check_tree_method(method);
  settings.tree_method = method;
}

inline void set_booster(Settings&, const TypedValue& value) {
  require(value.text == "gbtree", "booster=", value.text, " is not supported: use gbtree");
}

inline void add_metric(Settings& settings, const TypedValue& value) {
  if (std::ranges::count(settings.eval_metric, value.text) == 0) settings.eval_metric.emplace_back(value.text);
}

inline void set_threads(Settings& settings, const TypedValue& value) {
  value.read(settings.nthread);
  if (settings.nthread == -1) settings.nthread = 0;  // scikit-learn's way to ask for every core
}

/// Which of these the objective and the metrics take is known only when all are set.
inline void keep_for_objective(Settings& settings, const TypedValue& value) {
  settings.objective_parameters.insert_or_assign(std::string(value.name), value.text);
}

inline constexpr Setter setters[] = {
    {"objective", "", [](auto& to, auto& value) { to.objective = task_of(value.text).objective; }},
    {"num_class", "", [](auto& to, auto& value) { value.read(to.num_class); }},
    {"scale_pos_weight", "", keep_for_objective},
    {"huber_slope", "", keep_for_objective},
    {"quantile_alpha", "", keep_for_objective},
    {"expectile_alpha", "", keep_for_objective},
    {"tweedie_variance_power", "", keep_for_objective},
    {"aft_loss_distribution", "", keep_for_objective},
    {"aft_loss_distribution_scale", "", keep_for_objective},
    {"lambdarank_pair_method", "", keep_for_objective},
    {"lambdarank_num_pair_per_sample", "", keep_for_objective},
    {"lambdarank_normalization", "", keep_for_objective},
    {"lambdarank_score_normalization", "", keep_for_objective},
    {"ndcg_exp_gain", "", keep_for_objective},
    {"early_stopping_rounds", "", [](auto& to, auto& value) { value.read(to.early_stopping_rounds); }},
    {"num_round", "n_estimators", [](auto& to, auto& value) { value.read(to.num_round); }},
    {"eval_metric", "", add_metric},
    {"device", "", [](auto& to, auto& value) { to.device = Device::parse(value.text); }},
    {"nthread", "n_jobs", set_threads},
    {"tree_method", "", set_tree_method},
    {"booster", "", set_booster},
    {"seed", "random_state", [](auto& to, auto& value) { value.read(to.parameters.seed); }},
    {"max_depth", "", [](auto& to, auto& value) { value.read(to.parameters.max_depth); }},
    {"max_bin", "", [](auto& to, auto& value) { value.read(to.parameters.max_bin); }},
    {"eta", "learning_rate", [](auto& to, auto& value) { value.read(to.parameters.eta); }},
    {"gamma", "min_split_loss", [](auto& to, auto& value) { value.read(to.parameters.gamma); }},
    {"lambda", "reg_lambda", [](auto& to, auto& value) { value.read(to.parameters.lambda); }},
    {"alpha", "reg_alpha", [](auto& to, auto& value) { value.read(to.parameters.alpha); }},
    {"min_child_weight", "", [](auto& to, auto& value) { value.read(to.parameters.min_child_weight); }},
    {"max_delta_step", "", [](auto& to, auto& value) { value.read(to.parameters.max_delta_step); }},
    {"max_cat_to_onehot", "", [](auto& to, auto& value) { value.read(to.parameters.max_cat_to_onehot); }},
    {"max_cat_threshold", "", [](auto& to, auto& value) { value.read(to.parameters.max_cat_threshold); }},
    {"base_score", "", [](auto& to, auto& value) { value.read(to.parameters.base_score.emplace()); }},
    {"histogram_budget", "", [](auto& to, auto& value) { value.read(to.parameters.histogram_budget); }},
};

/// XGBoost's parameters that would be a misspelling of nothing here.
inline constexpr std::string_view unsupported_parameters[] = {"subsample",
                                                              "sampling_method",
                                                              "colsample_bytree",
                                                              "colsample_bylevel",
                                                              "colsample_bynode",
                                                              "grow_policy",
                                                              "max_leaves",
                                                              "monotone_constraints",
                                                              "interaction_constraints",
                                                              "num_parallel_tree",

                                                              "multi_strategy",
                                                              "updater",
                                                              "process_type",
                                                              "verbosity"};

[[noreturn]] inline void refuse_parameter(std::string_view name) {
  require(name != "gpu_id", "gpu_id is no longer a parameter: use device=cuda:N");
  require(name != "predictor",
          "predictor is no longer a parameter: device=cpu or device=cuda chooses where to predict");
  require(name != "n_gpus", "n_gpus is no longer a parameter: run one process for each GPU, as mpirun does, each with ",
          "device=cuda");
  require(std::ranges::count(unsupported_parameters, name) == 0, "XGBoost's parameter ", name,
          " is not supported: leave it out");
  std::vector<std::string_view> names;
  for (const Setter& setter : setters) {
    names.push_back(setter.name);
    if (!setter.alias.empty()) names.push_back(setter.alias);
  }
  throw InputError(join("unknown parameter '", name, "': did you mean ", nearest_name(name, names), "?"));
}

}  // namespace detail

inline Settings Settings::of(const Forest& forest) {
  Settings settings;
  settings.set("objective", forest.objective);
  if (detail::task_of(forest.objective).multiclass()) settings.num_class = forest.outputs();
  for (const auto& [name, text] : forest.objective_parameters) {
    if (std::ranges::count(detail::setters, name, &detail::Setter::name) > 0) settings.set(name, text);
  }
  return settings;
}

inline void Settings::set(std::string_view name, std::string_view value) {
  for (const detail::Setter& setter : detail::setters) {
    if (name == setter.name || (name == setter.alias && !name.empty())) return setter.set(*this, {name, value});
  }
  detail::refuse_parameter(name);
}

}  // namespace hedgerow::inline v1
