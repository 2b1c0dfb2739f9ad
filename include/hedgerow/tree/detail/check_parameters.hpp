// What must hold of Parameters, and the part of them that a criterion is given.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/core/messages.hpp>
#include <hedgerow/data/bin_layout.hpp>
#include <hedgerow/tree/criterion.hpp>
#include <hedgerow/tree/parameters.hpp>

namespace hedgerow::inline v1::detail {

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

inline void check_symmetric(const Parameters& p) {
  require(p.max_depth >= 1 && p.max_depth <= 16,
          "a symmetric tree doubles with each level, whatever its rows: give a max_depth from 1 to 16");
  require(p.max_leaves == 0, "a symmetric tree splits whole levels, so it cannot keep to max_leaves: use max_depth");
  require(p.colsample_bynode == 1,
          "the nodes of a symmetric tree's level share one split, so they cannot each have a "
          "sample of features: use colsample_bylevel in place of colsample_bynode");
  require(!p.extra_trees, "extra_trees draws a threshold for each node, so a tree cannot also be symmetric");
  require(p.min_data_in_leaf <= 1,
          "a symmetric tree splits every node of a level, however few its rows, so it cannot keep to min_data_in_leaf");
}

inline void check_vector_leaves(const Parameters& p) {
  const auto refuse = [](bool given, std::string_view what) {
    require(!given, what, " is not supported with multi_strategy=multi_output_tree: leave out one or the other");
  };
  refuse(p.grow_policy == GrowPolicy::symmetric, "grow_policy=symmetric");
  refuse(p.extra_trees, "extra_trees");
  for (const int direction : p.monotone_constraints) refuse(direction != 0, "monotone_constraints");
}

/// What can be checked without the data.
inline void check_parameters(const Parameters& p) {
  check_amount("eta", p.eta);
  check_amount("gamma", p.gamma);
  check_amount("lambda", p.lambda);
  check_amount("alpha", p.alpha);
  check_amount("min_child_weight", p.min_child_weight);
  check_amount("max_delta_step", p.max_delta_step.value_or(0));
  double total_weight = 0;
  for (const double weight : p.feature_weights) {
    check_amount("an item of feature_weights", weight);
    total_weight += weight;
  }
  require(p.feature_weights.empty() || total_weight > 0,
          "feature_weights are all zero: give at least one feature a positive weight");

  const auto check_limit = [](std::string_view name, int value) {
    require(value >= 0, name, "=", value, " is out of range: use 1 or more, or 0 for no limit");
  };
  check_limit("max_depth", p.max_depth);
  check_limit("max_leaves", p.max_leaves);
  check_limit("min_data_in_leaf", p.min_data_in_leaf);
  require(p.min_data_in_leaf <= 1 || p.cat_encoding == CatEncoding::native,
          "with cat_encoding=target, rows take other paths in training than in the model, so its leaves cannot keep to "
          "min_data_in_leaf: use cat_encoding=native");

  const auto check_count = [](std::string_view name, Index value) {
    require(value >= 1, name, "=", value, " is out of range: use 1 or more");
  };
  check_count("max_cat_to_onehot", p.max_cat_to_onehot);
  check_count("max_cat_threshold", p.max_cat_threshold);
  check_count("num_parallel_tree", p.num_parallel_tree);
  check_count("histogram_budget", p.histogram_budget);

  const auto check_bytes = [](std::string_view name, Index value) {
    require(value >= 0, name, "=", value, " is out of range: use 0 or more bytes");
  };
  check_bytes("page_budget", p.page_budget.value_or(0));
  check_bytes("pinned_budget", p.pinned_budget.value_or(0));

  const auto check_share = [](std::string_view name, double value) {
    require(value > 0 && value <= 1, name, "=", value, " is out of range: use a share above 0 and at most 1");
  };
  check_share("subsample", p.subsample);
  check_share("colsample_bytree", p.colsample_bytree);
  check_share("colsample_bylevel", p.colsample_bylevel);
  check_share("colsample_bynode", p.colsample_bynode);
  check_share("multi_projection_ratio", p.multi_projection_ratio);
  require(p.multi_projection_ratio == 1 || p.multi_strategy == MultiStrategy::multi_output_tree,
          "multi_projection_ratio has no effect while each output has its own trees: set "
          "multi_strategy=multi_output_tree");
  require(p.feature_weights.empty() || p.colsample_bytree < 1 || p.colsample_bylevel < 1 || p.colsample_bynode < 1,
          "feature_weights has no effect while every feature is used: set colsample_bytree, colsample_bylevel or ",
          "colsample_bynode below 1");
  require(p.sampling_method == SamplingMethod::uniform || p.subsample < 1,
          "sampling_method=gradient_based has no effect while every row is used: set subsample below 1");

  const auto check_chance = [](std::string_view name, double value) {
    require(value >= 0 && value <= 1, name, "=", value, " is out of range: use a chance from 0 to 1");
  };
  check_chance("rate_drop", p.rate_drop);
  check_chance("skip_drop", p.skip_drop);

  if (p.grow_policy == GrowPolicy::symmetric) check_symmetric(p);
  if (p.multi_strategy == MultiStrategy::multi_output_tree) check_vector_leaves(p);
  for (const int direction : p.monotone_constraints) {
    require(direction >= -1 && direction <= 1, "monotone_constraints has ", direction,
            ": use 1 for a feature that the margin rises with, -1 where it falls, and 0 for a free one");
  }
}

/// `levels` has each feature's number of categories, or 0.
inline void check_against_features(const Parameters& p, std::span<const int> levels,
                                   std::span<const std::string> names) {
  const Index features = length(levels);
  require(p.feature_weights.empty() || length(p.feature_weights) == features, "feature_weights has ",
          p.feature_weights.size(), " items but there are ", features, " features: give one for each");
  require(length(p.monotone_constraints) <= features, "monotone_constraints has ", p.monotone_constraints.size(),
          " items but there are ", features, " features");
  for (Index feature = 0; feature < length(p.monotone_constraints); ++feature) {
    if (p.monotone_constraints[feature] == 0 || levels[feature] == 0) continue;
    throw InputError(join("monotone_constraints has ", p.monotone_constraints[feature], " for ",
                          describe_feature(feature, names),
                          ", whose categories have no order: give it 0, or make it numeric"));
  }
  for (const std::vector<int>& set : p.interaction_constraints) {
    for (const int feature : set) {
      require(feature >= 0 && feature < features, "interaction_constraints has the feature ", feature,
              ": use numbers from 0 to ", features - 1);
    }
  }
}

template <Backend BackendT>
void check_against_features(const Parameters& parameters, const BinLayout<BackendT>& layout) {
  std::vector<int> levels;
  for (const FeatureBins& bins : layout.features()) levels.push_back(bins.categorical ? bins.codes - 1 : 0);
  check_against_features(parameters, levels, layout.feature_names());
}

}  // namespace hedgerow::inline v1::detail
