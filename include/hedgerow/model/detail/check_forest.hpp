// What must hold of a forest before anything walks it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

inline void check_vector_sizes(const Tree& tree, Index number, Index outputs) {
  const Index size = length(tree.nodes), values = length(tree.vector_values),
              weights = length(tree.vector_base_weights);
  require(values == 0 || values == size * outputs, "tree ", number, " has ", values, " vector values for ", size,
          " nodes and ", outputs, " outputs");
  require(values == 0 || tree.output == 0, "tree ", number, " has vector leaves, so its output must be 0 and not ",
          tree.output);
  require(weights % size == 0 && weights <= values, "tree ", number, " has ", weights, " vector base weights for ",
          size, " nodes and ", values, " vector values");
}

/// Unlike `require`, it costs nothing until it is called, and a model may have millions of nodes.
template <class... Pieces>
[[noreturn]] void refuse_node(Index node, Index tree, Pieces... reason) {
  throw InputError(join("node ", node, " of tree ", tree, " ", reason...));
}

inline void check_leaf(const Tree& tree, Index number, Index at, Index outputs) {
  const bool vector = !tree.vector_values.empty();
  for (Index k = 0; k < (vector ? outputs : 1); ++k) {
    const float value = vector ? tree.vector_values[at * outputs + k] : tree.nodes[at].value;
    if (is_finite(value * tree.weight)) continue;
    refuse_node(at, number, "has the value ", value, ", which times the weight ", tree.weight,
                " is not a finite number");
  }
}

inline void check_split(const Tree& tree, Index number, Index at, Index features) {
  const TreeNode& node = tree.nodes[at];
  if (is_nan(node.threshold)) refuse_node(at, number, "has a threshold that is not a number");
  if (node.feature < 0 || node.feature >= features) {
    refuse_node(at, number, "splits on feature ", node.feature, " of a model with ", features);
  }
  if (node.categories < TreeNode::none || node.categories >= length(tree.category_sets)) {
    refuse_node(at, number, "has a set of categories that the tree lacks");
  }
}

/// With no node claimed twice and the root never, a walk from the root cannot meet a cycle.
inline void check_tree(const Tree& tree, Index number, Index features, Index outputs) {
  const Index size = length(tree.nodes);
  require(size > 0, "tree ", number, " has no nodes");
  require(tree.output >= 0 && tree.output < outputs, "tree ", number, " adds to output ", tree.output,
          " of a model with ", outputs);
  require(is_finite(tree.weight), "tree ", number, " has the weight ", tree.weight, ", which is not a finite number");
  check_vector_sizes(tree, number, outputs);
  for (const std::vector<std::int32_t>& set : tree.category_sets) {
    require(!set.empty() && set.front() >= 0 && set.back() < 1 << 24 && std::is_sorted(set.begin(), set.end()), "tree ",
            number, " has a set of categories that is empty, out of order or out of range");
  }
  std::vector<std::int32_t> claimed(size), reached(size);
  for (Index next = 0, end = 1; next < end; ++next) {
    const std::int32_t at = reached[next];
    const TreeNode& node = tree.nodes[at];
    if (node.is_leaf()) {
      check_leaf(tree, number, at, outputs);
      continue;
    }
    check_split(tree, number, at, features);
    for (const std::int32_t child : {node.left, node.right}) {
      if (child <= 0 || child >= size || claimed[child] != 0) {
        refuse_node(at, number, "has the child ", child, ", which is out of range or has another parent");
      }
      claimed[child] = 1;
      reached[end++] = child;
    }
  }
}

/// Raises an InputError unless the forest is safe to walk.
inline void check_forest(const Forest& forest) {
  const Task& task = task_of(forest.objective);
  check_schema(forest.features, forest.feature_names, forest.categories);
  check_category_types(forest.category_types, forest.categories, forest.feature_names);
  const Index types = forest.feature_types ? length(*forest.feature_types) : 0;
  require(types == 0 || types == forest.features, "there are ", forest.features, " features but ", types,
          " feature types");
  const Index parallel = forest.parallel_trees.value_or(1);
  require(parallel > 0 && parallel <= INT32_MAX, "num_parallel_tree=", parallel, " is out of range: use 1 or more");
  require(forest.outputs() > 0, "the model has no outputs");
  for (const float score : forest.base_score) {
    // XGBoost fits 0 to counts that are all 0, and then predicts it.
    if (task.link != Link::log || score != 0) check_base_score(score, task);
  }
  Index trees = 0;
  for (const Index end : forest.round_ends) {
    require(end >= trees, "the model's rounds are out of order");
    trees = end;
  }
  require(trees == length(forest.trees), "the model has ", forest.trees.size(), " trees but its rounds hold ", trees);
  for (Index number = 0; number < trees; ++number)
    check_tree(forest.trees[number], number, forest.features, forest.outputs());
}

}  // namespace hedgerow::inline v1::detail
