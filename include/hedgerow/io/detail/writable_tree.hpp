// A tree in the form that XGBoost needs, with as little changed as can be.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/model/detail/node_order.hpp>

namespace hedgerow::inline v1::detail {

/// The feature of a deleted node. Its `right`, for which a leaf has no use, remembers the parent that it had.
inline constexpr std::int32_t deleted_feature = INT32_MAX;

inline bool is_deleted(const TreeNode& node) { return node.feature == deleted_feature && node.missing_left; }

/// No finite threshold has every finite value below it, so for +inf the children change places.
inline void make_threshold_finite(Tree& tree, TreeNode& node) {
  if (node.threshold > 0) {
    std::swap(tree.nodes[node.left], tree.nodes[node.right]);
    for (std::vector<float>* items : {&tree.vector_values, &tree.vector_base_weights}) {
      const Index width = length(*items) / length(tree.nodes);
      const auto left = items->begin() + node.left * width;
      std::swap_ranges(left, left + width, items->begin() + node.right * width);
    }
    node.missing_left = !node.missing_left;
  }
  node.threshold = -largest_float;
}

/// To XGBoost a vector of one value is a scalar.
inline void make_leaves_scalar(Tree& tree) {
  for (Index at = 0; at < length(tree.vector_values); ++at) tree.nodes[at].value = tree.vector_values[at];
  for (Index at = 0; at < length(tree.vector_base_weights); ++at) {
    tree.nodes[at].base_weight = tree.vector_base_weights[at];
  }
  tree.vector_values.clear();
  tree.vector_base_weights.clear();
}

/// XGBoost takes the right child to follow the left, and a tree of vector leaves to have no deleted nodes.
inline bool can_keep_numbers(const Tree& tree, std::span<const std::int32_t> reachable) {
  for (std::size_t left = 1; left < reachable.size(); left += 2) {
    if (reachable[left + 1] != reachable[left] + 1) return false;
  }
  return tree.vector_values.empty() || reachable.size() == tree.nodes.size();
}

/// Siblings are adjacent, thresholds are finite, and the nodes that are deleted are those that the root does not reach.
inline Tree writable(Tree tree, const Forest& forest) {
  if (forest.outputs() == 1) make_leaves_scalar(tree);
  const HostArray<std::int32_t> reachable = reachable_nodes(tree);
  if (!can_keep_numbers(tree, reachable)) return writable(in_canonical_order(tree), forest);

  std::vector<char> reached(tree.nodes.size());
  for (const std::int32_t at : reachable) {
    reached[at] = 1;
    TreeNode& node = tree.nodes[at];
    if (node.is_leaf()) {
      if (node.feature < 0 || node.feature >= forest.features) node.feature = 0;
    } else if (!node.is_categorical() && is_infinite(node.threshold)) {
      make_threshold_finite(tree, node);
    }
  }
  for (Index at = 0; at < length(tree.nodes); ++at) {
    if (reached[at] != 0) continue;
    TreeNode& node = tree.nodes[at];
    if (!is_deleted(node) || node.right < 0 || node.right >= length(tree.nodes)) node.right = 0;
    node.left = TreeNode::none;
    node.feature = deleted_feature;
    node.missing_left = true;
  }
  return tree;
}

}  // namespace hedgerow::inline v1::detail
