// The search for a node's best split on a numeric feature. Every backend runs this arithmetic; they differ only in how
// they share it out.
#pragma once

#include <span>
#include <utility>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/data/bin_layout.hpp>
#include <hedgerow/tree/detail/histogram/subtraction.hpp>
#include <hedgerow/tree/detail/split/best_split_tracker.hpp>

namespace hedgerow::inline v1::detail {

/// The missing values' sum is always the node's less the present ones', since a sparse page does not store them.
template <class S, class C>
struct SplitSearch {
  static constexpr int n = S::channels;

  C criterion;
  Regularisation regularisation;
  LayoutView layout;
  const Scales<n>* scales;
  std::span<const Node<n>> nodes;
  const Totals<n>* histograms;
  SplitLimits limits;

  SplitSearch of_nodes(Index first, Index count) const {
    SplitSearch part = *this;
    part.nodes = nodes.subspan(first, count);
    part.histograms += first * node_cells();
    part.limits.lists.features += first * limits.lists.stride;
    return part;
  }

  /// An item of the search is one slot of one node's list of features.
  HEDGEROW_HOST_DEVICE Index slots() const { return limits.lists.count; }
  HEDGEROW_HOST_DEVICE Index items() const { return length(nodes) * slots(); }
  HEDGEROW_HOST_DEVICE Index feature_of(Index item) const { return limits.lists(item / slots(), item % slots()); }

  HEDGEROW_HOST_DEVICE bool is_padding(Index node) const { return nodes[node].totals[S::weight] <= 0; }
  HEDGEROW_HOST_DEVICE bool scans(Index node, Index feature) const {
    return feature >= 0 && !is_padding(node) && !layout.features[feature].categorical;
  }

  HEDGEROW_HOST_DEVICE Index node_cells() const {
    return limits.listed_cells ? slots() * layout.most_codes : layout.cells;
  }
  HEDGEROW_HOST_DEVICE Index first_cell(Index slot, Index feature) const {
    return limits.listed_cells ? slot * layout.most_codes : layout.features[feature].first_cell;
  }
  HEDGEROW_HOST_DEVICE const Totals<n>* cells_of(Index node, Index slot) const {
    return histograms + node * node_cells() + first_cell(slot, limits.lists(node, slot));
  }

  HEDGEROW_HOST_DEVICE BestSplitTracker<S, C> tracker(Index node, Index feature) const {
    return BestSplitTracker<S, C>(criterion, regularisation, *scales, nodes[node], feature, limits);
  }

  /// The sum of the present values with codes in [begin, end).
  HEDGEROW_HOST_DEVICE static Totals<n> sum(const Totals<n>* cells, int begin, int end) {
    Totals<n> total;
    for (int code = max(begin, 1); code < end; ++code) total = total + cells[code];
    return total;
  }

  /// Considers a split after each code in [begin, end). `below` is the sum of the present values with lower codes.
  HEDGEROW_HOST_DEVICE static void scan(BestSplitTracker<S, C>& candidates, const Totals<n>* cells, int begin, int end,
                                        Totals<n> below, const Totals<n>& present) {
    if (present[S::weight] <= 0) return;
    const Totals<n> missing = candidates.whole() - present;
    const bool has_missing = !(missing == Totals<n>{});
    for (int code = begin; code < end; ++code) {
      if (code > 0) {
        const Totals<n> cell = cells[code];
        if (cell == Totals<n>{}) continue;  // it would tie with the code before
        below = below + cell;
      }
      // With every present value on the left, a split would be code 0's mirrored, but would send larger values astray.
      if (below[S::weight] >= present[S::weight]) continue;
      const bool left_is_heavier = below[S::weight] >= present[S::weight] - below[S::weight];
      candidates.consider(below + missing, SplitKind::threshold, code, has_missing || left_is_heavier);
      if (has_missing) candidates.consider(below, SplitKind::threshold, code, false);
    }
  }

  HEDGEROW_HOST_DEVICE Split<n> best_split(Index node, Index feature, const Totals<n>* cells) const {
    const int codes = layout.features[feature].codes;
    const Totals<n> present = sum(cells, 0, codes);
    if (present[S::weight] <= 0) return {};  // before the parent's score is worked out
    BestSplitTracker<S, C> candidates = tracker(node, feature);
    scan(candidates, cells, 0, codes, {}, present);
    return candidates.best();
  }
};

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
    const Index node = item / search.slots(), feature = search.feature_of(item);
    out[item] = search.scans(node, feature)
                    ? search.best_split(node, feature, search.cells_of(node, item % search.slots()))
                    : Split<S::channels>{};
  }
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
  /// Writes a candidate for every item, which is empty where the feature is categorical. It derives the numeric
  /// features' cells, and clears `pending` if it has derived the others too.
  template <class S, class C>
  static void search(DeviceContext<B>& context, const SplitSearch<S, C>& search, Subtraction<S::channels>& pending,
                     Split<S::channels>* candidates) {
    subtract(context, std::exchange(pending, {}), search.histograms, length(search.nodes) / 2, search.node_cells());
    context.for_each(search.items(), SearchFeature<S, C>{search, candidates}, 8);
  }

  template <int N>
  static void choose(DeviceContext<B>& context, const Split<N>* candidates, Index features, std::span<Split<N>> out) {
    context.for_each(length(out), ChooseFeature<N>{candidates, features, out.data()}, divide_up(4096, features + 1));
  }
};

template <class B>
struct SplitLoop : ReferenceSplitLoop<B> {};

template <std::same_as<Cuda> B>
struct SplitLoop<B>;

}  // namespace hedgerow::inline v1::detail
