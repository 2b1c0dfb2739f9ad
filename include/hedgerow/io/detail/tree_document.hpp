// One tree in XGBoost's document, which has an array for each field of the nodes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include <hedgerow/io/detail/category_document.hpp>
#include <hedgerow/io/detail/writable_tree.hpp>
#include <hedgerow/model/detail/node_order.hpp>

namespace hedgerow::inline v1::detail {

inline std::vector<std::int32_t> parents_of(const Tree& tree) {
  std::vector<std::int32_t> parents(tree.nodes.size(), tree.vector_values.empty() ? INT32_MAX : TreeNode::none);
  for (std::int32_t at = 0; at < length(tree.nodes); ++at) {
    const TreeNode& node = tree.nodes[at];
    if (is_deleted(node)) parents[at] = node.right;
    if (!node.is_leaf()) parents[node.left] = parents[node.right] = at;
  }
  return parents;
}

/// In place of its right child, a leaf has its place among the leaves' values.
inline void write_vector_leaves(const Tree& tree, Json& document) {
  std::vector<std::int32_t> leaves, rights;
  for (std::int32_t at = 0; at < length(tree.nodes); ++at) {
    rights.push_back(tree.nodes[at].is_leaf() ? static_cast<std::int32_t>(leaves.size()) : tree.nodes[at].right);
    if (tree.nodes[at].is_leaf()) leaves.push_back(at);
  }
  document["right_children"] = packed(rights);
  document["leaf_weights"] = packed(items_of_nodes(tree.vector_values, tree, leaves));
  document["base_weights"] = packed(tree.vector_base_weights.empty() ? tree.vector_values : tree.vector_base_weights);
}

inline Json tree_document(const Forest& forest, Index id) {
  const Tree tree = writable(forest.trees[id], forest);
  const std::vector<TreeNode>& nodes = tree.nodes;
  const bool vector = !tree.vector_values.empty();
  const auto condition = [&](const TreeNode& node) {
    if (node.is_categorical() && SetOrigin::of(node.threshold)) return node.threshold;
    if (node.is_categorical() || (node.is_leaf() && vector)) return std::numeric_limits<float>::denorm_min();  // filler
    return node.is_leaf() ? node.value : node.threshold;
  };
  Json document = {
      {"id", id},
      {"tree_param",
       {{"num_deleted", join(std::ranges::count_if(nodes, is_deleted))},
        {"num_feature", join(forest.features)},
        {"num_nodes", join(nodes.size())},
        {"size_leaf_vector", join(vector ? forest.outputs() : 1)}}},
      {"left_children", packed(nodes, &TreeNode::left)},
      {"right_children", packed(nodes, [](const TreeNode& node) { return node.is_leaf() ? node.left : node.right; })},
      {"parents", packed(parents_of(tree))},
      {"split_indices", packed(nodes, &TreeNode::feature)},
      {"split_conditions", packed(nodes, condition)},
      {"default_left", packed(nodes, [](const TreeNode& node) { return std::uint8_t{node.missing_left}; })},
      {"base_weights", packed(nodes, &TreeNode::base_weight)},
      {"loss_changes", packed(nodes, &TreeNode::gain)},
      {"sum_hessian", packed(nodes, &TreeNode::cover)},
  };
  if (vector) write_vector_leaves(tree, document);
  write_category_sets(tree, document);
  return document;
}

/// Before XGBoost 3.2 there were no leaf weights, and a leaf's values were its base weights.
inline void read_vector_leaves(const Json& document, Index outputs, Tree& tree) {
  tree.vector_base_weights = array_member<float>(document, "base_weights");
  const bool listed = document.contains("leaf_weights");
  const char* key = listed ? "leaf_weights" : "base_weights";
  const auto values = array_member<float>(document, key);
  const Index size = length(tree.nodes), vectors = length(values) / outputs;
  // Most of a tree's nodes are leaves, so this also bounds the memory by the size of the file.
  require(size < 2 * vectors, "'", key, "' has ", values.size(), " items, too few for ", size, " nodes and ", outputs,
          " outputs");
  tree.vector_values.resize(size * outputs);
  for (Index at = 0; at < size; ++at) {
    TreeNode& node = tree.nodes[at];
    if (!node.is_leaf()) continue;
    const Index place = listed ? node.right : at;
    require(place >= 0 && place < vectors, "node ", at, " has vector ", place, " of the ", vectors, " in '", key, "'");
    std::copy_n(values.begin() + place * outputs, outputs, tree.vector_values.begin() + at * outputs);
    node.right = TreeNode::none;
    node.value = 0;
  }
}

template <class ValueT>
std::vector<ValueT> node_array(const Json& document, const char* key, Index size) {
  std::vector<ValueT> items = array_member<ValueT>(document, key);
  require(length(items) == size, "'", key, "' has ", items.size(), " items for ", size, " nodes");
  return items;
}

inline void read_former_parents(const Json& document, Tree& tree) {
  const auto parents = node_array<std::int32_t>(document, "parents", length(tree.nodes));
  for (std::size_t at = 0; at < parents.size(); ++at) {
    if (is_deleted(tree.nodes[at]) && tree.nodes[at].is_leaf()) tree.nodes[at].right = parents[at];
  }
}

inline Tree read_tree(const Json& document, Index outputs) {
  const Json& parameters = member(document, "tree_param");
  const Index size = count_member(parameters, "num_nodes"), width = count_member(parameters, "size_leaf_vector");
  const bool vector = width > 1;
  require(!vector || width == outputs, "the leaves have ", width, " values, but the model has ", outputs, " outputs");
  const auto integers = [&](const char* key) { return node_array<std::int32_t>(document, key, size); };
  const auto floats = [&](const char* key, bool present) {
    return present ? node_array<float>(document, key, size) : std::vector<float>(size);
  };
  const auto lefts = integers("left_children"), rights = integers("right_children");
  const auto features = integers("split_indices"), missing_left = integers("default_left");
  const auto conditions = floats("split_conditions", true), base_weights = floats("base_weights", !vector);
  const bool has_statistics = !vector || document.contains("sum_hessian");  // older vector trees have none
  const auto gains = floats("loss_changes", has_statistics), covers = floats("sum_hessian", has_statistics);

  Tree tree;
  tree.nodes.reserve(size);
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
  if (vector) read_vector_leaves(document, outputs, tree);
  if (count_member(parameters, "num_deleted", 0) > 0) read_former_parents(document, tree);
  read_category_sets(document, tree);
  return tree;
}

}  // namespace hedgerow::inline v1::detail
