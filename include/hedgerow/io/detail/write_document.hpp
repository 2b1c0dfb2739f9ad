// A forest as XGBoost's document.
#pragma once

#include <string>
#include <vector>

#include <hedgerow/io/detail/category_document.hpp>
#include <hedgerow/io/detail/objective_document.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

inline Json tree_document(const Tree& tree, Index id, Index features) {
  const Tree ordered = in_canonical_order(tree);  // XGBoost assumes that siblings are adjacent
  const std::vector<TreeNode>& nodes = ordered.nodes;
  std::vector<std::int32_t> parents(nodes.size(), INT32_MAX);
  for (std::int32_t at = 0; at < length(nodes); ++at) {
    if (!nodes[at].is_leaf()) parents[nodes[at].left] = parents[nodes[at].right] = at;
  }
  const auto each = [&](auto field) {
    Json array = Json::array();
    for (const TreeNode& node : nodes) array.push_back(std::invoke(field, node));
    return array;
  };
  const auto finite = [&](float TreeNode::* field) {
    return each([&](const TreeNode& node) {
      require(is_finite(node.*field), "tree ", id, " holds ", node.*field, ", which JSON cannot");
      return node.*field;
    });
  };
  Json conditions = finite(&TreeNode::threshold);
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (nodes[at].is_leaf()) conditions[at] = nodes[at].value;
  }
  Json document = {
      {"id", id},
      {"tree_param",
       {{"num_deleted", "0"},
        {"num_feature", join(features)},
        {"num_nodes", join(nodes.size())},
        {"size_leaf_vector", "1"}}},
      {"left_children", each(&TreeNode::left)},
      {"right_children", each(&TreeNode::right)},
      {"parents", parents},
      {"split_indices", each(&TreeNode::feature)},
      {"split_conditions", conditions},
      {"default_left", each([](const TreeNode& node) { return node.missing_left ? 1 : 0; })},
      {"base_weights", finite(&TreeNode::base_weight)},
      {"loss_changes", finite(&TreeNode::gain)},
      {"sum_hessian", finite(&TreeNode::cover)},
  };
  write_category_sets(ordered, document);
  return document;
}

inline std::string base_score_text(const std::vector<float>& scores) {
  std::string text;
  for (const float score : scores) {
    char digits[32];
    text += text.empty() ? '[' : ',';
    text.append(digits, std::to_chars(digits, digits + sizeof digits, score, std::chars_format::scientific).ptr);
  }
  return text + ']';
}

/// XGBoost counts rounds by this, so a model that it trained keeps its own.
inline Index trees_per_output(const Forest& forest) {
  return forest.rounds() == 0 ? 1 : greater<Index>(1, forest.round_ends[0] / forest.outputs());
}

inline Json write_document(const Forest& forest) {
  check_forest(forest);
  const Task& task = task_of(forest.objective);
  Json trees = Json::array(), outputs = Json::array(), round_starts = Json::array({0});
  for (const Tree& tree : forest.trees) {
    trees.push_back(tree_document(tree, length(trees), forest.features));
    outputs.push_back(tree.output);
  }
  for (const Index end : forest.round_ends) round_starts.push_back(end);
  const Json model = {
      {"gbtree_model_param",
       {{"num_parallel_tree", join(trees_per_output(forest))}, {"num_trees", join(trees.size())}}},
      {"iteration_indptr", round_starts},
      {"tree_info", outputs},
      {"trees", std::move(trees)},
      {"cats", category_names_document(forest.categories)},
  };
  const Json learner = {
      {"attributes", forest.attributes},
      {"feature_names", forest.feature_names},
      {"feature_types", feature_types(forest)},
      {"gradient_booster", {{"name", "gbtree"}, {"model", model}}},
      {"learner_model_param",
       {{"base_score", base_score_text(forest.base_score)},
        {"boost_from_average", "1"},
        {"num_class", join(task.multiclass() ? forest.outputs() : 0)},
        {"num_feature", join(forest.features)},
        {"num_target", join(task.multiclass() ? 1 : forest.outputs())}}},
      {"objective", objective_document(forest)},
  };
  return {{"learner", learner}, {"version", {3, 4, 0}}};
}

}  // namespace hedgerow::inline v1::detail
