// The values of a tree with vector leaves, and their way into the margins.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/tree/detail/growth/finished_tree.hpp>
#include <hedgerow/tree/detail/vector/leaf_sums.hpp>

namespace hedgerow::inline v1::detail {

/// An item is one output of one node. It writes what a scalar tree has as the node's base weight.
template <class CriterionT>
struct FindBaseWeight {
  NodeValues<GradientAndHessian, CriterionT> values;
  LeafSumsView sums;
  const Node<2>* nodes;
  const std::int32_t* ids;  // of the tree's nodes among those; that of a leaf is stored as its complement
  Index outputs;
  float* weights;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const std::int32_t id = ids[item / outputs];
    const Sums<2> own = sums(item / outputs, item % outputs);
    const NodeInfo info = nodes[id < 0 ? ~id : id].info(values.regularisation, values.tree);
    const Real value = own[1] > 0 ? values.criterion.leaf_value(own, info) : 0;
    weights[item] = id < 0 ? (values.eta * value).to_float() : saturate(value);
  }
};

/// An item is one margin. An output's are contiguous.
struct AddLeafVectors {
  std::span<const std::int32_t> leaves;
  const float* values;
  Index outputs;
  float* margins;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    const AddLeafVectors local = *this;
    for (GridWalk at(share, length(leaves)); !at.done(); at.advance())
      local.margins[at.item] += local.values[local.leaves[at.column] * local.outputs + at.row];
  }
};

template <Backend BackendT>
class VectorLeaves {
 public:
  explicit VectorLeaves(const Team<BackendT>& team) : context_(&team.context()), sums_(team) {}

  /// Collective, and blocks. Gives the tree the criterion's value for each output, in place of its own.
  template <class CriterionT>
  void fit(FinishedTree& finished, const TreeRows& rows, Index outputs, Index weighted_rows,
           const NodeValues<GradientAndHessian, CriterionT>& values, const Node<2>* nodes) {
    Tree& tree = finished.tree;
    HostArray<std::int32_t> ids;
    for (const TreeNode& node : tree.nodes)
      ids.push_back(node.is_leaf() ? ~finished.id_of(ids.size()) : finished.id_of(ids.size()));
    ids_.reset(length(ids));
    context_->copy(ids.data(), length(ids), ids_.data());
    const LeafSumsView sums = sums_.sum(tree, rows, outputs, weighted_rows);
    weights_.reset(length(ids) * outputs);
    context_->for_each(weights_.size(),
                       FindBaseWeight<CriterionT>{values, sums, nodes, ids_.data(), outputs, weights_.data()});
    tree.vector_base_weights = context_->download(weights_.span());
  }

  /// Follows `fit`. Calls `change` while the tree's nodes have one output's values, and keeps what it leaves there.
  static void revise(Tree& tree, Index output, FunctionRef<> change) {
    const Index size = length(tree.nodes), outputs = length(tree.vector_base_weights) / size;
    float* const weights = tree.vector_base_weights.data() + output;
    for (Index at = 0; at < size; ++at) {
      TreeNode& node = tree.nodes[at];
      node.base_weight = weights[at * outputs];
      node.value = node.is_leaf() ? node.base_weight : 0;
    }
    change();
    for (Index at = 0; at < size; ++at) weights[at * outputs] = tree.nodes[at].base_weight;
  }

  /// Puts the tree in the form that a model keeps. `revised` says whether `revise` was called.
  void finish(Tree& tree, bool revised) {
    const Index outputs = length(tree.vector_base_weights) / length(tree.nodes);
    tree.vector_values = tree.vector_base_weights;
    for (Index at = 0; at < length(tree.nodes); ++at) {
      tree.nodes[at].value = tree.nodes[at].base_weight = 0;
      if (!tree.nodes[at].is_leaf()) std::fill_n(tree.vector_values.begin() + at * outputs, outputs, 0.0F);
    }
    if (revised) weights_ = Buffer(*context_, tree.vector_values);
  }

  /// Adds the last tree's leaves to the margins. `margins` has each output's in turn.
  void add(std::span<const std::int32_t> leaves, std::span<float> margins) {
    if (leaves.empty()) return;
    context_->for_each_share(length(margins),
                             AddLeafVectors{leaves, weights_.data(), length(margins) / length(leaves), margins.data()});
  }

 private:
  DeviceContext<BackendT>* context_;
  LeafSums<BackendT> sums_;
  Buffer<std::int32_t, BackendT> ids_{*context_};
  Buffer<float, BackendT> weights_{*context_};
};

}  // namespace hedgerow::inline v1::detail
