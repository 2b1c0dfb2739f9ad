// Parameters given as text, in XGBoost's names.
#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/collective/collective.hpp>
#include <hedgerow/core/device.hpp>
#include <hedgerow/metric/host_metric.hpp>
#include <hedgerow/model/detail/links.hpp>
#include <hedgerow/train/detail/unsupported.hpp>
#include <hedgerow/train/options.hpp>
#include <hedgerow/tree/detail/parameter_text.hpp>

namespace hedgerow::inline v1 {

/// All that a Booster needs to know. Ranges are checked by the component that uses each value.
struct Settings {
  Parameters parameters = {};
  std::string objective = "reg:squarederror";  ///< By its name in XGBoost.
  std::string tree_method = "hist";            ///< Or "approx".
  int num_class = 0;                           ///< For multi:softprob and multi:softmax.
  NamedValues objective_parameters = {};       ///< Those of the objective and the metrics, such as quantile_alpha.
  /// Those that a continued model stores. They serve where the above has none, and are no error if nothing takes them.
  NamedValues inherited_parameters = {};
  Index num_round = 10;                       ///< The most rounds that a fit adds.
  Index early_stopping_rounds = 0;            ///< For when the options of a call have none.
  std::vector<std::string> eval_metric = {};  ///< Empty for the objective's own.
  Device device = {};
  int nthread = 0;  ///< CPU threads; 0 is one for each usable core.

  // For the program that connects the ranks to act on.
  std::string collective = "auto";  ///< Or "nccl" or "staged": how GPUs talk.
  std::chrono::milliseconds collective_timeout = CollectiveOptions{}.timeout;  ///< As text, it is in seconds.

  int verbosity = 1;  ///< From 0 to 3, for the program to act on: the library never prints.

  /// Whether a fit refits the leaves of the model that it is given to continue. As text, it is process_type=update.
  bool refit = false;

  double early_stopping_tolerance = 0;  ///< For when the options of a call have none.
  /// The share of the training rows that a fit holds out, and scores as its first validation set, "held_out".
  double validation_fraction = 0;
  std::vector<HostMetric> own_metrics = {};  ///< Further metrics that `eval_metric` may name.

  /// The defaults, with the objective, num_parallel_tree and absent of a model that is to be continued.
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

/// Dropout needs only its own parameters.
inline void check_booster(Settings&, const TypedValue& value) {
  require(value.text == "gbtree" || value.text == "dart", "XGBoost's booster=", value.text,
          " is not supported: use gbtree or dart");
}

inline void set_process_type(Settings& settings, const TypedValue& value) {
  require(value.text == "default" || value.text == "update", "process_type='", value.text,
          "' is not one of default, update");
  settings.refit = value.text == "update";
}

inline void set_updater(Settings& settings, const TypedValue& value) {
  require(value.text == "refresh", "XGBoost's updater=", value.text,
          " is not supported: choose with tree_method and device");
  settings.refit = true;
}

inline void set_verbosity(Settings& settings, const TypedValue& value) {
  int level = 0;
  value.read(level);
  require(level >= 0 && level <= 3, "verbosity=", level, " is out of range: use 0 to 3");
  settings.verbosity = level;
}

inline void set_collective(Settings& settings, const TypedValue& value) {
  require(value.text == "auto" || value.text == "nccl" || value.text == "staged", "collective='", value.text,
          "' is not one of auto, nccl, staged");
  settings.collective = value.text;
}

inline void set_timeout(Settings& settings, const TypedValue& value) {
  double seconds = 0;
  value.read(seconds);
  require(seconds >= 1e-3 && seconds <= 1e6, "collective_timeout=", value.text,
          " is out of range: use 0.001 to 1000000 seconds");
  settings.collective_timeout = std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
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
    {"lambdarank_unbiased", "", keep_for_objective},
    {"lambdarank_bias_norm", "", keep_for_objective},
    {"ndcg_exp_gain", "", keep_for_objective},
    {"early_stopping_rounds", "", [](auto& to, auto& value) { value.read(to.early_stopping_rounds); }},
    {"early_stopping_tolerance", "", [](auto& to, auto& value) { value.read(to.early_stopping_tolerance); }},
    {"validation_fraction", "", [](auto& to, auto& value) { value.read(to.validation_fraction); }},
    {"num_round", "n_estimators", [](auto& to, auto& value) { value.read(to.num_round); }},
    {"eval_metric", "", add_metric},
    {"device", "", [](auto& to, auto& value) { to.device = Device::parse(value.text); }},
    {"nthread", "n_jobs", set_threads},
    {"tree_method", "", set_tree_method},
    {"booster", "", check_booster},
    {"process_type", "", set_process_type},
    {"updater", "", set_updater},
    {"collective", "", set_collective},
    {"collective_timeout", "", set_timeout},
    {"verbosity", "", set_verbosity},
};

/// Returns whether the name is that of a field of Parameters.
inline bool set_parameter(Parameters& parameters, const TypedValue& value) {
  bool found = false;
  for_each_parameter(parameters, [&]<class Field>(std::string_view name, std::string_view alias, Field& field) {
    if (value.name != name && value.name != alias) return;
    if constexpr (std::is_enum_v<Field>) {
      value.read(field, names_of(field));
    } else {
      value.read(field);
    }
    found = true;
  });
  // An empty list of sets leaves every feature on its own, where an empty text means no constraints.
  if (value.name == "interaction_constraints" && parameters.interaction_constraints.empty() &&
      !trimmed(value.text).empty())
    parameters.interaction_constraints.emplace_back();
  return found;
}

inline NamedValues objective_values(const Settings& settings) {
  NamedValues values = settings.objective_parameters;
  values.insert(settings.inherited_parameters.begin(), settings.inherited_parameters.end());
  return values;
}

[[noreturn]] inline void refuse_unknown(std::string_view typed) {
  std::vector<std::string_view> names;
  const auto add = [&](std::string_view name, std::string_view alias, const auto&) {
    names.push_back(name);
    if (!alias.empty()) names.push_back(alias);
  };
  const Parameters parameters{};
  for_each_parameter(parameters, add);
  for (const Setter& setter : setters) add(setter.name, setter.alias, setter);
  throw InputError(join("unknown parameter '", typed, "': did you mean ", nearest_name(typed, names), "?"));
}

}  // namespace detail

inline Settings Settings::of(const Forest& forest) {
  Settings settings;
  settings.set("objective", forest.objective);
  if (detail::task_of(forest.objective).multiclass()) settings.num_class = forest.outputs();
  settings.parameters.num_parallel_tree = static_cast<int>(detail::parallel_trees_of(forest));
  detail::ValueReader(forest.objective_parameters).read("max_delta_step", settings.parameters.max_delta_step);
  settings.parameters.absent = forest.absent();
  settings.inherited_parameters = forest.objective_parameters;
  return settings;
}

inline void Settings::set(std::string_view name, std::string_view value) {
  require(!name.empty(), "the value '", value, "' has no name: write name=value");
  for (const detail::Setter& setter : detail::setters) {
    if (name == setter.name || name == setter.alias) return setter.set(*this, {name, value});
  }
  if (!detail::set_parameter(parameters, {name, value}) && !detail::has_fixed_value(name, value))
    detail::refuse_unknown(name);
}

}  // namespace hedgerow::inline v1
