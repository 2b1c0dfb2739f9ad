// An objective's parameters, as XGBoost's document holds them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/io/detail/json.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

struct StoredParameter {
  std::string_view objectives;  ///< How their names begin.
  const char* object;
  const char* name;
  std::string_view usual;  ///< Written when the forest has no value. Empty for a list of alphas, which has no default.
  bool implied = false;    ///< Whether the usual value says nothing, and so is not read into the forest.
};

inline constexpr StoredParameter stored_parameters[] = {
    {"reg:squarederror", "reg_loss_param", "scale_pos_weight", "1", true},
    {"reg:logistic", "reg_loss_param", "scale_pos_weight", "1", true},
    {"reg:gamma", "reg_loss_param", "scale_pos_weight", "1", true},
    {"binary:logi", "reg_loss_param", "scale_pos_weight", "1", true},
    {"reg:pseudohubererror", "pseudo_huber_param", "huber_slope", "1"},
    {"reg:quantileerror", "quantile_loss_param", "quantile_alpha", ""},
    {"reg:expectileerror", "expectile_loss_param", "expectile_alpha", ""},
    {"reg:tweedie", "tweedie_regression_param", "tweedie_variance_power", "1.5"},
    {"count:poisson", "poisson_regression_param", "max_delta_step", "0"},
    {"survival:aft", "aft_loss_param", "aft_loss_distribution", "normal"},
    {"survival:aft", "aft_loss_param", "aft_loss_distribution_scale", "1"},
    {"rank:", "lambdarank_param", "lambdarank_pair_method", "topk"},
    {"rank:", "lambdarank_param", "lambdarank_num_pair_per_sample", "4294967295"},  // XGBoost's mark for unset
    {"rank:", "lambdarank_param", "lambdarank_normalization", "1"},
    {"rank:", "lambdarank_param", "lambdarank_score_normalization", "1"},
    {"rank:", "lambdarank_param", "ndcg_exp_gain", "1"},
    {"rank:", "lambdarank_param", "lambdarank_unbiased", "0", true},
    {"rank:", "lambdarank_param", "lambdarank_bias_norm", "1", true},
};

/// Estimates of position bias, which XGBoost looks for beside the parameters if lambdarank_unbiased is on. It never
/// reads their values, and a model that was trained here has none.
inline constexpr const char* bias_estimates[] = {"ti+", "tj-"};

inline bool is_debiased(const NamedValues& values) {
  bool debiased = false;
  ValueReader(values).read("lambdarank_unbiased", debiased);
  return debiased;
}

/// XGBoost takes the width of a prediction from the number of alphas, so a forest without them gets evenly spaced ones.
inline std::vector<double> alphas_of(const char* name, const Forest& forest) {
  std::vector<double> alphas(forest.outputs());
  for (int k = 0; k < forest.outputs(); ++k) alphas[k] = (k + 1.0) / (forest.outputs() + 1);
  ValueReader(forest.objective_parameters).read(name, alphas);
  require(length(alphas) == forest.outputs(), name, " has ", alphas.size(), " values, but the model has ",
          forest.outputs(), " outputs: give one for each");
  return alphas;
}

inline Json objective_document(const Forest& forest) {
  const Task& task = task_of(forest.objective);
  Json document = {{"name", task.objective}};
  for (const StoredParameter& stored : stored_parameters) {
    if (!task.objective.starts_with(stored.objectives)) continue;
    std::string text = stored.usual.empty() ? list_text(alphas_of(stored.name, forest)) : std::string(stored.usual);
    ValueReader(forest.objective_parameters).read(stored.name, text);
    document[stored.object][stored.name] = text;
  }
  if (task.multiclass()) document["softmax_multiclass_param"]["num_class"] = join(forest.outputs());
  if (task.objective.starts_with("rank:") && is_debiased(forest.objective_parameters)) {
    for (const char* name : bias_estimates) {
      std::vector<float> estimates;
      ValueReader(forest.objective_parameters).read(name, estimates);
      document[name] = packed(estimates);
    }
  }
  return document;
}

/// The `version` of every file that hedgerow 0.1 wrote.
inline std::vector<int> first_version() { return {3, 4, 0}; }

/// From 3.5 on, XGBoost raises the base score of two objectives to a floor.
inline std::vector<float> base_score_as_read(const Forest& forest) {
  std::vector<float> scores = forest.base_score;
  if (forest.objective != "count:poisson" && forest.objective != "reg:tweedie") return scores;
  for (float& score : scores) score = score >= 0 && score < least_mean ? least_mean : score;
  return scores;
}

/// Older versions of XGBoost lack some of the objects and some of their members.
inline void read_objective_parameters(const Json& document, Forest& forest) {
  NamedValues& values = forest.objective_parameters;
  for (const StoredParameter& stored : stored_parameters) {
    if (!forest.objective.starts_with(stored.objectives) || !document.contains(stored.object)) continue;
    const Json& object = document[stored.object];
    require(object.is_object(), "'", stored.object, "' is not an object");
    if (!object.contains(stored.name)) continue;
    const std::string text = text_member(object, stored.name);
    if (!stored.implied || text != stored.usual) values[stored.name] = text;
    if (stored.usual.empty()) alphas_of(stored.name, forest);  // which checks their number
  }
  if (!is_debiased(values)) return;
  for (const char* name : bias_estimates) {
    const std::vector<float> estimates = optional_array<float>(document, name);
    if (!estimates.empty()) values[name] = list_text(estimates);
  }
}

}  // namespace hedgerow::inline v1::detail
