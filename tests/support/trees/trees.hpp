// Looking at a finished tree from outside.
#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include <hedgerow/model/forest.hpp>

#include "support/tables.hpp"

/// The nodes that a row passes, from the root to its leaf.
inline std::vector<int> path_of(const hedgerow::Tree& tree, const Table& table, std::int64_t row) {
  std::vector<int> path = {0};
  while (!tree.nodes[path.back()].is_leaf()) {
    const hedgerow::TreeNode& node = tree.nodes[path.back()];
    const float value = table.view()(row, node.feature);
    const auto present_left = [&] {
      if (!node.is_categorical()) return value < node.threshold;
      return std::ranges::count(tree.category_sets[node.categories], static_cast<int>(value)) == 0;
    };
    path.push_back((hedgerow::is_nan(value) ? node.missing_left : present_left()) ? node.left : node.right);
  }
  return path;
}

inline std::int64_t leaves_of(const hedgerow::Tree& tree) { return (std::ssize(tree.nodes) + 1) / 2; }

/// The features that each depth splits on.
inline std::vector<std::set<int>> features_by_depth(const hedgerow::Tree& tree) {
  std::vector<std::set<int>> features;
  std::vector<std::size_t> depth(tree.nodes.size());
  for (std::size_t at = 0; at < tree.nodes.size(); ++at) {
    const hedgerow::TreeNode& node = tree.nodes[at];
    if (node.is_leaf()) continue;
    depth[node.left] = depth[node.right] = depth[at] + 1;
    features.resize(std::max(features.size(), depth[at] + 1));
    features[depth[at]].insert(node.feature);
  }
  return features;
}
