// The numeric search for groups of threads. A group takes one feature of one node, and each lane some of its codes.
#pragma once

#include <span>
#include <type_traits>
#include <utility>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/tree/detail/split/numeric_search.hpp>

namespace hedgerow::inline v1::detail {

struct BetterSplit {
  template <int ChannelCount>
  HEDGEROW_HOST_DEVICE Split<ChannelCount> operator()(const Split<ChannelCount>& a,
                                                      const Split<ChannelCount>& b) const {
    return better(b, a) ? b : a;
  }
};

template <class StatisticT, class CriterionT>
struct SearchFeatureInGroup {
  static constexpr int channels = StatisticT::channels;

  SplitSearch<StatisticT, CriterionT> search;
  Split<channels>* out;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item) const {
    const Index node = item / search.slots(), slot = item % search.slots(), feature = search.limits.lists(node, slot);
    if (search.is_categorical(feature)) return;
    Split<channels> best;
    if (search.scans(node, feature)) {
      const Totals<channels>* const cells = search.cells_of(node, slot);
      const Share mine = share_of(group, search.layout.features[feature].codes);
      const auto begin = static_cast<int>(mine.begin), end = static_cast<int>(mine.end);
      const Scanned<Totals<channels>> present = group.scan(search.sum(cells, begin, end), Plus{});
      BestSplitTracker<StatisticT, CriterionT> tracker = search.tracker(node, feature);
      scan_thresholds(tracker, cells, begin, end, present.before, present.total);
      best = group.scan(tracker.best(), BetterSplit{}).total;
    }
    if (group.lane() == 0) out[item] = best;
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
    subtract(this->context(), std::exchange(pending, {}), search.histograms, length(search.nodes) / 2,
             search.node_cells());
    for_each_group(this->context(), search.items(), SearchFeatureInGroup<StatisticT, CriterionT>{search, candidates},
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
