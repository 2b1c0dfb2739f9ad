// Recording a level's decisions and making the next level, in backend memory.
#pragma once

#include <cstdint>

#include <hedgerow/data/bin_layout.hpp>
#include <hedgerow/model/forest.hpp>
#include <hedgerow/tree/detail/split/best_split_tracker.hpp>

namespace hedgerow::inline v1::detail {

template <int N>
struct MakeRoot {
  const Totals<N>* total;
  Node<N>* root;
  HEDGEROW_HOST_DEVICE void operator()(Index) const { *root = {*total}; }
};

template <int N>
struct CountSplit {
  const Split<N>* splits;
  HEDGEROW_HOST_DEVICE std::int32_t operator()(Index node) const { return splits[node].rule.splits() ? 1 : 0; }
};

/// A model file holds only finite numbers.
HEDGEROW_HOST_DEVICE inline float saturate(Real value) {
  return clamp(value, -largest_float, largest_float).to_float();
}

/// Writes each node of a level as a leaf.
template <class S, class C>
struct RecordLeaf {
  C criterion;
  Regularisation regularisation;
  double eta;
  const Scales<S::channels>* scales;
  const Node<S::channels>* nodes;
  TreeNode* records;

  HEDGEROW_HOST_DEVICE Real unscaled_value(const Node<S::channels>& node) const {
    return bounded_value(criterion, scales->to_real(node.totals), node.info(regularisation));
  }

  HEDGEROW_HOST_DEVICE void operator()(Index at) const {
    const Real cover = scales->to_real(nodes[at].totals)[S::weight];
    const float value = cover > 0 ? (eta * unscaled_value(nodes[at])).to_float() : 0;
    records[at] = TreeNode{.value = value, .base_weight = value, .cover = saturate(cover)};
  }
};

/// The k-th split of a level puts its lighter child at place k of the next level and the other at `pairs` + k. The
/// histograms that are built are then contiguous, as are those that are derived. Without a count of the splits, every
/// node has such a pair of places, which are padding unless it splits.
template <class S, class C>
struct ExpandNode {
  static constexpr int n = S::channels;

  RecordLeaf<S, C> leaf;
  LayoutView layout;
  const int* directions;
  const Split<n>* splits;
  const std::int32_t* earlier_splits;  // before each node, or null
  std::int32_t size, pairs, first_child_id;
  Route* routes;
  Node<n>* children;
  std::int32_t* parents;

  HEDGEROW_HOST_DEVICE void operator()(Index at) const {
    if (earlier_splits == nullptr && !splits[at].rule.splits()) {
      children[at] = children[pairs + at] = {};
      parents[at] = -1;
    }
    leaf(at);
    routes[at] = splits[at].rule.splits() ? branch(at) : Route{};
  }

  HEDGEROW_HOST_DEVICE Route branch(Index at) const {
    const Node<n> node = leaf.nodes[at];
    const Split<n> split = splits[at];
    const FeatureBins bins = layout.features[split.rule.feature];
    const Totals<n> right = node.totals - split.left;
    const std::int32_t pair = earlier_splits == nullptr ? static_cast<std::int32_t>(at) : earlier_splits[at];
    const Route route = split.left[S::weight] <= right[S::weight] ? Route{split.rule, pair, pairs + pair}
                                                                  : Route{split.rule, pairs + pair, pair};
    const auto id = static_cast<std::int32_t>(first_child_id - size + at);
    children[route.left] = Node<n>{split.left, 2 * node.path, node.depth + 1, id, node.lowest, node.highest};
    children[route.right] = Node<n>{right, 2 * node.path + 1, node.depth + 1, id, node.lowest, node.highest};
    if (const int direction = direction_of(split.rule, directions); direction != 0) {
      set_monotone_bounds(children[direction > 0 ? route.left : route.right],
                          children[direction > 0 ? route.right : route.left]);
    }
    parents[pair] = static_cast<std::int32_t>(at);
    leaf.records[at] = TreeNode{.left = first_child_id + route.left,
                                .right = first_child_id + route.right,
                                .feature = split.rule.feature,
                                .missing_left = split.rule.missing_left,
                                .threshold = bins.categorical ? 0 : layout.threshold_after(split.rule.code, bins),
                                .value = leaf.records[at].value,  // in case the split is undone
                                .base_weight = saturate(leaf.unscaled_value(node)),
                                .gain = saturate(split.gain),
                                .cover = leaf.records[at].cover};
    return route;
  }

  /// No leaf below the one may then pass any below the other.
  HEDGEROW_HOST_DEVICE void set_monotone_bounds(Node<n>& lower, Node<n>& higher) const {
    const Real middle = (leaf.unscaled_value(lower) + leaf.unscaled_value(higher)) / 2;
    lower.highest = higher.lowest = middle;
  }
};

struct AddLeafValue {
  const TreeNode* records;
  Positions positions;
  float* margins;

  /// Four rows are read before any is written, so that their loads overlap.
  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    const AddLeafValue local = *this;
    Index row = share.begin;
    for (; row + 3 * share.step < share.end; row += 4 * share.step) {
      float sums[4];
      for (int k = 0; k < 4; ++k) sums[k] = local.sum(row + k * share.step);
      for (int k = 0; k < 4; ++k) local.margins[row + k * share.step] = sums[k];
    }
    for (; row < share.end; row += share.step) local.margins[row] = local.sum(row);
  }

  HEDGEROW_HOST_DEVICE float sum(Index row) const { return margins[row] + records[positions[row]].value; }
};

}  // namespace hedgerow::inline v1::detail
