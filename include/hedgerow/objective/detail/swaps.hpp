// How much a group's metric changes when two rows of different labels swap places.
//
// Each kind keeps a few numbers for a place, from which `change(upper, lower)` takes constant time. It is at most 1.
#pragma once

#include <cstdint>

#include <hedgerow/metric/detail/relevance.hpp>

namespace hedgerow::inline v1::detail {

struct UnitSwap {
  HEDGEROW_HOST_DEVICE static Real change(const UnitSwap&, const UnitSwap&) { return 1; }
};

struct alignas(16) NdcgSwap {
  Real gain;  // as a share of the ideal discounted gain
  Real discount;

  HEDGEROW_HOST_DEVICE static Real change(const NdcgSwap& upper, const NdcgSwap& lower) {
    return abs(upper.gain - lower.gain) * (upper.discount - lower.discount);
  }
};

struct FindNdcgSwap {
  Places ranked;
  DiscountedGain term;
  const std::uint64_t* ideal;  // each group's discounted gain
  NdcgSwap* swaps;

  HEDGEROW_HOST_DEVICE void operator()(Index place) const {
    const RowGroup group = ranked.group(place);
    const Real best = static_cast<double>(ideal[group.number]);
    const Real gain = best == 0 ? 0 : term.gain(ranked.label(place)) * term.scale(group) / best;
    swaps[place] = NdcgSwap{gain, discount_at(position_in(group, place))};
  }
};

/// As in XGBoost, only the ideal gain stops at `top`: rows below it keep their discounts.
template <Backend BackendT>
Buffer<NdcgSwap, BackendT> ndcg_swaps(DeviceContext<BackendT>& context, const Places& ranked, const Places& ideal,
                                      Index top, bool exponential_gain) {
  const DiscountedGain term{ideal, ideal, top, exponential_gain};
  const Buffer<std::uint64_t, BackendT> best = sum_top_places(context, ranked.targets, top, term);
  Buffer<NdcgSwap, BackendT> swaps(context, ranked.targets.rows());
  context.for_each(swaps.size(), FindNdcgSwap{ranked, term, best.data(), swaps.data()});
  return swaps;
}

/// A hit that moves up trades its precision for that of the upper place, and adds 1 / position to the precision of each
/// hit that it passes. With running totals of those, the change is a difference of one term for each place.
struct MapSwap {
  Real as_upper, as_lower;

  HEDGEROW_HOST_DEVICE static Real change(const MapSwap& upper, const MapSwap& lower) {
    return abs(upper.as_upper - lower.as_lower);
  }
};

struct ReciprocalAtHit {
  static constexpr double scale = 0x1p56;  // the harmonic series stays below 2^6 for any number of rows

  Places ranked;
  RangeSums hits;
  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index place) const {
    return hits(place, place + 1) == 0 ? 0 : whole_part(Real(scale) / position_in(ranked.group(place), place));
  }
};

struct FindMapSwap {
  Places ranked;
  RangeSums hits, reciprocals;
  MapSwap* swaps;

  HEDGEROW_HOST_DEVICE void operator()(Index place) const {
    const RowGroup group = ranked.group(place);
    const Real all = max(hits.real(group.begin, group.end), 1), position = position_in(group, place);
    const Real above = hits.real(group.begin, place), hit = hits.real(place, place + 1);
    const Real passed = reciprocals.real(group.begin, place) / ReciprocalAtHit::scale;
    swaps[place] = MapSwap{((above + 1 - hit) / position - passed) / all, ((above + hit) / position - passed) / all};
  }
};

template <Backend BackendT>
Buffer<MapSwap, BackendT> map_swaps(DeviceContext<BackendT>& context, const Places& ranked) {
  const Index rows = ranked.targets.rows();
  const RunningTotals<BackendT> hits(context, rows, HitAt{ranked});
  const RunningTotals<BackendT> reciprocals(context, rows, ReciprocalAtHit{ranked, hits.sums()});
  Buffer<MapSwap, BackendT> swaps(context, rows);
  context.for_each(rows, FindMapSwap{ranked, hits.sums(), reciprocals.sums(), swaps.data()});
  return swaps;
}

}  // namespace hedgerow::inline v1::detail
