// A trained model, in host memory. It says nothing of the device that trained it.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/core/errors.hpp>
#include <hedgerow/core/real.hpp>
#include <hedgerow/model/links.hpp>

namespace hedgerow::inline v1 {

struct TreeNode {
  static constexpr std::int32_t none = -1;

  std::int32_t left = none;
  std::int32_t right = none;
  std::int32_t feature = 0;
  bool missing_left = false;
  float threshold = 0;    ///< A present value goes left if it is below this.
  float value = 0;        ///< What a leaf adds to the margin, with the learning rate applied.
  float base_weight = 0;  ///< A leaf's value again; at a split, what the node would add before the learning rate.
  float gain = 0;
  float cover = 0;  ///< The sum of the rows' Hessians, or of whichever channel is the statistic's weight.

  HEDGEROW_HOST_DEVICE bool is_leaf() const { return left == none; }
  bool operator==(const TreeNode&) const = default;
};

struct Tree {
  std::vector<TreeNode> nodes = {};  ///< The root comes first.
  int output = 0;                    ///< The margin that the tree adds to.

  bool operator==(const Tree&) const = default;
};

/// The margin of an output is the link of its base score plus the leaf of each of its trees, in order and in float.
struct Forest {
  std::string objective = "reg:squarederror";  ///< Gives the link and the transform.
  Index features = 0;
  std::vector<float> base_score = {};  ///< One for each output.
  std::vector<Tree> trees = {};
  std::vector<Index> round_ends = {};  ///< The number of trees after each round.
  std::vector<std::string> feature_names = {};
  std::map<std::string, std::string> attributes = {};

  int outputs() const { return static_cast<int>(base_score.size()); }
  Index rounds() const { return detail::length(round_ends); }
  bool operator==(const Forest&) const = default;
};

namespace detail {

/// Renumbers the nodes that the root reaches: breadth first, left before right. So the order in which they were grown
/// leaves no trace, and siblings are adjacent.
inline std::vector<TreeNode> in_canonical_order(std::span<const TreeNode> nodes) {
  std::vector<TreeNode> ordered = {nodes[0]};
  for (std::size_t i = 0; i < ordered.size(); ++i) {
    const TreeNode node = ordered[i];
    if (node.is_leaf()) continue;
    ordered[i].left = static_cast<std::int32_t>(ordered.size());
    ordered[i].right = ordered[i].left + 1;
    ordered.insert(ordered.end(), {nodes[node.left], nodes[node.right]});
  }
  return ordered;
}

/// With no node claimed twice and the root never, a walk from the root cannot meet a cycle.
inline void check_tree(const Tree& tree, Index number, const Forest& forest) {
  const Index size = length(tree.nodes);
  require(size > 0, "tree ", number, " has no nodes");
  require(tree.output >= 0 && tree.output < forest.outputs(), "tree ", number, " adds to output ", tree.output,
          " of a model with ", forest.outputs());
  std::vector<bool> claimed(size);
  for (std::vector<std::int32_t> pending = {0}; !pending.empty();) {
    const std::int32_t at = pending.back();
    pending.pop_back();
    const TreeNode& node = tree.nodes[at];
    require(node.is_leaf() ? is_finite(node.value) : !is_nan(node.threshold), "node ", at, " of tree ", number,
            " has a value or threshold that is not a finite number");
    if (node.is_leaf()) continue;
    require(node.feature >= 0 && node.feature < forest.features, "node ", at, " of tree ", number,
            " splits on feature ", node.feature, " of a model with ", forest.features);
    for (const std::int32_t child : {node.left, node.right}) {
      require(child > 0 && child < size && !claimed[child], "node ", at, " of tree ", number, " has the child ", child,
              ", which is out of range or has another parent");
      claimed[child] = true;
      pending.push_back(child);
    }
  }
}

/// Raises an InputError unless the forest is safe to walk.
inline void check_forest(const Forest& forest) {
  const Task& task = task_of(forest.objective);
  require(forest.features > 0 && forest.outputs() > 0, "the model has ", forest.features, " features and ",
          forest.outputs(), " outputs: it needs at least one of each");
  require(forest.feature_names.empty() || length(forest.feature_names) == forest.features, "the model has ",
          forest.features, " features but ", forest.feature_names.size(), " feature names");
  require(!task.multiclass() || forest.outputs() > 1, "the model has one output, but ", task.objective,
          " needs one for each class");
  for (const float score : forest.base_score) check_base_score(score, task);
  Index trees = 0;
  for (const Index end : forest.round_ends) {
    require(end >= trees, "the model's rounds are out of order");
    trees = end;
  }
  require(trees == length(forest.trees), "the model has ", forest.trees.size(), " trees but its rounds hold ", trees);
  for (Index number = 0; number < trees; ++number) check_tree(forest.trees[number], number, forest);
}

}  // namespace detail
}  // namespace hedgerow::inline v1
