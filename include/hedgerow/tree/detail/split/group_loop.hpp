// The numeric search for groups of threads. A group takes some features of a node and of its sibling, whose cells it
// derives as it goes.
#pragma once

#include <span>
#include <type_traits>
#include <utility>

#include <hedgerow/tree/detail/split/group_scan.hpp>

namespace hedgerow::inline v1::detail {

/// An item is one of so many parts of the slots, for a node whose histogram is built and for any sibling whose
/// histogram is pending.
template <class StatisticT, class CriterionT>
struct SearchSlotsInGroup {
  static constexpr int channels = StatisticT::channels;

  SplitSearch<StatisticT, CriterionT> search;
  Subtraction<channels> pending;
  Index built, parts;
  Split<channels>* out;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item) const {
    const Index pair = item / parts, sides = pending.parent_histograms == nullptr ? 1 : 2;
    const Share slots = even_part(search.slots(), item % parts, parts);
    for (Index node = pair; node < sides * built; node += built) {
      GroupScan<StatisticT, CriterionT> scan(search, node);
      for (Index slot = slots.begin; slot < slots.end; ++slot) {
        const Index feature = search.limits.lists(node, slot);
        if (search.is_categorical(feature)) continue;
        Split<channels> best;
        if (search.scans(node, feature)) best = scan(group, feature, cells_of(pair, node, slot));
        if (group.lane() == 0) out[node * search.slots() + slot] = best;
      }
    }
  }

  HEDGEROW_HOST_DEVICE FeatureCells<channels> cells_of(Index pair, Index node, Index slot) const {
    const Index cells = search.node_cells(), first = search.first_cell(slot, search.limits.lists(node, slot));
    const Index at = pair * cells + first;
    if (node == pair) return {search.histograms + at};
    return {search.histograms + at, pending.parent_histograms + pending.parents[pair] * cells + first,
            pending.kept ? pending.derived + at : nullptr};
  }
};

/// An item is a node.
template <int ChannelCount>
struct ChooseFeatureInGroup {
  const Split<ChannelCount>* candidates;
  Index features;
  Split<ChannelCount>* out;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index node) const {
    Split<ChannelCount> best;
    for (Index at = group.lane(); at < features; at += ThreadGroup::lanes())
      best = BetterSplit{}(best, candidates[node * features + at]);
    best = group.scan(best, BetterSplit{}).total;
    if (group.lane() == 0) out[node] = best;
  }
};

template <class BackendT>
class GroupSplitLoop : public ReferenceSplitLoop<BackendT> {
 public:
  using ReferenceSplitLoop<BackendT>::ReferenceSplitLoop;

  template <class StatisticT, class CriterionT>
  Index search(const SplitSearch<StatisticT, CriterionT>& search, Subtraction<StatisticT::channels>& pending,
               Split<StatisticT::channels>* candidates) {
    if (search.layout.most_numeric_codes <= Tuning::few_codes_for_warp)
      return ReferenceSplitLoop<BackendT>::search(search, pending, candidates);
    if (needs_unsearched_cells(search, pending)) {
      subtract(this->context(), std::exchange(pending, {}), search.histograms, length(search.nodes) / 2,
               search.node_cells());
    }
    const Index built = length(search.nodes) / (pending.parent_histograms == nullptr ? 1 : 2);
    // The more features a group takes, the higher its bar gets.
    const Index groups = Tuning::ranges_per_thread * group_limits(this->context()).at_once;
    const Index parts = min(divide_up(groups, max<Index>(built, 1)), search.slots());
    for_each_group(this->context(), built * parts,
                   SearchSlotsInGroup<StatisticT, CriterionT>{search, pending, built, parts, candidates},
                   GroupShape{GroupShape::fewest_lanes});
    return search.slots();
  }

  template <int ChannelCount>
  void choose(const Split<ChannelCount>* candidates, Index features, std::span<Split<ChannelCount>> out) {
    for_each_group(this->context(), length(out), ChooseFeatureInGroup<ChannelCount>{candidates, features, out.data()},
                   GroupShape{GroupShape::fewest_lanes});
  }
};

template <class BackendT>
using PortableSplitLoop =
    std::conditional_t<HasThreadGroups<BackendT>, GroupSplitLoop<BackendT>, ReferenceSplitLoop<BackendT>>;

template <class BackendT>
class port::SplitLoop : public PortableSplitLoop<BackendT> {
 public:
  explicit SplitLoop(DeviceContext<BackendT>& context) : PortableSplitLoop<BackendT>(context) {}
};

}  // namespace hedgerow::inline v1::detail
