// A forest from XGBoost's document. Nothing in it is trusted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/io/detail/category_document.hpp>
#include <hedgerow/io/detail/objective_document.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

inline Tree read_tree(const Json& document, int output) {
  const Json& parameters = member(document, "tree_param");
  require(count_member(parameters, "size_leaf_vector") <= 1, "trees with vector leaves are not supported");
  const Index size = count_member(parameters, "num_nodes");
  const auto column = [&]<class T>(const char* key, T) {
    std::vector<T> items = array_member<T>(document, key);
    require(length(items) == size, "'", key, "' has ", items.size(), " items for ", size, " nodes");
    return items;
  };
  const auto lefts = column("left_children", 0), rights = column("right_children", 0);
  const auto features = column("split_indices", 0), missing_left = column("default_left", 0);
  const auto conditions = column("split_conditions", 0.0F), base_weights = column("base_weights", 0.0F);
  const auto gains = column("loss_changes", 0.0F), covers = column("sum_hessian", 0.0F);

  Tree tree{.output = output};
  for (Index at = 0; at < size; ++at) {
    const bool leaf = lefts[at] == TreeNode::none;
    tree.nodes.push_back(TreeNode{.left = lefts[at],
                                  .right = rights[at],
                                  .feature = features[at],
                                  .missing_left = missing_left[at] != 0,
                                  .threshold = leaf ? 0 : conditions[at],
                                  .value = leaf ? conditions[at] : 0,
                                  .base_weight = base_weights[at],
                                  .gain = gains[at],
                                  .cover = covers[at]});
  }
  read_category_sets(document, tree);
  return tree;
}

/// A list with a score for each output, or before XGBoost 3.1 one number for all.
inline std::vector<float> read_base_score(std::string_view text, Index outputs) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<float> scores;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = lesser(text.find(',', begin), text.size());
    const auto score = parse_number<float>(text.substr(begin, end - begin));
    require(score.has_value(), "base_score is not a list of numbers");
    scores.push_back(*score);
    begin = end + 1;
  }
  constexpr Index most_outputs = 1 << 24;  // labels are floats, which count no further
  require((length(scores) == outputs || scores.size() == 1) && outputs <= most_outputs, "base_score has ",
          scores.size(), " numbers for ", outputs, " outputs");
  scores.resize(outputs, scores[0]);
  return scores;
}

/// Before XGBoost 2.0 a model did not list its rounds, and all had the same size.
inline std::vector<Index> read_round_ends(const Json& model, const Forest& forest) {
  if (model.contains("iteration_indptr")) {
    const auto starts = array_member<Index>(model, "iteration_indptr");
    require(!starts.empty() && starts[0] == 0, "'iteration_indptr' does not start at 0");
    return {starts.begin() + 1, starts.end()};
  }
  const Json& parameters = member(model, "gbtree_model_param");
  const Index parallel = parameters.contains("num_parallel_tree") ? count_member(parameters, "num_parallel_tree") : 1;
  const Index size = greater<Index>(1, parallel) * forest.outputs();
  std::vector<Index> ends;
  for (Index end = size; end <= length(forest.trees); end += size) ends.push_back(end);
  return ends;
}

inline void read_trees(const Json& booster, Forest& forest) {
  const std::string kind = text_member(booster, "name");
  require(kind == "gbtree", "the booster '", kind, "' is not supported");
  const Json& model = member(booster, "model");
  require(optional_array<float>(model, "weight_drop").empty(), "the booster 'dart' is not supported");
  const auto outputs = array_member<int>(model, "tree_info");
  const Json& trees = member(model, "trees");
  require(trees.is_array() && trees.size() == outputs.size() &&
              length(trees) == count_member(member(model, "gbtree_model_param"), "num_trees"),
          "'trees', 'tree_info' and 'num_trees' disagree on the number of trees");
  for (std::size_t number = 0; number < trees.size(); ++number) {
    try {
      forest.trees.push_back(read_tree(trees[number], outputs[number]));
    } catch (const InputError& error) {
      throw InputError(join("in tree ", number, ", ", error.what()));
    }
  }
  forest.round_ends = read_round_ends(model, forest);
  forest.categories = read_category_names(model);
}

inline Forest read_document(const Json& document) {
  const Json& learner = member(document, "learner");
  const Json& shape = member(learner, "learner_model_param");
  const Index targets = shape.contains("num_target") ? count_member(shape, "num_target") : 1;
  const Index outputs = std::max({count_member(shape, "num_class"), targets, Index{1}});
  Forest forest{
      .objective = std::string(task_of(text_member(member(learner, "objective"), "name")).objective),
      .features = count_member(shape, "num_feature"),
      .base_score = read_base_score(text_member(shape, "base_score"), outputs),
      .feature_names = optional_array<std::string>(learner, "feature_names"),
  };
  forest.objective_parameters = read_objective_parameters(member(learner, "objective"), forest.objective);
  const Json& attributes = member(learner, "attributes");
  require(attributes.is_object(), "'attributes' is not an object");
  for (const auto& item : attributes.items())
    forest.attributes[item.key()] = text_member(attributes, item.key().c_str());
  read_trees(member(learner, "gradient_booster"), forest);
  check_forest(forest);
  return forest;
}

}  // namespace hedgerow::inline v1::detail
