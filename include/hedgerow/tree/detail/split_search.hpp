// The search for a node's best split. Every backend runs this arithmetic; they differ only in how they share it out.
#pragma once

#include <span>

#include <hedgerow/backend/context.hpp>
#include <hedgerow/data/bin_layout.hpp>
#include <hedgerow/tree/criterion.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// A total order, so the best of many does not depend on how they are grouped. Ties go to the lowest feature and then
/// the lowest code; the scan itself prefers missing values on the left.
template <int N>
HEDGEROW_HOST_DEVICE bool better(const Split<N>& a, const Split<N>& b) {
  if (!a.rule.splits() || !b.rule.splits()) return a.rule.splits();
  if (!(a.gain == b.gain)) return a.gain > b.gain;
  return a.rule.feature != b.rule.feature ? a.rule.feature < b.rule.feature : a.rule.last_left < b.rule.last_left;
}

template <class S, class C>
struct SplitSearch {
  static constexpr int n = S::channels;

  C criterion;
  Regularisation regularisation;
  LayoutView layout;
  const Scales<n>* scales;
  std::span<const Node<n>> nodes;
  const Totals<n>* histograms;

  HEDGEROW_HOST_DEVICE Index features() const { return length(layout.features); }
  HEDGEROW_HOST_DEVICE bool is_padding(Index node) const { return nodes[node].totals[S::weight] <= 0; }
  HEDGEROW_HOST_DEVICE const Totals<n>* cells_of(Index node, Index feature) const {
    return histograms + node * layout.cells + layout.features[feature].first_cell;
  }

  /// The best split whose `last_left` is in [begin, end). `below` is the sum of the codes from 1 to begin - 1.
  HEDGEROW_HOST_DEVICE Split<n> scan(Index node, Index feature, int begin, int end, Totals<n> below) const {
    const Totals<n>* cells = cells_of(node, feature);
    const Totals<n> whole = nodes[node].totals, missing = cells[0];
    const Scales<n> scale = *scales;
    const NodeInfo info{regularisation, nodes[node].depth, nodes[node].path};
    const Real parent_score = criterion.score(scale.to_real(whole), info);
    const bool has_missing = !(missing == Totals<n>{});

    Split<n> best{.gain = abs(parent_score) * 0x1p-40};
    const auto consider = [&](const Totals<n>& left, int code, bool missing_left) {
      if (left[S::weight] <= 0 || left[S::weight] >= whole[S::weight]) return;
      const auto number = static_cast<std::int32_t>(feature);
      const Candidate<n> candidate{scale.to_real(left), scale.to_real(whole - left), parent_score, number};
      const Real gain = criterion.gain(candidate, info);
      if (gain > best.gain && criterion.admits(candidate, gain, info)) {
        best = {left, gain, {number, static_cast<std::uint16_t>(code), missing_left}};
      }
    };
    for (int code = begin; code < end; ++code) {
      if (code > 0) {
        const Totals<n> cell = cells[code];
        if (cell == Totals<n>{}) continue;  // it would tie with the code before
        below = below + cell;
      }
      consider(below + missing, code, true);
      // With every present value on the left, this would be code 0 mirrored, but would send larger values astray.
      if (has_missing && (below + missing)[S::weight] < whole[S::weight]) consider(below, code, false);
    }
    return best.rule.splits() ? best : Split<n>{};
  }

  /// The last code leaves nothing on the right.
  HEDGEROW_HOST_DEVICE int scan_end(Index feature) const { return layout.features[feature].codes - 1; }
};

template <class S, class C>
struct SearchFeature {
  SplitSearch<S, C> search;
  Split<S::channels>* out;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index node = item / search.features(), feature = item % search.features();
    out[item] =
        search.is_padding(node) ? Split<S::channels>{} : search.scan(node, feature, 0, search.scan_end(feature), {});
  }
};

template <int N>
struct ChooseFeature {
  const Split<N>* candidates;
  Index features;
  Split<N>* out;

  HEDGEROW_HOST_DEVICE void operator()(Index node) const {
    Split<N> best;
    for (Index i = node * features; i < (node + 1) * features; ++i)
      best = better(candidates[i], best) ? candidates[i] : best;
    out[node] = best;
  }
};

template <class B>
struct SplitLoop {
  /// `candidates` has room for a split of every node on every feature.
  template <class S, class C>
  static void run(DeviceContext<B>& context, const SplitSearch<S, C>& search, Split<S::channels>* candidates,
                  Split<S::channels>* out) {
    const Index nodes = length(search.nodes), features = search.features();
    context.for_each(nodes * features, SearchFeature<S, C>{search, candidates}, 8);
    context.for_each(nodes, ChooseFeature<S::channels>{candidates, features, out}, divide_up(4096, features));
  }
};

template <>
struct SplitLoop<Cuda>;

}  // namespace hedgerow::inline v1::detail
