// What a grower and a trainer are told.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/core/detail/typed_values.hpp>
#include <hedgerow/tree/criterion.hpp>

namespace hedgerow::inline v1 {

/// Which splits a tree keeps when `max_leaves` allows too few.
enum class GrowPolicy {
  depthwise,  ///< The shallowest, from left to right.
  lossguide,  ///< At each step the one with the most gain.
};

/// How `subsample` draws rows.
enum class SamplingMethod {
  uniform,         ///< With equal chances.
  gradient_based,  ///< By the size of their derivatives, with weights that undo the bias.
};

/// XGBoost's names, defaults and meanings, which docs/parameters.md gives.
struct Parameters {
  int max_depth = 6;                               ///< 0 is no limit.
  int max_bin = 256;                               ///< Codes for each feature, one of which is for missing values.
  double eta = 0.3;                                ///< The learning rate, which multiplies each leaf.
  double gamma = 0;                                ///< The least gain of a split.
  double lambda = 1;                               ///< The L2 penalty on leaves.
  double alpha = 0;                                ///< The L1 penalty on leaves.
  double min_child_weight = 1;                     ///< The least sum of Hessians in a child.
  std::optional<double> max_delta_step = {};       ///< 0 is no limit, and is the default except for count:poisson.
  int max_cat_to_onehot = 4;                       ///< A feature with fewer categories is split one from the rest.
  int max_cat_threshold = 64;                      ///< The most categories that a split sends right.
  GrowPolicy grow_policy = GrowPolicy::depthwise;  ///< Which splits `max_leaves` keeps.
  int max_leaves = 0;                              ///< 0 is no limit.
  double subsample = 1;                            ///< The share of the rows that a tree is grown on.
  SamplingMethod sampling_method = SamplingMethod::uniform;    ///< How they are drawn.
  double colsample_bytree = 1;                                 ///< The share of the features that a tree may use.
  double colsample_bylevel = 1;                                ///< The share of its tree's that a level may use.
  double colsample_bynode = 1;                                 ///< The share of its level's that a node may use.
  std::vector<double> feature_weights = {};                    ///< For column sampling: one for each feature, or none.
  std::vector<int> monotone_constraints = {};                  ///< 1 rises, -1 falls, and 0 or no entry is free.
  std::vector<std::vector<int>> interaction_constraints = {};  ///< The sets of features that may share a path.
  int num_parallel_tree = 1;                                   ///< Trees for each output in a round.
  std::vector<float> base_score = {};  ///< One for all outputs, or one for each. Without it, the objective fits them.
  Index seed = 0;                      ///< Of every draw.
  /// Histograms keep to this many bytes, or to two nodes' if that is more. It changes speed and never the model.
  Index histogram_budget = Index{2} << 30;
};

namespace detail {

inline std::vector<std::string_view> names_of(GrowPolicy) { return {"depthwise", "lossguide"}; }
inline std::vector<std::string_view> names_of(SamplingMethod) { return {"uniform", "gradient_based"}; }

/// Calls `visit(name, alias, field)`.
template <class P, class Visit>
void for_each_parameter(P& p, Visit visit) {
  visit("max_depth", "", p.max_depth);
  visit("max_bin", "", p.max_bin);
  visit("eta", "learning_rate", p.eta);
  visit("gamma", "min_split_loss", p.gamma);
  visit("lambda", "reg_lambda", p.lambda);
  visit("alpha", "reg_alpha", p.alpha);
  visit("min_child_weight", "", p.min_child_weight);
  visit("max_delta_step", "", p.max_delta_step);
  visit("max_cat_to_onehot", "", p.max_cat_to_onehot);
  visit("max_cat_threshold", "", p.max_cat_threshold);
  visit("grow_policy", "", p.grow_policy);
  visit("max_leaves", "", p.max_leaves);
  visit("subsample", "", p.subsample);
  visit("sampling_method", "", p.sampling_method);
  visit("colsample_bytree", "", p.colsample_bytree);
  visit("colsample_bylevel", "", p.colsample_bylevel);
  visit("colsample_bynode", "", p.colsample_bynode);
  visit("feature_weights", "", p.feature_weights);
  visit("monotone_constraints", "", p.monotone_constraints);
  visit("interaction_constraints", "", p.interaction_constraints);
  visit("num_parallel_tree", "", p.num_parallel_tree);
  visit("base_score", "", p.base_score);
  visit("seed", "random_state", p.seed);
  visit("histogram_budget", "", p.histogram_budget);
}

template <class T>
std::string value_text(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return std::string(names_of(value).at(static_cast<std::size_t>(value)));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return join(value);
  } else if constexpr (std::same_as<T, std::optional<double>>) {
    return value ? join(*value) : "the default";
  } else {
    return list_text(value);
  }
}

/// As name=value.
inline std::vector<std::string> describe(const Parameters& parameters) {
  std::vector<std::string> texts;
  for_each_parameter(parameters, [&](std::string_view name, std::string_view, const auto& value) {
    texts.push_back(join(name, "=", value_text(value)));
  });
  return texts;
}

inline Regularisation regularisation_of(const Parameters& p) {
  return {p.gamma,
          p.lambda,
          p.alpha,
          p.min_child_weight,
          p.max_delta_step.value_or(0),
          p.max_cat_to_onehot,
          p.max_cat_threshold};
}

inline void check_amount(std::string_view name, double value) {
  require(value >= 0 && value <= largest_float, name, "=", value, " is out of range: use a finite number from 0");
}

/// What can be checked without the data.
inline void check_parameters(const Parameters& p) {
  check_amount("eta", p.eta);
  check_amount("gamma", p.gamma);
  check_amount("lambda", p.lambda);
  check_amount("alpha", p.alpha);
  check_amount("min_child_weight", p.min_child_weight);
  check_amount("max_delta_step", p.max_delta_step.value_or(0));
  for (const double weight : p.feature_weights) check_amount("an item of feature_weights", weight);
  require(p.feature_weights.empty() || std::ranges::max(p.feature_weights) > 0,
          "feature_weights are all zero: give at least one feature a positive weight");

  const auto check_limit = [](std::string_view name, int value) {
    require(value >= 0, name, "=", value, " is out of range: use 1 or more, or 0 for no limit");
  };
  check_limit("max_depth", p.max_depth);
  check_limit("max_leaves", p.max_leaves);

  const auto check_count = [](std::string_view name, Index value) {
    require(value >= 1, name, "=", value, " is out of range: use 1 or more");
  };
  check_count("max_cat_to_onehot", p.max_cat_to_onehot);
  check_count("max_cat_threshold", p.max_cat_threshold);
  check_count("num_parallel_tree", p.num_parallel_tree);
  check_count("histogram_budget", p.histogram_budget);

  const auto check_share = [](std::string_view name, double value) {
    require(value > 0 && value <= 1, name, "=", value, " is out of range: use a share above 0 and at most 1");
  };
  check_share("subsample", p.subsample);
  check_share("colsample_bytree", p.colsample_bytree);
  check_share("colsample_bylevel", p.colsample_bylevel);
  check_share("colsample_bynode", p.colsample_bynode);
  require(p.feature_weights.empty() || std::min({p.colsample_bytree, p.colsample_bylevel, p.colsample_bynode}) < 1,
          "feature_weights has no effect while every feature is used: set colsample_bytree, colsample_bylevel or ",
          "colsample_bynode below 1");
  require(p.sampling_method == SamplingMethod::uniform || p.subsample < 1,
          "sampling_method=gradient_based has no effect while every row is used: set subsample below 1");

  for (const int direction : p.monotone_constraints) {
    require(direction >= -1 && direction <= 1, "monotone_constraints has ", direction,
            ": use 1 for a feature that the margin rises with, -1 where it falls, and 0 for a free one");
  }
}

}  // namespace detail
}  // namespace hedgerow::inline v1
