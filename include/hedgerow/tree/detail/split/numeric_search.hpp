// The search for a node's best split on a numeric feature. Every backend runs this arithmetic; they differ only in how
// they share it out.
#pragma once

#include <span>
#include <utility>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/data/bin_layout.hpp>
#include <hedgerow/tree/detail/check_criterion.hpp>
#include <hedgerow/tree/detail/histogram/subtraction.hpp>
#include <hedgerow/tree/split_search.hpp>

namespace hedgerow::inline v1::detail {

/// Considers the threshold after each code in [begin, end). `below` is the sum of the present values with lower codes.
template <class StatisticT, class CriterionT, class Cells, int ChannelCount>
HEDGEROW_HOST_DEVICE void scan_thresholds(BestSplitTracker<StatisticT, CriterionT>& tracker, const Cells& cells,
                                          int begin, int end, Totals<ChannelCount> below,
                                          const Totals<ChannelCount>& present) {
  if (present[StatisticT::weight] <= 0) return;
  for (int code = begin; code < end; ++code) {
    if (code > 0) {
      const Totals<ChannelCount> cell = cells[code];
      if (cell == Totals<ChannelCount>{}) continue;  // it would divide the rows as the code before does
      below = below + cell;
    }
    tracker.consider_threshold(code, below, present);
  }
}

template <class StatisticT, class CriterionT, class Cells, int ChannelCount = StatisticT::channels>
HEDGEROW_HOST_DEVICE Split<ChannelCount> best_threshold(const SplitSearch<StatisticT, CriterionT>& search, Index node,
                                                        Index feature, const Cells& cells) {
  const int codes = search.layout.features[feature].codes;
  Totals<ChannelCount> present;
  for (int code = 1; code < codes; ++code) present = present + cells[code];
  if (present[StatisticT::weight] <= 0) return {};  // before the parent's score is worked out
  BestSplitTracker<StatisticT, CriterionT> tracker = search.tracker(node, feature);
  scan_thresholds(tracker, cells, 0, codes, Totals<ChannelCount>{}, present);
  return tracker.best();
}

/// The tuned loops derive only the cells that they search. This says whether the next level needs others too.
template <class StatisticT, class CriterionT>
bool needs_unsearched_cells(const SplitSearch<StatisticT, CriterionT>& search,
                            const Subtraction<StatisticT::channels>& pending) {
  const FeatureLists& lists = search.limits.lists;
  const bool searches_all = lists.stride == 0 && lists.count == length(search.layout.stored);
  return pending.parent_histograms != nullptr && pending.kept && !searches_all;
}

template <class StatisticT, class CriterionT>
struct SearchFeature {
  SplitSearch<StatisticT, CriterionT> search;
  Split<StatisticT::channels>* out;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index node = item / search.slots(), slot = item % search.slots(), feature = search.limits.lists(node, slot);
    if (search.is_categorical(feature)) return;
    out[item] = search.scans(node, feature) ? best_threshold(search, node, feature, search.cells_of(node, slot))
                                            : Split<StatisticT::channels>{};
  }
  HEDGEROW_DEVICE_ONLY void name_calls() const { name_criterion_calls<StatisticT::channels>(search.criterion); }
};

template <int ChannelCount>
struct ChooseFeature {
  const Split<ChannelCount>* candidates;
  Index features;
  Split<ChannelCount>* out;

  HEDGEROW_HOST_DEVICE void operator()(Index node) const {
    Split<ChannelCount> best;
    for (Index i = node * features; i < (node + 1) * features; ++i) {
      if (better(candidates[i], best)) best = candidates[i];
    }
    out[node] = best;
  }
};

template <class BackendT>
class ReferenceSplitLoop {
 public:
  explicit ReferenceSplitLoop(DeviceContext<BackendT>& context) : context_(&context) {}

  /// Writes a candidate for every item but those of categorical features, unless that cannot be its node's best. It
  /// derives the numeric features' cells, and clears `pending` if it has derived the others too. Returns the number of
  /// candidates for each node, which is that of the slots if there are categorical features.
  template <class StatisticT, class CriterionT>
  Index search(const SplitSearch<StatisticT, CriterionT>& search, Subtraction<StatisticT::channels>& pending,
               Split<StatisticT::channels>* candidates) {
    subtract(context(), std::exchange(pending, {}), search.histograms, length(search.nodes) / 2, search.node_cells());
    context().for_each(search.items(), SearchFeature<StatisticT, CriterionT>{search, candidates}, 8);
    return search.slots();
  }

  template <int ChannelCount>
  void choose(const Split<ChannelCount>* candidates, Index features, std::span<Split<ChannelCount>> out) {
    context().for_each(length(out), ChooseFeature<ChannelCount>{candidates, features, out.data()},
                       divide_up(Tuning::simple_items_per_task, features + 1));
  }

 protected:
  DeviceContext<BackendT>& context() const { return *context_; }

 private:
  DeviceContext<BackendT>* context_;
};

}  // namespace hedgerow::inline v1::detail
