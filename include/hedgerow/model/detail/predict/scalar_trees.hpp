// A forest as trees that each add one number to one output, which is how predicting and explaining see it.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/core/detail/keyed.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

/// A tree, or one output's share of a tree with vector leaves.
struct ScalarTree {
  const Tree* tree;
  Index number;
  int output;

  static Index outputs_of(const Tree& tree) { return length(tree.vector_values) / length(tree.nodes); }

  float value(std::int32_t leaf) const { return tree->weight * unweighted(leaf); }

  float unweighted(std::int32_t leaf) const {
    const Index outputs = outputs_of(*tree);
    return outputs == 0 ? tree->nodes[leaf].value : tree->vector_values[leaf * outputs + output];
  }
};

/// By output. Those of one output stay in order, so its sum rounds as it would in any other arrangement.
inline HostArray<ScalarTree> scalar_trees(std::span<const Tree> trees) {
  HostArray<Keyed> numbers;
  for (Index number = 0; number < length(trees); ++number) {
    if (trees[number].vector_values.empty()) numbers.push_back({trees[number].output, number});
    for (Index output = 0; output < ScalarTree::outputs_of(trees[number]); ++output)
      numbers.push_back({output, number});
  }
  sort_by_key(numbers);
  HostArray<ScalarTree> scalars;
  for (const auto [output, number] : numbers) scalars.push_back({&trees[number], number, static_cast<int>(output)});
  return scalars;
}

HEDGEROW_HOST_DEVICE inline bool holds_tree(const TreeRange& range, Index number) {
  return number >= range.begin && number < range.end;
}

}  // namespace hedgerow::inline v1::detail
