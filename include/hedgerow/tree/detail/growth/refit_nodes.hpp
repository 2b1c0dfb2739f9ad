// Working out the nodes of a given tree from the rows in its leaves.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/growth/expansion.hpp>

namespace hedgerow::inline v1::detail {

/// Threads spread over several copies of the sums, since a few leaves hold most of the rows.
template <class BackendT, int ChannelCount>
struct AddToLeaves {
  const std::int32_t* leaves;
  const Quantised<ChannelCount>* values;
  Totals<ChannelCount>* sums;
  Index copies, nodes;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    Totals<ChannelCount>* copy = sums + RandomKey(share.begin).below(copies) * nodes;
    for (Index row = share.begin; row < share.end; row += share.step) {
      for (int c = 0; c < ChannelCount; ++c) BackendT::atomic_add(&copy[leaves[row]][c], std::int64_t{values[row][c]});
    }
  }
};

/// Gives each node of a tree in canonical order its value, cover and gain. It is one thread's work, since each node
/// needs its children's sums, and then its parent's bounds.
///
/// A node that is lighter than min_child_weight takes its value from its parent's rows. A leaf without rows gets a tiny
/// cover, since SHAP values divide by the covers.
template <class StatisticT, class CriterionT>
struct RefitNodes {
  static constexpr int channels = StatisticT::channels;

  NodeValues<StatisticT, CriterionT> values;
  const int* directions;
  Index size;
  Totals<channels>* sums;  // given for the leaves
  Node<channels>* nodes;
  TreeNode* tree;

  HEDGEROW_HOST_DEVICE void operator()(Index) const {
    const Real least_cover = values.scales->channels[StatisticT::weight].unit();
    for (Index at = size - 1; at >= 0; --at) {
      TreeNode& node = tree[at];
      if (!node.is_leaf()) sums[at] = sums[node.left] + sums[node.right];
      const Real of_children = node.is_leaf() ? least_cover : Real(tree[node.left].cover) + tree[node.right].cover;
      node.cover = saturate(sums[at][StatisticT::weight] > 0 ? values.cover(Node<channels>{sums[at]}) : of_children);
    }
    nodes[0] = Node<channels>{sums[0]};
    for (std::int32_t at = 0; at < size; ++at) {
      TreeNode& node = tree[at];
      if (node.is_leaf()) {
        node.value = node.base_weight = values.as_leaf(nodes[at]).value;
      } else {
        refit_split(at, node);
      }
    }
  }

  HEDGEROW_HOST_DEVICE void refit_split(std::int32_t at, TreeNode& split) const {
    const Node<channels> node = nodes[at];
    Node<channels> left = child_of(node, at, false, sums[split.left]),
                   right = child_of(node, at, true, sums[split.right]);
    split.base_weight = values.cover(node) > 0 ? saturate(values.unscaled(node)) : 0;
    split.gain = 0;
    if (values.cover(left) > 0 && values.cover(right) > 0) {
      const Scales<channels>& scales = *values.scales;
      const NodeInfo info = node.info(values.regularisation, values.tree);
      const Real score = values.criterion.score(scales.to_real(sums[at]), info);
      const float cut = split.categories == TreeNode::none ? split.threshold : missing_value;
      const Candidate<channels> candidate{
          scales.to_real(left.totals), scales.to_real(right.totals), score, split.feature, cut, split.missing_left};
      const Real gain = values.criterion.gain(candidate, info);
      split.gain = gain > 0 ? saturate(gain) : 0;
    }
    if (is_too_light(left)) left.totals = node.totals;
    if (is_too_light(right)) right.totals = node.totals;
    const bool ordered = directions != nullptr && split.threshold > -largest_float && values.cover(node) > 0;
    values.set_monotone_bounds(ordered ? directions[split.feature] : 0, left, right);
    nodes[split.left] = left;
    nodes[split.right] = right;
  }

  HEDGEROW_HOST_DEVICE bool is_too_light(const Node<channels>& node) const {
    return !(values.cover(node) > 0) || values.cover(node) < values.regularisation.min_child_weight;
  }

  HEDGEROW_DEVICE_ONLY void name_calls() const { name_criterion_calls<channels>(values.criterion); }
};

}  // namespace hedgerow::inline v1::detail
