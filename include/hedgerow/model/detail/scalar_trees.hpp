// A forest as trees that each add one number to one output, which is how predicting and explaining see it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

/// A tree, or one output's share of a tree with vector leaves.
struct ScalarTree {
  const Tree* tree;
  Index number;
  int output;

  static Index outputs_of(const Tree& tree) { return length(tree.vector_values) / length(tree.nodes); }

  float value(std::int32_t leaf) const {
    const Index outputs = outputs_of(*tree);
    return tree->weight * (outputs == 0 ? tree->nodes[leaf].value : tree->vector_values[leaf * outputs + output]);
  }
};

/// By output. Those of one output stay in order, so its sum rounds as it would in any other arrangement.
inline std::vector<ScalarTree> scalar_trees(std::span<const Tree> trees) {
  std::vector<ScalarTree> scalars;
  for (Index number = 0; number < length(trees); ++number) {
    const Tree& tree = trees[number];
    if (tree.vector_values.empty()) scalars.push_back({&tree, number, tree.output});
    for (int output = 0; output < ScalarTree::outputs_of(tree); ++output) scalars.push_back({&tree, number, output});
  }
  std::ranges::sort(scalars, {}, [](const ScalarTree& scalar) { return std::pair(scalar.output, scalar.number); });
  return scalars;
}

HEDGEROW_HOST_DEVICE inline bool holds_tree(const TreeRange& range, Index number) {
  return number >= range.begin && number < range.end;
}

}  // namespace hedgerow::inline v1::detail
