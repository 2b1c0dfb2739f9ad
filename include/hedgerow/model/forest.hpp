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
  std::vector<TreeNode> nodes = {};  ///< The root comes first. Those that it does not reach may hold anything.
  int output = 0;                    ///< The margin that the tree adds to.
  std::vector<std::vector<std::int32_t>> category_sets = {};  ///< Codes, in ascending order.
  float weight = 1;                                           ///< Multiplies each leaf's value, as in a dart model.
  /// Empty unless the tree adds to every output. Then each node has a value for each, in place of its own.
  std::vector<float> vector_values = {};
  /// Likewise in place of each node's base_weight, if known. A node has fewer where fewer gradients chose the splits.
  std::vector<float> vector_base_weights = {};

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

  // What a model file says besides, which is kept for its next reader.
  std::vector<CategoryType> category_types = {};  ///< One for each list of categories, or none if all names are text.
  std::optional<std::vector<std::string>> feature_types =
      {};                                    ///< XGBoost's, unless the rest of the forest implies them.
  std::optional<Index> parallel_trees = {};  ///< num_parallel_tree, unless the first round implies it.
  bool boost_from_average = true;            ///< Whether XGBoost would fit the base score, given a model with no trees.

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

/// How many trees a round adds to each output.
inline Index parallel_trees_of(const Forest& forest) {
  if (forest.parallel_trees) return *forest.parallel_trees;
  if (forest.rounds() == 0 || forest.trees.empty()) return 1;
  return greater<Index>(1, forest.round_ends[0] / (forest.trees[0].vector_values.empty() ? forest.outputs() : 1));
}

/// The given nodes' items, out of a list that has equally many for each of a tree's nodes.
inline std::vector<float> items_of_nodes(const std::vector<float>& items, const Tree& tree,
                                         const std::vector<std::int32_t>& nodes) {
  std::vector<float> chosen;
  if (items.empty()) return chosen;
  const Index width = length(items) / length(tree.nodes);
  for (const Index at : nodes)
    chosen.insert(chosen.end(), items.begin() + at * width, items.begin() + (at + 1) * width);
  return chosen;
}

/// The numbers of the nodes that the root reaches: breadth first, left before right.
inline std::vector<std::int32_t> reachable_nodes(const Tree& tree) {
  std::vector<std::int32_t> order = {0};
  order.reserve(tree.nodes.size());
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
  const std::vector<std::int32_t> order = reachable_nodes(tree);
  Tree ordered{.output = tree.output,
               .weight = tree.weight,
               .vector_values = items_of_nodes(tree.vector_values, tree, order),
               .vector_base_weights = items_of_nodes(tree.vector_base_weights, tree, order)};
  ordered.nodes.reserve(order.size());
  std::int32_t next_child = 1;
  for (const std::int32_t at : order) {
    TreeNode& node = ordered.nodes.emplace_back(tree.nodes[at]);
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
inline void check_tree(const Tree& tree, Index number, const Forest& forest) {
  const Index size = length(tree.nodes);
  require(size > 0, "tree ", number, " has no nodes");
  require(tree.output >= 0 && tree.output < forest.outputs(), "tree ", number, " adds to output ", tree.output,
          " of a model with ", forest.outputs());
  require(is_finite(tree.weight), "tree ", number, " has the weight ", tree.weight, ", which is not a finite number");
  check_vector_sizes(tree, number, forest.outputs());
  for (const std::vector<std::int32_t>& set : tree.category_sets) {
    require(!set.empty() && set.front() >= 0 && set.back() < 1 << 24 && std::ranges::is_sorted(set), "tree ", number,
            " has a set of categories that is empty, out of order or out of range");
  }
  std::vector<char> claimed(size);
  std::vector<std::int32_t> reached(size);
  for (Index next = 0, end = 1; next < end; ++next) {
    const std::int32_t at = reached[next];
    const TreeNode& node = tree.nodes[at];
    if (node.is_leaf()) {
      check_leaf(tree, number, at, forest.outputs());
      continue;
    }
    check_split(tree, number, at, forest.features);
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
