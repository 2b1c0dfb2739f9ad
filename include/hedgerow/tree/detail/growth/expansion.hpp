// Recording a level's decisions and making the next level, in backend memory.
#pragma once

#include <cstdint>

#include <hedgerow/data/bin_layout.hpp>
#include <hedgerow/model/forest.hpp>
#include <hedgerow/tree/detail/check_criterion.hpp>
#include <hedgerow/tree/detail/growth/several_trees.hpp>
#include <hedgerow/tree/detail/partition/check_routes.hpp>
#include <hedgerow/tree/detail/rounding.hpp>
#include <hedgerow/tree/split_search.hpp>

namespace hedgerow::inline v1::detail {

/// A node as the host will read it.
struct NodeRecord {
  TreeNode node;
  bool too_light = false;      // to have a value or children of its own
  bool unsound_split = false;  // which the evaluator gave it, and which was not made
};

template <class StatisticT>
struct MakeRoot {
  static constexpr int channels = StatisticT::channels;

  PerTree<TreeFacts> trees;
  const GradientSummary<channels>* summaries;
  Node<channels>* roots;
  NodeRecord* records;
  TreeFacts* facts;

  HEDGEROW_HOST_DEVICE void operator()(Index tree) const {
    const Totals<channels> total = summaries[tree].total;
    roots[tree] = Node<channels>{.totals = total, .tree = static_cast<int>(tree)};
    records[tree] = NodeRecord{};
    facts[tree] = trees[tree];
    facts[tree].fitted.tree_weight = total[StatisticT::weight];
  }
};

template <int ChannelCount>
struct CountSplit {
  const Split<ChannelCount>* splits;
  HEDGEROW_HOST_DEVICE std::int32_t operator()(Index node) const { return splits[node].rule.splits() ? 1 : 0; }
};

/// The nearest finite float, since a model file holds only finite numbers.
HEDGEROW_HOST_DEVICE inline float saturate(Real value) {
  return clamp(value, -largest_float, largest_float).to_float();
}

/// What gives a node its value.
template <class StatisticT, class CriterionT>
struct NodeValues {
  static constexpr int channels = StatisticT::channels;

  CriterionT criterion;
  Regularisation regularisation;
  TreeInfo tree;
  double eta;
  const Scales<channels>* scales;

  HEDGEROW_HOST_DEVICE Real cover(const Node<channels>& node) const {
    return scales[node.tree].to_real(node.totals)[StatisticT::weight];
  }

  /// Before the learning rate.
  HEDGEROW_HOST_DEVICE Real unscaled(const Node<channels>& node) const {
    return bounded_value(criterion, scales[node.tree].to_real(node.totals), node.info(regularisation, tree));
  }

  HEDGEROW_HOST_DEVICE TreeNode as_leaf(const Node<channels>& node) const {
    const float value = cover(node) > 0 ? (eta * unscaled(node)).to_float() : 0;
    return TreeNode{.value = value, .base_weight = value, .cover = saturate(cover(node))};
  }

  /// The children inherit their parent's bounds. On a monotone feature, the midpoint of their values then bounds each,
  /// so that no leaf below the one can pass any below the other.
  HEDGEROW_HOST_DEVICE void set_monotone_bounds(int direction, Node<channels>& left, Node<channels>& right) const {
    if (direction == 0) return;
    const Real middle = (unscaled(left) + unscaled(right)) / 2;
    (direction > 0 ? left : right).highest = middle;
    (direction > 0 ? right : left).lowest = middle;
  }
};

template <int ChannelCount>
HEDGEROW_HOST_DEVICE Node<ChannelCount> child_of(const Node<ChannelCount>& parent, std::int32_t parent_id, bool right,
                                                 const Totals<ChannelCount>& totals) {
  return {totals,     2 * parent.path + (right ? 1 : 0), parent.depth + 1, parent_id, parent.lowest, parent.highest,
          parent.tree};
}

/// Writes each node of a level as a leaf.
template <class StatisticT, class CriterionT>
struct RecordLeaf {
  NodeValues<StatisticT, CriterionT> values;
  const Node<StatisticT::channels>* nodes;
  NodeRecord* records;

  HEDGEROW_HOST_DEVICE void operator()(Index at) const { records[at].node = values.as_leaf(nodes[at]); }
  HEDGEROW_DEVICE_ONLY void name_calls() const { name_criterion_calls<StatisticT::channels>(values.criterion); }
};

/// The k-th split of a level puts its lighter child at place k of the next level and the other at `pairs` + k. The
/// histograms that are built are then contiguous, as are those that are derived. Without a count of the splits, every
/// node has such a pair of places, which are padding unless it splits.
template <class StatisticT, class CriterionT>
struct ExpandNode {
  static constexpr int channels = StatisticT::channels;

  NodeValues<StatisticT, CriterionT> values;
  LayoutView layout;
  const int* directions;
  const std::uint8_t* zero_features;  // as in TreeOptions
  const Split<channels>* splits;
  const std::int32_t* earlier_splits;  // before each node and after the last, of those that are to be made; or null
  std::int32_t first_id, size, pairs;  // of the level. The next follows it
  Node<channels>* nodes;               // by id, as are the records
  NodeRecord* records;
  Route* routes;
  std::int32_t* parents;

  HEDGEROW_HOST_DEVICE void operator()(Index at) const {
    const Node<channels> node = nodes[first_id + at];
    const Split<channels> split = splits[at];
    const std::int32_t pair = earlier_splits == nullptr ? static_cast<std::int32_t>(at) : earlier_splits[at];
    const bool has_places = earlier_splits == nullptr || earlier_splits[at + 1] > pair;
    const bool splits_soundly = has_places && split.rule.splits() && is_sound(node, split);
    NodeRecord& record = records[first_id + at];
    record.node = values.as_leaf(node);
    record.unsound_split = has_places && split.rule.splits() && !splits_soundly;
    routes[at] = splits_soundly ? branch(at, pair, node, split) : Route{};
    if (splits_soundly || !has_places) return;
    place_child(pair, Node<channels>{}, false);
    place_child(pairs + pair, Node<channels>{}, false);
    parents[pair] = -1;
  }

  /// The evaluator may be a user's, so a split is checked before it is made.
  HEDGEROW_HOST_DEVICE bool is_sound(const Node<channels>& node, const Split<channels>& split) const {
    const std::int64_t whole = node.totals[StatisticT::weight], left = split.left[StatisticT::weight];
    return whole > 0 && left >= 0 && left <= whole && split.gain >= 0 && fits_feature(split.rule, layout.features);
  }

  HEDGEROW_HOST_DEVICE void place_child(std::int32_t place, const Node<channels>& child, bool too_light) const {
    nodes[first_id + size + place] = child;
    records[first_id + size + place] = NodeRecord{TreeNode{}, too_light};
  }

  HEDGEROW_HOST_DEVICE Route branch(Index at, std::int32_t pair, const Node<channels>& node,
                                    const Split<channels>& split) const {
    const auto id = static_cast<std::int32_t>(first_id + at);
    Node<channels> left = child_of(node, id, false, split.left),
                   right = child_of(node, id, true, node.totals - split.left);
    // A split without gain was forced, so the criterion has not checked its children's weights.
    const Real least_cover = split.gain > 0 ? 0 : values.regularisation.min_child_weight;
    const bool left_too_light = !(values.cover(left) > 0) || values.cover(left) < least_cover;
    const bool right_too_light = !(values.cover(right) > 0) || values.cover(right) < least_cover;
    if (!left_too_light && !right_too_light)
      values.set_monotone_bounds(direction_of(split.rule, directions), left, right);

    const bool left_is_lighter = left.totals[StatisticT::weight] <= right.totals[StatisticT::weight];
    const FeatureBins bins = layout.features[split.rule.feature];
    SplitRule rule = split.rule;
    if (zero_features != nullptr && zero_features[rule.feature] != 0)
      rule.missing_left = layout.code_of_zero(bins) <= rule.code;
    const Route route = left_is_lighter ? Route{rule, pair, pairs + pair} : Route{rule, pairs + pair, pair};
    place_child(route.left, left, left_too_light);
    place_child(route.right, right, right_too_light);
    parents[pair] = static_cast<std::int32_t>(at);

    TreeNode& record = records[id].node;  // it keeps its value as a leaf, in case the split is undone
    record.left = first_id + size + route.left;
    record.right = first_id + size + route.right;
    record.feature = split.rule.feature;
    record.missing_left = rule.missing_left;
    record.threshold = bins.categorical ? 0 : layout.threshold_after(split.rule.code, bins);
    record.base_weight = saturate(values.unscaled(node));
    record.gain = saturate(split.gain);
    return route;
  }
};

struct FindLeaf {
  const std::int32_t* node_of_id;
  Positions positions;
  std::int32_t* leaves;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const { leaves[row] = node_of_id[positions[row]]; }
};

struct AddLeafValue {
  const NodeRecord* records;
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

  HEDGEROW_HOST_DEVICE float sum(Index row) const { return margins[row] + records[positions[row]].node.value; }
};

}  // namespace hedgerow::inline v1::detail
