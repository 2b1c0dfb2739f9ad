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
  std::uint32_t feature : 30, missing_left : 1, categorical : 1;
  std::uint32_t payload;  // a threshold as a key, where a set begins, or the bits of a leaf's value
};

struct PackedTree {
  const PackedNode* nodes;
  const std::int32_t* sets;  // each is its size and then its codes
  int output;

  /// `values(row, feature)` gives a float.
  template <class Values>
  HEDGEROW_HOST_DEVICE std::int32_t leaf_of(const Values& values, Index row) const {
    std::int32_t at = 0;
    for (PackedNode node = nodes[0]; node.left != TreeNode::none; node = nodes[at]) {
      const float value = values(row, node.feature);
      // Minus infinity counts as the lowest float, which is the threshold that no present value may be below.
      const Key key = greater(key_of(value), key_of(-largest_float));
      const bool left = is_missing(value)       ? node.missing_left != 0
                        : node.categorical != 0 ? !holds(sets + node.payload, value)
                                                : key < node.payload;
      at = node.right + static_cast<int>(left) * (node.left - node.right);  // a branch would be mispredicted
    }
    return at;
  }

  /// As in XGBoost, a fraction is dropped, and a code that is negative or beyond what floats can count is in no set.
  HEDGEROW_HOST_DEVICE static bool holds(const std::int32_t* set, float value) {
    if (value < 0 || value >= 0x1p24F) return false;
    const auto code = static_cast<std::int32_t>(value);
    return set[first_where(1, set[0], [&](Index i) { return set[i] >= code; })] == code;
  }
};

template <class Values>
struct AddLeaves {
  std::span<const PackedTree> trees;
  Values values;
  MatrixView<float> margins;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (const PackedTree& tree : trees) {
      margins(row, tree.output) += std::bit_cast<float>(tree.nodes[tree.leaf_of(values, row)].payload);
    }
  }
};

template <class Values>
struct WriteLeaves {
  std::span<const PackedTree> trees;
  Values values;
  MatrixView<float> leaves;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index t = 0; t < length(trees); ++t) leaves(row, t) = static_cast<float>(trees[t].leaf_of(values, row));
  }
};

struct SetMargins {
  InputView first;
  MatrixView<float> margins;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index k = 0; k < margins.columns; ++k) margins(row, k) = first(row, k);
  }
};

/// Starts each row at its own margins if there are any, and otherwise at the model's. All are in backend memory.
template <Backend B>
void start_margins(DeviceContext<B>& context, const Buffer<float, B>& of_model, const InputView& of_rows,
                   const MatrixView<float>& margins) {
  const InputView same_for_all =
      MatrixView<const float>{of_model.data(), margins.rows, margins.columns, 0, 1, B::memory};
  context.for_each(margins.rows, SetMargins{of_rows.empty() ? same_for_all : of_rows, margins});
}

template <Backend B>
Buffer<float, B> base_margins(DeviceContext<B>& context, const Forest& forest) {
  return Buffer(context, margins_of(forest.base_score, task_of(forest.objective)));
}

template <Backend B>
class PackedTrees {
 public:
  /// A row is worth handing to another core sooner than a simple item is.
  static constexpr Index grain = 64;

  /// Blocks.
  PackedTrees(DeviceContext<B>& context, std::span<const Tree> trees)
      : nodes_(context), sets_(context), trees_(context) {
    std::vector<PackedNode> nodes;
    std::vector<std::int32_t> sets;
    std::vector<std::pair<Index, Index>> starts;
    for (const Tree& tree : trees) {
      starts.emplace_back(length(nodes), length(sets));
      std::vector<std::uint32_t> places;
      for (const std::vector<std::int32_t>& set : tree.category_sets) {
        places.push_back(static_cast<std::uint32_t>(length(sets) - starts.back().second));
        sets.push_back(static_cast<std::int32_t>(set.size()));
        sets.insert(sets.end(), set.begin(), set.end());
      }
      for (const TreeNode& node : tree.nodes) nodes.push_back(pack(node, places));
    }
    nodes_ = Buffer(context, nodes);
    sets_ = Buffer(context, sets);
    std::vector<PackedTree> packed;
    packed.reserve(trees.size());
    for (std::size_t t = 0; t < trees.size(); ++t)
      packed.push_back({nodes_.data() + starts[t].first, sets_.data() + starts[t].second, trees[t].output});
    trees_ = Buffer(context, packed);
  }

  std::span<const PackedTree> view() const { return trees_.span(); }

 private:
  /// A node that the root does not reach may hold anything.
  static PackedNode pack(const TreeNode& node, std::span<const std::uint32_t> set_places) {
    const bool categorical = node.is_categorical() && static_cast<std::size_t>(node.categories) < set_places.size();
    const std::uint32_t payload = node.is_leaf() ? std::bit_cast<std::uint32_t>(node.value)
                                  : categorical  ? set_places[node.categories]
                                                 : key_of(node.threshold);
    return {node.left, node.right, node.feature & 0x3fffffffU, node.missing_left, categorical, payload};
  }

  Buffer<PackedNode, B> nodes_;
  Buffer<std::int32_t, B> sets_;
  Buffer<PackedTree, B> trees_;
};

}  // namespace hedgerow::inline v1::detail
