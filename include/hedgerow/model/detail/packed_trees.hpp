// Trees in backend memory, in the form that is quickest to walk.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/backend/context.hpp>
#include <hedgerow/core/keys.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

struct alignas(16) PackedNode {
  std::int32_t left, right;
  std::uint32_t feature : 31, missing_left : 1;
  std::uint32_t payload;  // a split's threshold as a key, or the bits of a leaf's value
};

struct PackedTree {
  const PackedNode* nodes;
  int output;

  HEDGEROW_HOST_DEVICE std::int32_t leaf_of(const InputView& values, Index row) const {
    std::int32_t at = 0;
    for (PackedNode node = nodes[0]; node.left != TreeNode::none; node = nodes[at]) {
      const float value = values(row, node.feature);
      // Minus infinity counts as the lowest float, which is the threshold that no present value may be below.
      const Key key = greater(key_of(value), key_of(-largest_float));
      const bool left = is_missing(value) ? node.missing_left != 0 : key < node.payload;
      at = node.right + static_cast<int>(left) * (node.left - node.right);  // a branch would be mispredicted
    }
    return at;
  }
};

struct AddLeaves {
  std::span<const PackedTree> trees;
  InputView values;
  MatrixView<float> margins;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (const PackedTree& tree : trees) {
      margins(row, tree.output) += std::bit_cast<float>(tree.nodes[tree.leaf_of(values, row)].payload);
    }
  }
};

struct WriteLeaves {
  std::span<const PackedTree> trees;
  InputView values;
  MatrixView<float> leaves;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index t = 0; t < length(trees); ++t) leaves(row, t) = static_cast<float>(trees[t].leaf_of(values, row));
  }
};

struct SetMargins {
  const float* base_margins;
  MatrixView<float> margins;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index k = 0; k < margins.columns; ++k) margins(row, k) = base_margins[k];
  }
};

template <Backend B>
Buffer<float, B> base_margins(DeviceContext<B>& context, const Forest& forest) {
  std::vector<float> margins = forest.base_score;
  for (float& margin : margins) margin = margin_of(margin, task_of(forest.objective).link);
  return Buffer(context, margins);
}

template <Backend B>
class PackedTrees {
 public:
  /// A row is worth handing to another core sooner than a simple item is.
  static constexpr Index grain = 64;

  /// Blocks.
  PackedTrees(DeviceContext<B>& context, std::span<const Tree> trees) : nodes_(context), trees_(context) {
    std::vector<PackedNode> nodes;
    for (const Tree& tree : trees) {
      for (const TreeNode& node : tree.nodes) {
        const auto payload = node.is_leaf() ? std::bit_cast<std::uint32_t>(node.value) : key_of(node.threshold);
        nodes.push_back({node.left, node.right, node.feature & 0x7fffffffU, node.missing_left, payload});
      }
    }
    nodes_ = Buffer(context, nodes);
    std::vector<PackedTree> packed;
    const PackedNode* next = nodes_.data();
    for (const Tree& tree : trees) {
      packed.push_back({next, tree.output});
      next += tree.nodes.size();
    }
    trees_ = Buffer(context, packed);
  }

  std::span<const PackedTree> view() const { return trees_.span(); }

 private:
  Buffer<PackedNode, B> nodes_;
  Buffer<PackedTree, B> trees_;
};

}  // namespace hedgerow::inline v1::detail
