// The best split that one group of threads has found for each node, in tile after tile.
#pragma once

#include <cstdint>

#include <hedgerow/backend/detail/functors.hpp>
#include <hedgerow/tree/detail/split/float_ceiling.hpp>

namespace hedgerow::inline v1::detail {

template <class StatisticT, class CriterionT>
struct GroupSplits {
  const CeilingFor<StatisticT, CriterionT>* ceilings;  // of each node, before any split
  Split<2>* splits;
  Index stride;

  HEDGEROW_HOST_DEVICE Split<2>& operator[](Index node) const { return splits[node * stride]; }

  HEDGEROW_HOST_DEVICE CeilingFor<StatisticT, CriterionT> ceiling_after(Index node, Real gain) const {
    CeilingFor<StatisticT, CriterionT> ceiling = ceilings[node];
    ceiling.raise_to(max(gain, (*this)[node].gain));
    return ceiling;
  }
};

/// Gives each node its ceiling, and each group the split to beat. An item is one group's candidate for one node.
template <class StatisticT, class CriterionT>
struct BeginShortColumns {
  SplitSearch<StatisticT, CriterionT> search;
  const Split<2>* earlier;  // or null
  Index groups;
  CeilingFor<StatisticT, CriterionT>* ceilings;
  Split<2>* candidates;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index node = item / groups;
    candidates[item] = earlier == nullptr ? Split<2>{} : earlier[node];
    if (item % groups == 0) ceilings[node] = CeilingFor<StatisticT, CriterionT>(search, node);
  }
};

struct NodeSplit {
  Split<2> split;
  Index node = -1;

  /// For lanes in order, whose nodes ascend. It keeps the best split of the last node.
  struct Merge {
    HEDGEROW_HOST_DEVICE NodeSplit operator()(const NodeSplit& earlier, const NodeSplit& later) const {
      return earlier.node == later.node && better(earlier.split, later.split) ? earlier : later;
    }
  };
};

/// One lane's part in updating the GroupSplits. It may share its first node of a tile and its last with other lanes,
/// and the lane with such a node's last entry writes for them all. Few tiles have a better split, so this is kept out
/// of the search's registers.
template <class StatisticT, class CriterionT>
class LaneSplits {
 public:
  HEDGEROW_HOST_DEVICE LaneSplits(const SplitSearch<StatisticT, CriterionT>& search,
                                  const GroupSplits<StatisticT, CriterionT>& of_group)
      : search_(search), of_group_(of_group) {}

  HEDGEROW_HOST_DEVICE void begin_tile(Index first_node, Index last_node) {
    first_.node = first_node == last_node ? -1 : first_node;
    last_.node = last_node;
  }

  /// As BestSplitTracker::consider_threshold. Returns the node's ceiling.
  [[gnu::noinline]] HEDGEROW_HOST_DEVICE CeilingFor<StatisticT, CriterionT> consider(std::int32_t node,
                                                                                     std::int32_t feature, int code,
                                                                                     Totals<2> below,
                                                                                     Totals<2> present) {
    BestSplitTracker<StatisticT, CriterionT> tracker = search_.tracker(node, feature);
    tracker.consider_threshold(code, below, present);
    Split<2>& best = node == last_.node ? last_.split : node == first_.node ? first_.split : of_group_[node];
    if (better(tracker.best(), best) && better(tracker.best(), of_group_[node])) best = tracker.best();
    return of_group_.ceiling_after(node, best.gain);
  }

  /// `last_node_ends` says whether no later lane has that node. It waits.
  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void end_tile(const ThreadGroup& group, bool last_node_ends) {
    if (group.any(first_.split.rule.splits() || last_.split.rule.splits())) merge(group, last_node_ends);
  }

 private:
  template <class ThreadGroup>
  [[gnu::noinline]] HEDGEROW_HOST_DEVICE void merge(const ThreadGroup& group, bool last_node_ends) {
    const NodeSplit before = group.scan(last_, NodeSplit::Merge{}).before;
    const auto keep = [&](const NodeSplit& own) {
      const Split<2> best = NodeSplit::Merge{}(before, own).split;
      if (best.rule.splits()) of_group_[own.node] = best;
    };
    keep(first_);
    if (last_node_ends) keep(last_);
    first_ = last_ = NodeSplit{};
    group.wait();
  }

  SplitSearch<StatisticT, CriterionT> search_;
  GroupSplits<StatisticT, CriterionT> of_group_;
  NodeSplit first_, last_;
};

}  // namespace hedgerow::inline v1::detail
