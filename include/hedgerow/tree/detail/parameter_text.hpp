// The fields of Parameters by their names.
#pragma once

#include <array>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <hedgerow/core/detail/typed_values.hpp>
#include <hedgerow/tree/parameters.hpp>

namespace hedgerow::inline v1::detail {

inline std::array<std::string_view, 3> names_of(GrowPolicy) { return {"depthwise", "lossguide", "symmetric"}; }
inline std::array<std::string_view, 2> names_of(LeafEstimation) { return {"newton", "exact"}; }
inline std::array<std::string_view, 2> names_of(SamplingMethod) { return {"uniform", "gradient_based"}; }
inline std::array<std::string_view, 2> names_of(CatEncoding) { return {"native", "target"}; }
inline std::array<std::string_view, 2> names_of(Absent) { return {"missing", "zero"}; }
inline std::array<std::string_view, 2> names_of(SampleType) { return {"uniform", "weighted"}; }
inline std::array<std::string_view, 2> names_of(NormalizeType) { return {"tree", "forest"}; }
inline std::array<std::string_view, 2> names_of(MultiStrategy) { return {"one_output_per_tree", "multi_output_tree"}; }

/// Calls `visit(name, alias, field)` on the parameters that all ranks must share.
template <class ParametersT, class Visit>
void for_each_shared_parameter(ParametersT& p, Visit visit) {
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
  visit("cat_encoding", "", p.cat_encoding);
  visit("extra_trees", "", p.extra_trees);
  visit("leaf_estimation_method", "", p.leaf_estimation_method);
  visit("absent", "", p.absent);
  visit("rate_drop", "", p.rate_drop);
  visit("one_drop", "", p.one_drop);
  visit("skip_drop", "", p.skip_drop);
  visit("sample_type", "", p.sample_type);
  visit("normalize_type", "", p.normalize_type);
  visit("min_data_in_leaf", "min_child_samples", p.min_data_in_leaf);
  visit("multi_strategy", "", p.multi_strategy);
  visit("multi_projection_ratio", "", p.multi_projection_ratio);
}

/// The same on every parameter, with those that each rank sets for itself.
template <class ParametersT, class Visit>
void for_each_parameter(ParametersT& p, Visit visit) {
  for_each_shared_parameter(p, visit);
  visit("page_budget", "", p.page_budget);
  visit("pinned_budget", "", p.pinned_budget);
  visit("page_folder", "", p.page_folder);
}

template <class ValueT>
std::string value_text(const ValueT& value) {
  if constexpr (std::is_enum_v<ValueT>) {
    return std::string(names_of(value).at(static_cast<std::size_t>(value)));
  } else if constexpr (std::is_arithmetic_v<ValueT>) {
    return join(value);
  } else if constexpr (std::same_as<ValueT, std::optional<double>>) {
    return value ? join(*value) : "the default";
  } else {
    return list_text(value);
  }
}

/// The parameters that ranks share, as name=value.
inline std::vector<std::string> describe(const Parameters& parameters) {
  std::vector<std::string> texts;
  for_each_shared_parameter(parameters, [&](std::string_view name, std::string_view, const auto& value) {
    texts.push_back(join(name, "=", value_text(value)));
  });
  return texts;
}

}  // namespace hedgerow::inline v1::detail
