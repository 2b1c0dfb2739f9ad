// The search of one node's numeric features by a group of threads. Each lane takes some of a feature's codes, and tries
// only the runs of them that pass a filter.
#pragma once

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/tree/detail/split/float_ceiling.hpp>
#include <hedgerow/tree/detail/split/numeric_search.hpp>

namespace hedgerow::inline v1::detail {

struct BetterSplit {
  template <int ChannelCount>
  HEDGEROW_HOST_DEVICE Split<ChannelCount> operator()(const Split<ChannelCount>& a,
                                                      const Split<ChannelCount>& b) const {
    return better(b, a) ? b : a;
  }
};

/// The features of one node, in turn. A feature's split is left out if an earlier one's is better.
template <class StatisticT, class CriterionT>
class GroupScan {
  static constexpr int channels = StatisticT::channels;
  using Tracker = BestSplitTracker<StatisticT, CriterionT>;

 public:
  HEDGEROW_HOST_DEVICE GroupScan(const SplitSearch<StatisticT, CriterionT>& search, Index node)
      : search_(search), node_(node), ceiling_(search, node) {}

  /// Every lane gets the result. It writes the cells if they are to be kept.
  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE Split<channels> operator()(const ThreadGroup& group, Index feature,
                                                  FeatureCells<channels> cells) {
    const Share mine = share_of(group, search_.layout.features[feature].codes);
    const auto begin = static_cast<int>(mine.begin), end = static_cast<int>(mine.end);
    Totals<channels> sum;
    for (int code = max(begin, 1); code < end; ++code) sum = sum + cells[code];
    if (cells.derived != nullptr) {
      for (int code = begin; code < end; ++code) cells.derived[code] = cells[code];
    }
    auto [below, present] = group.scan(sum, Plus{});
    Tracker tracker = search_.tracker(node_, feature);
    for (int first = begin; first < end; first += Tuning::codes_per_ceiling)
      below = scan_run(tracker, cells, first, min(first + Tuning::codes_per_ceiling, end), below, present);
    const Split<channels> best = group.scan(tracker.best(), BetterSplit{}).total;
    if (best.rule.splits()) ceiling_.raise_to(best.gain);
    return best;
  }

 private:
  /// As `scan_thresholds`, unless one ceiling rules out the whole run. Returns `below` for the next.
  HEDGEROW_HOST_DEVICE Totals<channels> scan_run(Tracker& tracker, FeatureCells<channels> cells, int begin, int end,
                                                 Totals<channels> below, Totals<channels> present) {
    Totals<channels> through = below, low = below, high = below;
    for (int code = max(begin, 1); code < end; ++code) {
      through = through + cells[code];
      for (int c = 0; c < channels; ++c) {
        low[c] = min(low[c], through[c]);
        high[c] = max(high[c], through[c]);
      }
    }
    const Totals<channels> whole = tracker.whole(), missing = whole - present;
    if (ceiling_.passes(low + missing, high + missing, whole) ||
        (!(missing == Totals<channels>{}) && ceiling_.passes(low, high, whole))) {
      scan_thresholds(tracker, cells, begin, end, below, present);
      ceiling_.raise_to(tracker.best().gain);
    }
    return through;
  }

  const SplitSearch<StatisticT, CriterionT>& search_;
  Index node_;
  CeilingFor<StatisticT, CriterionT> ceiling_;
};

}  // namespace hedgerow::inline v1::detail
