// Any trees in backend memory, and the reference walk through them: the definition that the tuned ones must equal.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/keyed.hpp>
#include <hedgerow/model/detail/predict/conditions.hpp>

namespace hedgerow::inline v1::detail {

struct alignas(16) PackedNode {
  Slot slot;
  std::uint32_t bound;  // at a leaf, the bits of its value, or where its vector begins
  std::int32_t right;   // 0 at a leaf. The left child follows it.

  HEDGEROW_HOST_DEVICE bool is_leaf() const { return right == 0; }
  HEDGEROW_HOST_DEVICE bool is_categorical() const { return slot.reading == Reading::category; }
};

HEDGEROW_HOST_DEVICE inline bool holds_tree(const TreeRange& range, Index number) {
  return number >= range.begin && number < range.end;
}

struct PackedTree {
  static constexpr int every_output = -1;  // of a tree with vector leaves

  Index first_node, number;
  int output;
};

struct PackedView {
  std::span<const PackedTree> trees;
  const PackedNode* nodes;
  const std::int32_t* ids;  // each node's number in the forest's tree
  const std::uint32_t* sets;
  const float* vectors;

  /// `values(row, feature)` gives a float.
  template <class Values>
  HEDGEROW_HOST_DEVICE Index leaf_of(const PackedTree& tree, const Values& values, Index row) const {
    Index at = tree.first_node;
    for (PackedNode node = nodes[at]; !node.is_leaf(); node = nodes[at]) {
      const Key key = node.slot.key(values(row, node.slot.feature));
      const bool left = goes_left(key, node.bound, node.is_categorical(), sets);
      at = tree.first_node + node.right + static_cast<Index>(left);
    }
    return at;
  }
};

template <class Values>
struct AddLeaves {
  PackedView forest;
  Values values;
  MatrixView<float> margins;
  TreeRange range = {0, INT64_MAX};

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (const PackedTree& tree : forest.trees) {
      if (!holds_tree(range, tree.number)) continue;
      const std::uint32_t leaf = forest.nodes[forest.leaf_of(tree, values, row)].bound;
      if (tree.output != PackedTree::every_output) {
        margins(row, tree.output) += std::bit_cast<float>(leaf);
        continue;
      }
      for (Index k = 0; k < margins.columns; ++k) margins(row, k) += forest.vectors[leaf + k];
    }
  }
};

template <class Values>
struct WriteLeaves {
  PackedView forest;
  Values values;
  MatrixView<float> leaves;
  TreeRange range;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (const PackedTree& tree : forest.trees) {
      if (!holds_tree(range, tree.number)) continue;
      leaves(row, tree.number - range.begin) = static_cast<float>(forest.ids[forest.leaf_of(tree, values, row)]);
    }
  }
};

/// The trees' numbers by output, though none passes a tree with vector leaves. Those that add to one output stay in
/// order, so its sum rounds as it would in any other arrangement.
inline HostArray<Keyed> order_by_output(std::span<const Tree> trees) {
  HostArray<Keyed> order;
  Index vector_trees = 0;
  for (Index number = 0; number < length(trees); ++number) {
    const bool is_scalar = trees[number].vector_values.empty();
    vector_trees += is_scalar ? 0 : 1;
    order.push_back({(vector_trees << 32) + (is_scalar ? trees[number].output : PackedTree::every_output), number});
  }
  sort_by_key(order);
  return order;
}

/// The trees in host memory, in the order of `order_by_output` and with their weights applied. The nodes that a root
/// reaches come breadth first.
struct Packing {
  Packing(std::span<const Tree> given, const Categories& categories) {
    for (const Keyed next : order_by_output(given)) {
      const Tree& tree = given[next.item];
      const Index first = length(nodes);
      trees.push_back({first, next.item, tree.vector_values.empty() ? tree.output : PackedTree::every_output});
      for (ids.push_back(0); nodes.size() < ids.size();) {
        const std::int32_t id = ids[nodes.size()];
        const TreeNode& node = tree.nodes[id];
        if (node.is_leaf()) {
          nodes.push_back({{}, add_leaf(tree, id), 0});
        } else {
          nodes.push_back(
              {Slot::of(node), bounds.add(tree, node, categories), static_cast<std::int32_t>(length(ids) - first)});
          ids.push_back(node.right);
          ids.push_back(node.left);
        }
      }
    }
  }

  /// Those that the splits use, in order.
  HostArray<Slot> slots() const {
    HostArray<Keyed> splits;
    HostArray<Index> recent(4096);  // one more than an order, which keeps most repeats out of the sort
    for (Index at = 0; at < length(nodes); ++at) {
      if (nodes[at].is_leaf()) continue;
      const Index order = nodes[at].slot.order();
      if (std::exchange(recent[order % 4096], order + 1) != order + 1) splits.push_back({order, at});
    }
    sort_by_key(splits);
    HostArray<Slot> used;
    for (const Keyed split : splits) {
      if (used.empty() || used.back().order() != split.key) used.push_back(nodes[split.item].slot);
    }
    return used;
  }

  std::span<const PackedNode> nodes_of(std::size_t tree) const {
    const Index end = tree + 1 < trees.size() ? trees[tree + 1].first_node : length(nodes);
    return {nodes.data() + trees[tree].first_node, static_cast<std::size_t>(end - trees[tree].first_node)};
  }

  HostArray<PackedTree> trees;
  HostArray<PackedNode> nodes;
  HostArray<std::int32_t> ids;
  SplitBounds bounds;
  HostArray<float> vectors;
  Index outputs = 0;  // the length of each vector, or 0 if there are none

 private:
  std::uint32_t add_leaf(const Tree& tree, Index id) {
    if (tree.vector_values.empty()) return std::bit_cast<std::uint32_t>(tree.weight * tree.nodes[id].value);
    outputs = length(tree.vector_values) / length(tree.nodes);
    require(length(vectors) + outputs <= INT32_MAX, "the model's vector leaves take more than 8 GiB");
    for (Index k = 0; k < outputs; ++k) vectors.push_back(tree.weight * tree.vector_values[id * outputs + k]);
    return static_cast<std::uint32_t>(length(vectors) - outputs);
  }
};

template <Backend BackendT>
class PackedTrees {
 public:
  /// A row is worth handing to another core sooner than a simple item is.
  static constexpr Index grain = 64;

  /// Blocks.
  PackedTrees(DeviceContext<BackendT>& context, const Packing& packing)
      : trees_(context, packing.trees),
        nodes_(context, packing.nodes),
        ids_(context, packing.ids),
        sets_(context, packing.bounds.sets()),
        vectors_(context, packing.vectors) {}

  PackedView view() const { return {trees_.span(), nodes_.data(), ids_.data(), sets_.data(), vectors_.data()}; }

 private:
  Buffer<PackedTree, BackendT> trees_;
  Buffer<PackedNode, BackendT> nodes_;
  Buffer<std::int32_t, BackendT> ids_;
  Buffer<std::uint32_t, BackendT> sets_;
  Buffer<float, BackendT> vectors_;
};

}  // namespace hedgerow::inline v1::detail
