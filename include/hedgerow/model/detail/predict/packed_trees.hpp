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
#include <hedgerow/model/detail/predict/scalar_trees.hpp>

namespace hedgerow::inline v1::detail {

struct alignas(16) PackedNode {
  Slot slot;
  std::uint32_t bound;  // at a leaf, the bits of its value
  std::int32_t right;   // 0 at a leaf. The left child follows it.

  HEDGEROW_HOST_DEVICE bool is_leaf() const { return right == 0; }
  HEDGEROW_HOST_DEVICE bool is_categorical() const { return slot.reading == Reading::category; }
};

struct PackedTree {
  Index first_node, number;
  int output;
};

struct PackedView {
  std::span<const PackedTree> trees;
  const PackedNode* nodes;
  const std::int32_t* ids;  // each node's number in the forest's tree
  const std::uint32_t* sets;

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
      margins(row, tree.output) += std::bit_cast<float>(forest.nodes[forest.leaf_of(tree, values, row)].bound);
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

/// The trees in host memory, in the order of scalar_trees. The nodes that a root reaches come breadth first.
struct Packing {
  Packing(std::span<const Tree> given, const Categories& categories) {
    for (const ScalarTree& scalar : scalar_trees(given)) {
      const Index first = length(nodes);
      trees.push_back({first, scalar.number, scalar.output});
      for (ids.push_back(0); nodes.size() < ids.size();) {
        const std::int32_t id = ids[nodes.size()];
        const TreeNode& node = scalar.tree->nodes[id];
        if (node.is_leaf()) {
          nodes.push_back({{}, std::bit_cast<std::uint32_t>(scalar.value(id)), 0});
        } else {
          nodes.push_back({Slot::of(node), bounds.add(*scalar.tree, node, categories),
                           static_cast<std::int32_t>(length(ids) - first)});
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
        sets_(context, packing.bounds.sets()) {}

  PackedView view() const { return {trees_.span(), nodes_.data(), ids_.data(), sets_.data()}; }

 private:
  Buffer<PackedTree, BackendT> trees_;
  Buffer<PackedNode, BackendT> nodes_;
  Buffer<std::int32_t, BackendT> ids_;
  Buffer<std::uint32_t, BackendT> sets_;
};

}  // namespace hedgerow::inline v1::detail
