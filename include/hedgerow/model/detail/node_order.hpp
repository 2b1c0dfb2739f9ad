// The order of a tree's nodes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

/// The given nodes' items, out of a list that has equally many for each of a tree's nodes.
inline std::vector<float> items_of_nodes(const std::vector<float>& items, const Tree& tree,
                                         std::span<const std::int32_t> nodes) {
  std::vector<float> chosen;
  if (items.empty()) return chosen;
  const Index width = length(items) / length(tree.nodes);
  for (const Index at : nodes) {
    for (Index k = 0; k < width; ++k) chosen.push_back(items[at * width + k]);
  }
  return chosen;
}

/// The numbers of the nodes that the root reaches: breadth first, left before right.
inline HostArray<std::int32_t> reachable_nodes(const Tree& tree) {
  HostArray<std::int32_t> order(1);
  for (std::size_t i = 0; i < order.size(); ++i) {
    const TreeNode& node = tree.nodes[order[i]];
    if (node.is_leaf()) continue;
    order.push_back(node.left);
    order.push_back(node.right);
  }
  return order;
}

/// Keeps only the reachable nodes, in their order. So the order in which they were grown leaves no trace, and siblings
/// are adjacent.
inline Tree in_canonical_order(const Tree& tree) {
  const HostArray<std::int32_t> order = reachable_nodes(tree);
  Tree ordered{.nodes = std::vector<TreeNode>(order.size()),
               .output = tree.output,
               .weight = tree.weight,
               .vector_values = items_of_nodes(tree.vector_values, tree, order),
               .vector_base_weights = items_of_nodes(tree.vector_base_weights, tree, order)};
  std::int32_t next_child = 1;
  for (std::size_t at = 0; at < order.size(); ++at) {
    TreeNode& node = ordered.nodes[at] = tree.nodes[order[at]];
    if (node.is_leaf()) continue;
    if (node.is_categorical()) {
      ordered.category_sets.push_back(tree.category_sets[node.categories]);
      node.categories = static_cast<std::int32_t>(ordered.category_sets.size() - 1);
    }
    node.left = next_child++;
    node.right = next_child++;
  }
  return ordered;
}

}  // namespace hedgerow::inline v1::detail
