// What a grower and a trainer are told.
#pragma once

#include <optional>
#include <vector>

#include <hedgerow/core/config.hpp>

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

/// XGBoost's names, defaults and meanings, which docs/parameters.md gives.
struct Parameters {
  int max_depth = 6;                          ///< 0 is no limit.
  int max_bin = 256;                          ///< Codes for each feature, one of which is for missing values.
  double eta = 0.3;                           ///< The learning rate, which multiplies each leaf.
  double gamma = 0;                           ///< The least gain of a split.
  double lambda = 1;                          ///< The L2 penalty on leaves.
  double alpha = 0;                           ///< The L1 penalty on leaves.
  double min_child_weight = 1;                ///< The least sum of Hessians in a child.
  std::optional<double> max_delta_step = {};  ///< 0 is no limit, and the default unless the objective has one.
  Index max_cat_to_onehot = 4;                ///< A feature with fewer categories is split one from the rest.
  int max_cat_threshold = 64;                 ///< The most categories that a split sets apart.
  GrowPolicy grow_policy = GrowPolicy::depthwise;
  int max_leaves = 0;    ///< 0 is no limit.
  double subsample = 1;  ///< The share of the rows that a tree is grown on.
  SamplingMethod sampling_method = SamplingMethod::uniform;
  double colsample_bytree = 1;                                 ///< The share of the features that a tree may use.
  double colsample_bylevel = 1;                                ///< The share of its tree's that a level may use.
  double colsample_bynode = 1;                                 ///< The share of its level's that a node may use.
  std::vector<double> feature_weights = {};                    ///< For column sampling: one for each feature, or none.
  std::vector<int> monotone_constraints = {};                  ///< 1 rises, -1 falls, and 0 or no entry is free.
  std::vector<std::vector<int>> interaction_constraints = {};  ///< The sets of features that may share a path.
  int num_parallel_tree = 1;                                   ///< Trees for each output in a round.
  std::vector<float> base_score = {};  ///< One for all outputs, or one for each. Without it, the objective fits them.
  Index seed = 0;                      ///< Seeds every random draw.
  /// Histograms keep to this many bytes, or to two nodes' if that is more. It changes speed and never the model.
  Index histogram_budget = Index{2} << 30;
  CatEncoding cat_encoding = CatEncoding::native;  ///< For features of more than 16 categories.
  bool extra_trees = false;                        ///< Whether a node tries only one random threshold of each feature.
  LeafEstimation leaf_estimation_method = LeafEstimation::newton;
};

}  // namespace hedgerow::inline v1
