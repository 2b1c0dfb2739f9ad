// What a grower and a trainer are told.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <hedgerow/data/absent.hpp>

namespace hedgerow::inline v1 {

/// How a tree takes shape. The first two differ only in which splits they keep when `max_leaves` allows too few.
enum class GrowPolicy {
  depthwise,  ///< The shallowest, from left to right.
  lossguide,  ///< At each step the one with the most gain.
  symmetric,  ///< All the nodes of a level split by one rule.
};

/// How `subsample` draws rows.
enum class SamplingMethod {
  uniform,
  gradient_based,  ///< By the size of their derivatives, with weights that undo the bias.
};

/// How trees see a categorical feature of many categories.
enum class CatEncoding {
  native,  ///< As its categories, among which each node searches.
  target,  ///< As out-of-fold statistics of the label. The model still has sets of categories.
};

/// Where the value of a leaf comes from.
enum class LeafEstimation {
  newton,  ///< The criterion, which takes one step of Newton's method.
  exact,   ///< The quantile of its rows' residuals, for the absolute and the quantile errors.
};

/// Which earlier rounds dropout prefers.
enum class SampleType {
  uniform,
  weighted,  ///< Each in proportion to its trees' weight.
};

/// What a round's new trees count for beside those that it dropped.
enum class NormalizeType {
  tree,    ///< As much as each of those rounds.
  forest,  ///< As much as all of them together.
};

/// How a round fits several outputs.
enum class MultiStrategy {
  one_output_per_tree,
  multi_output_tree,  ///< One tree for them all, with a vector in each leaf.
};

/// The parameters of trees and of a run, which docs/parameters.md describes. A designated initialiser must name them in
/// this order.
struct Parameters {
  int max_depth = 6;
  int max_bin = 256;
  double eta = 0.3;
  double gamma = 0;
  double lambda = 1;
  double alpha = 0;
  double min_child_weight = 1;
  std::optional<double> max_delta_step = {};
  Index max_cat_to_onehot = 4;
  int max_cat_threshold = 64;
  GrowPolicy grow_policy = GrowPolicy::depthwise;
  int max_leaves = 0;
  double subsample = 1;
  SamplingMethod sampling_method = SamplingMethod::uniform;
  double colsample_bytree = 1;
  double colsample_bylevel = 1;
  double colsample_bynode = 1;
  std::vector<double> feature_weights = {};
  std::vector<int> monotone_constraints = {};
  std::vector<std::vector<int>> interaction_constraints = {};
  int num_parallel_tree = 1;
  std::vector<float> base_score = {};
  Index seed = 0;
  Index histogram_budget = Index{2} << 30;
  CatEncoding cat_encoding = CatEncoding::native;
  bool extra_trees = false;
  LeafEstimation leaf_estimation_method = LeafEstimation::newton;
  Absent absent = Absent::missing;
  double rate_drop = 0;
  bool one_drop = false;
  double skip_drop = 0;
  SampleType sample_type = SampleType::uniform;
  NormalizeType normalize_type = NormalizeType::tree;
  int min_data_in_leaf = 0;
  MultiStrategy multi_strategy = MultiStrategy::one_output_per_tree;
  double multi_projection_ratio = 1;
  std::optional<Index> page_budget = {};
  std::optional<Index> pinned_budget = {};
  std::string page_folder = {};
};

}  // namespace hedgerow::inline v1
