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
template <class S, class C, int N>
HEDGEROW_HOST_DEVICE void scan_thresholds(BestSplitTracker<S, C>& tracker, const Totals<N>* cells, int begin, int end,
                                          Totals<N> below, const Totals<N>& present) {
  if (present[S::weight] <= 0) return;
  for (int code = begin; code < end; ++code) {
    if (code > 0) {
      const Totals<N> cell = cells[code];
      if (cell == Totals<N>{}) continue;  // it would divide the rows as the code before does
      below = below + cell;
    }
    tracker.consider_threshold(code, below, present);
  }
}

template <class S, class C, int N>
HEDGEROW_HOST_DEVICE Split<N> best_threshold(const SplitSearch<S, C>& search, Index node, Index feature,
                                             const Totals<N>* cells) {
  const int codes = search.layout.features[feature].codes;
  const Totals<N> present = search.sum(cells, 0, codes);
  if (present[S::weight] <= 0) return {};  // before the parent's score is worked out
  BestSplitTracker<S, C> tracker = search.tracker(node, feature);
  scan_thresholds(tracker, cells, 0, codes, Totals<N>{}, present);
  return tracker.best();
}

/// The tuned loops derive only the cells that they search. If others are needed, this derives all instead.
template <class B, class S, class C>
void subtract_unless_searched(DeviceContext<B>& context, const SplitSearch<S, C>& search,
                              Subtraction<S::channels>& pending) {
  const FeatureLists& lists = search.limits.lists;
  const bool searches_all = lists.stride == 0 && lists.count == length(search.layout.stored);
  if (pending.kept && !searches_all)
    subtract(context, std::exchange(pending, {}), search.histograms, length(search.nodes) / 2, search.node_cells());
}

template <class S, class C>
struct SearchFeature {
  SplitSearch<S, C> search;
  Split<S::channels>* out;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index node = item / search.slots(), slot = item % search.slots(), feature = search.limits.lists(node, slot);
    if (search.is_categorical(feature)) return;
    out[item] = search.scans(node, feature) ? best_threshold(search, node, feature, search.cells_of(node, slot))
                                            : Split<S::channels>{};
  }
  HEDGEROW_DETAIL_DEVICE void name_calls() const { name_criterion_calls<S::channels>(search.criterion); }
};

template <int N>
struct ChooseFeature {
  const Split<N>* candidates;
  Index features;
  Split<N>* out;

  HEDGEROW_HOST_DEVICE void operator()(Index node) const {
    Split<N> best;
    for (Index i = node * features; i < (node + 1) * features; ++i) {
      if (better(candidates[i], best)) best = candidates[i];
    }
    out[node] = best;
  }
};

template <class B>
struct ReferenceSplitLoop {
  /// Writes a candidate for every item but those of categorical features. It derives the numeric
  /// features' cells, and clears `pending` if it has derived the others too.
  template <class S, class C>
  static void search(DeviceContext<B>& context, const SplitSearch<S, C>& search, Subtraction<S::channels>& pending,
                     Split<S::channels>* candidates) {
    subtract(context, std::exchange(pending, {}), search.histograms, length(search.nodes) / 2, search.node_cells());
    context.for_each(search.items(), SearchFeature<S, C>{search, candidates}, 8);
  }

  template <int N>
  static void choose(DeviceContext<B>& context, const Split<N>* candidates, Index features, std::span<Split<N>> out) {
    context.for_each(length(out), ChooseFeature<N>{candidates, features, out.data()},
                     divide_up(Tuning::simple_items_per_task, features + 1));
  }
};

template <class B>
struct SplitLoop : ReferenceSplitLoop<B> {};

template <std::same_as<Cuda> B>
struct SplitLoop<B>;

}  // namespace hedgerow::inline v1::detail
