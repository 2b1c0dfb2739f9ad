// XGBoost's parameters that have no counterpart here. None is ignored.
#pragma once

#include <string>
#include <string_view>

#include <hedgerow/core/detail/text.hpp>

namespace hedgerow::inline v1::detail {

struct Unsupported {
  std::string_view name;
  std::string_view fixed;  // the value that describes what happens here, if one does
  std::string_view remedy;
};

inline constexpr std::string_view for_linear = "it is for booster=gblinear, so leave it out";
inline constexpr std::string_view leave_out = "leave it out";

inline constexpr Unsupported unsupported_parameters[] = {
    {"gpu_id", "", "use device=cuda:N"},
    {"predictor", "", "device=cpu or device=cuda chooses where to predict"},
    {"n_gpus", "", "run one process for each GPU, as mpirun does, each with device=cuda"},
    {"fail_on_invalid_gpu_id", "true", "an absent GPU is always an error"},
    {"multi_output_tree", "", "use multi_strategy=multi_output_tree"},
    {"refresh_leaf", "true", "a refit always changes the leaves"},
    {"validate_parameters", "true", "parameters are always checked"},
    {"seed_per_iteration", "true", "each round's random numbers always come from the seed and its number"},
    {"disable_default_eval_metric", "false", "eval_metric replaces the default"},
    {"boost_from_average", "true", "give a base_score"},
    {"num_target", "", "give a column of labels for each target"},
    {"num_feature", "", "the data decides it"},
    {"missing", "nan", "mark missing values as NaN"},
    {"enable_categorical", "true", "a feature is categorical if the data says so"},
    {"max_cached_hist_node", "", "use histogram_budget, which is in bytes"},
    {"sketch_eps", "", "use max_bin"},
    {"single_precision_histogram", "", "histograms hold integers"},
    {"deterministic_histogram", "true", "histograms hold integers"},
    {"use_rmm", "false", "give the context an allocator"},
    {"use_cuda_async_pool", "", "give the context an allocator"},
    {"sparse_threshold", "", leave_out},
    {"extmem_single_page", "", leave_out},
    {"debug_synchronize", "", leave_out},
    {"opt_dense_col", "", "it is for tree_method=exact, so leave it out"},
    {"default_direction", "learn", "it is for tree_method=exact, so leave it out"},
    {"feature_selector", "", for_linear},
    {"top_k", "", for_linear},
};

/// Whether the name is one of those, with the value that is fixed here. With any other it raises an InputError.
inline bool has_fixed_value(std::string_view name, std::string_view value) {
  const std::string word = value == "1" ? "true" : value == "0" ? "false" : lower_case(value);
  for (const Unsupported& parameter : unsupported_parameters) {
    if (parameter.name != name) continue;
    require(!word.empty() && word == parameter.fixed, "XGBoost's ", name, "=", value,
            " is not supported: ", parameter.remedy);
    return true;
  }
  return false;
}

}  // namespace hedgerow::inline v1::detail
