// A trained model, in host memory. It says nothing of the device that trained it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/core/errors.hpp>
#include <hedgerow/core/real.hpp>
#include <hedgerow/core/typed_values.hpp>
#include <hedgerow/data/schema.hpp>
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
  std::int32_t categories = none;  ///< For a categorical split, which of the tree's sets goes right.

  HEDGEROW_HOST_DEVICE bool is_leaf() const { return left == none; }
  bool is_categorical() const { return !is_leaf() && categories != none; }
  bool operator==(const TreeNode&) const = default;
};

struct Tree {
  std::vector<TreeNode> nodes = {};                           ///< The root comes first.
  int output = 0;                                             ///< The margin that the tree adds to.
  std::vector<std::vector<std::int32_t>> category_sets = {};  ///< Codes, in ascending order.
  float weight = 1;                                           ///< Multiplies each leaf's value, as in a dart model.
  /// Empty unless the tree adds to every output. Then each node has a value for each, in place of its own.
  std::vector<float> vector_values = {};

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
  Categories categories = {};
  std::map<std::string, std::string> attributes = {};
  NamedValues objective_parameters = {};  ///< Such as quantile_alpha. They change no prediction.

  int outputs() const { return static_cast<int>(base_score.size()); }
  Index rounds() const { return detail::length(round_ends); }
  bool operator==(const Forest&) const = default;
};

/// The rounds [begin, end), counted from 0. Without an end they run to the last.
struct RoundRange {
  RoundRange() = default;
  /// It takes both, so that a lone number cannot be mistaken for either.
  RoundRange(Index first, std::optional<Index> past_last) : begin(first), end(past_last) {}

  Index begin = 0;
  std::optional<Index> end;
};

namespace detail {

struct TreeRange {
  Index begin = 0, end = 0;
};

inline TreeRange trees_in(const RoundRange& range, std::span<const Index> round_ends) {
  const Index all = length(round_ends), end = range.end.value_or(all);
  require(range.begin >= 0 && range.begin <= end && end <= all, "cannot use the rounds from ", range.begin, " up to ",
          end, ": the model has ", all);
  const auto trees_before = [&](Index round) { return round == 0 ? 0 : round_ends[round - 1]; };
  return {trees_before(range.begin), trees_before(end)};
}

/// Renumbers the nodes that the root reaches: breadth first, left before right. So the order in which they were grown
/// leaves no trace, and siblings are adjacent.
inline Tree in_canonical_order(const Tree& tree) {
  Tree ordered{{tree.nodes[0]}, tree.output};
  for (std::size_t i = 0; i < ordered.nodes.size(); ++i) {
    TreeNode& node = ordered.nodes[i];
    if (node.is_leaf()) continue;
    if (node.is_categorical()) {
      ordered.category_sets.push_back(tree.category_sets[node.categories]);
      node.categories = static_cast<std::int32_t>(ordered.category_sets.size() - 1);
    }
    const TreeNode left = tree.nodes[node.left], right = tree.nodes[node.right];
    node.left = static_cast<std::int32_t>(ordered.nodes.size());
    node.right = node.left + 1;
    ordered.nodes.insert(ordered.nodes.end(), {left, right});
  }
  return ordered;
}

/// With no node claimed twice and the root never, a walk from the root cannot meet a cycle.
inline void check_tree(const Tree& tree, Index number, const Forest& forest) {
  const Index size = length(tree.nodes);
  require(size > 0, "tree ", number, " has no nodes");
  require(tree.output >= 0 && tree.output < forest.outputs(), "tree ", number, " adds to output ", tree.output,
          " of a model with ", forest.outputs());
  for (const std::vector<std::int32_t>& set : tree.category_sets) {
    require(!set.empty() && set.front() >= 0 && set.back() < 1 << 24 && std::ranges::is_sorted(set), "tree ", number,
            " has a set of categories that is empty, out of order or out of range");
  }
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
    require(node.categories >= TreeNode::none && node.categories < length(tree.category_sets), "node ", at, " of tree ",
            number, " has a set of categories that the tree lacks");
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
  check_schema(forest.features, forest.feature_names, forest.categories);
  require(forest.outputs() > 0, "the model has no outputs");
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
