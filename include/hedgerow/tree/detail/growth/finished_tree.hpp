// From the records of a tree's nodes to the tree that a model keeps. It runs on the host.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/model/forest.hpp>
#include <hedgerow/tree/detail/growth/expansion.hpp>
#include <hedgerow/tree/detail/growth/leaf_limit.hpp>

namespace hedgerow::inline v1::detail {

inline void check_values(const Tree& tree) {
  const auto check = [](float value) {
    require(is_finite(value), "a leaf's value is ", value,
            ": scale the labels down, lower eta, or raise lambda or set max_delta_step");
  };
  for (const TreeNode& node : tree.nodes) check(node.value), check(node.base_weight);
  for (const float weight : tree.vector_base_weights) check(weight);
}

/// An evaluator writes its sets apart from its rules, so the two may disagree.
inline void check_sets(const Tree& tree, std::span<const FeatureBins> features) {
  for (const TreeNode& node : tree.nodes) {
    if (node.is_leaf()) continue;
    const FeatureBins bins = features[node.feature];
    const bool fits = node.is_categorical()
                          ? bins.categorical && tree.category_sets[node.categories].back() < bins.codes - 1
                          : !bins.categorical;
    require(fits, "the split evaluator gave a split on feature ", node.feature,
            " the wrong words of `sets`. A threshold needs zeros, and a split among categories needs at least one of "
            "them, with bit 0 for code 1");
  }
}

/// Gives the leaves that have weight the values that an estimator found, within the bounds of `node_at(place)`.
template <class NodeAt>
void set_leaf_values(Tree& tree, const std::vector<double>& values, double eta, const NodeAt& node_at) {
  require(values.size() == tree.nodes.size(), "the leaf estimator gave ", values.size(), " values for a tree of ",
          tree.nodes.size(), " nodes");
  for (std::size_t at = 0; at < values.size(); ++at) {
    TreeNode& leaf = tree.nodes[at];
    if (!leaf.is_leaf() || !(leaf.cover > 0)) continue;
    require(!is_nan(values[at]), "the leaf estimator gave NaN for node ", at);
    leaf.value = leaf.base_weight = (eta * clamp(values[at], node_at(at).lowest, node_at(at).highest)).to_float();
  }
}

/// A tree in canonical order, which remembers the ids that its nodes had while it grew. It borrows the records.
class FinishedTree {
 public:
  /// Undoes the splits that the limit has pushed out, and those of nodes that are too light or have only such children.
  /// The `categories` of a record are its place in `sets`. A GPU is idle meanwhile, so this makes only one pass.
  FinishedTree(std::span<const NodeRecord> records, Index root, Index trees,
               std::vector<std::vector<std::int32_t>>& sets, const LeafLimit& limit)
      : records_(records) {
    tree.nodes.reserve(records.size() / trees);
    ids_.push_back(static_cast<std::int32_t>(root));
    for (std::size_t place = 0; place < ids_.size(); ++place) {  // breadth first, which is the canonical order
      const NodeRecord& record = records_[ids_[place]];
      require(!record.unsound_split,
              "the split evaluator gave a split that cannot be made. Its node must have weight, its feature and code "
              "must exist, only a numeric feature has thresholds, `left` must be a part of the node's totals, and the "
              "gain cannot be negative or NaN");
      TreeNode& node = tree.nodes.emplace_back(record.node);
      if (node.is_leaf()) continue;
      const bool left_too_light = records_[node.left].too_light, right_too_light = records_[node.right].too_light;
      has_light_leaves_ = has_light_leaves_ || left_too_light || right_too_light;
      if (limit.pushed_out(ids_[place]) || record.too_light || (left_too_light && right_too_light)) {
        node = TreeNode{.value = node.value, .base_weight = node.value, .cover = node.cover};
        differs_from_records_ = true;
        continue;
      }
      node.value = 0;
      for (std::int32_t* child : {&node.left, &node.right})
        ids_.push_back(std::exchange(*child, static_cast<std::int32_t>(ids_.size())));
      if (!node.is_categorical()) continue;
      tree.category_sets.push_back(std::move(sets[node.categories]));
      node.categories = static_cast<std::int32_t>(tree.category_sets.size() - 1);
    }
  }

  Tree tree;

  std::int32_t id_of(std::size_t place) const { return ids_[place]; }

  /// Calls `visit(id, place)` for each of its ids, with the place of that node or of the leaf that holds its rows.
  template <class Visit>
  void for_each_id(Visit visit) const {
    HostArray<std::int32_t> waiting;
    for (std::size_t place = 0; place < ids_.size(); ++place) {
      for (waiting.push_back(ids_[place]); !waiting.empty();) {
        const std::int32_t id = waiting.back();
        waiting.pop_back();
        visit(id, static_cast<std::int32_t>(place));
        if (records_[id].node.is_leaf() || !tree.nodes[place].is_leaf()) continue;
        waiting.push_back(records_[id].node.left);
        waiting.push_back(records_[id].node.right);
      }
    }
  }

  template <class NodeAt>
  void take_values(const std::vector<double>& values, double eta, const NodeAt& node_at) {
    set_leaf_values(tree, values, eta, node_at);
    differs_from_records_ = true;
  }

  /// A leaf that is too light takes the mean of the leaves below its sibling. On a monotone feature it takes the one of
  /// them that keeps the order.
  void fill_light_leaves(const std::vector<int>& directions) {
    if (!has_light_leaves_) return;
    differs_from_records_ = true;
    HostArray<Leaves> below(tree.nodes.size());
    for (Index place = length(tree.nodes) - 1; place >= 0; --place) {  // children come after their parents
      const TreeNode& node = tree.nodes[place];
      if (node.is_leaf()) {
        below[place] = Leaves{node.value, node.value, node.value};
        continue;
      }
      const bool ordered = node.feature < length(directions) && node.threshold > -largest_float;
      const int direction = ordered ? directions[node.feature] : 0;
      if (too_light(node.left)) below[node.left] = fill(node.left, below[node.right], -direction);
      if (too_light(node.right)) below[node.right] = fill(node.right, below[node.left], direction);
      const Leaves left = below[node.left], right = below[node.right];
      const Real right_share = node.cover > 0 ? min(Real(tree.nodes[node.right].cover) / node.cover, 1) : 0;
      below[place] = Leaves{min(left.least, right.least), max(left.most, right.most),
                            left.mean + right_share * (right.mean - left.mean)};
    }
  }

  /// Gives the records the values that their rows end up with. Returns false if they have those already.
  bool correct(HostArray<NodeRecord>& records) const {
    if (differs_from_records_)
      for_each_id([&](std::int32_t id, std::int32_t place) { records[id].node.value = tree.nodes[place].value; });
    return differs_from_records_;
  }

 private:
  struct Leaves {
    Real least, most, mean;
  };

  bool too_light(std::int32_t place) const { return records_[ids_[place]].too_light; }

  /// `side` says whether the leaf must be above (1) or below (-1) the others.
  Leaves fill(std::int32_t place, const Leaves& others, int side) {
    Real value = clamp(others.mean, others.least, others.most);
    if (side != 0) value = side > 0 ? others.most : others.least;
    TreeNode& leaf = tree.nodes[place];
    leaf.value = leaf.base_weight = value.to_float();
    return Leaves{leaf.value, leaf.value, leaf.value};
  }

  std::span<const NodeRecord> records_;
  HostArray<std::int32_t> ids_;  // for each of the tree's nodes
  bool has_light_leaves_ = false, differs_from_records_ = false;
};

}  // namespace hedgerow::inline v1::detail
