// The search of one node's numeric features on a CPU thread. Only the splits that pass a filter are tried.
#pragma once

#include <algorithm>
#include <cstdint>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/tree/detail/split/cpu/gain_bound_filter.hpp>

namespace hedgerow::inline v1::detail {

/// A worker's room for the codes of one feature.
template <int ChannelCount>
struct ScanScratch {
  Index room;
  Totals<ChannelCount>* derived;
  std::int64_t* sums;  // for each channel
  double* ceilings;
  std::uint16_t* codes;
};

/// Owns the ScanScratch of every worker.
template <int ChannelCount>
class ScanRoom {
 public:
  ScanRoom(DeviceContext<Cpu>& context, Index most_codes)
      : room_(round_up(most_codes + LeftSums<ChannelCount>::lanes, 32)),
        derived_(context, room_ * context.backend().workers()),
        sums_(context, ChannelCount * derived_.size()),
        ceilings_(context, derived_.size()),
        codes_(context, derived_.size()) {}

  ScanScratch<ChannelCount> of(int worker) {
    const Index first = room_ * worker;
    return {room_, derived_.data() + first, sums_.data() + ChannelCount * first, ceilings_.data() + first,
            codes_.data() + first};
  }

 private:
  Index room_;
  Buffer<Totals<ChannelCount>, Cpu> derived_;
  Buffer<std::int64_t, Cpu> sums_;
  Buffer<double, Cpu> ceilings_;
  Buffer<std::uint16_t, Cpu> codes_;
};

/// Returns `derived`, having written the parent's cells less the built ones there.
template <int ChannelCount>
const Totals<ChannelCount>* derive_cells(Vectors vectors, const FeatureCells<ChannelCount>& cells, int codes) {
  const auto subtract = [=] {
    for (int code = 0; code < codes; ++code) cells.derived[code] = cells.parent[code] - cells.built[code];
  };
  if (codes <= Tuning::few_codes_for_vectors) {
    subtract();
  } else {
    vectorised(vectors, subtract);
  }
  return cells.derived;
}

/// The features of one node, in turn. A feature's split is left out if the node has a better one.
template <class StatisticT, class CriterionT>
class NodeScan {
  static constexpr int channels = StatisticT::channels;

 public:
  NodeScan(const SplitSearch<StatisticT, CriterionT>& search, Index node, Vectors vectors,
           const ScanScratch<channels>& scratch)
      : search_(search), node_(node), vectors_(vectors), scratch_(scratch), filter_(search, node) {}

  /// `cells[code]` gives a Totals.
  template <class Cells>
  Split<channels> operator()(Index feature, Cells cells) {
    if (!filter_.may_split()) return {};
    if constexpr (HasCeiling<CriterionT, channels>) {
      const int codes = search_.layout.features[feature].codes;
      if (codes <= Tuning::few_codes_for_vectors && !any_of_few_passes(cells, codes)) return {};
    }
    return scan(feature, cells);
  }

  /// Whether the feature may have the node's best split. `left` has its sums, and is read as LeftSums are.
  template <class Left>
  bool is_promising(Index feature, Left left) const {
    describe(feature, left);
    return filter_.may_split() && left.present[StatisticT::weight] > 0 && filter_.passes_any(left);
  }

 private:
  template <class Left>
  void describe(Index feature, Left& left) const {
    left.source = search_.source_of(feature);
    left.cuts = search_.layout.cuts + search_.layout.features[feature].first_cell + 1;
  }

  template <class Cells>
  bool any_of_few_passes(Cells cells, int codes) const {
    Totals<channels> present, below;
    for (int code = 1; code < codes; ++code) present = present + cells[code];
    if (present[StatisticT::weight] <= 0) return false;
    const Totals<channels> missing = search_.nodes[node_].totals - present;
    for (int code = 1; code < codes; below = below + cells[code++]) {
      if (filter_.passes(below + missing) || (code > 1 && is_occupied(missing) && filter_.passes(below))) return true;
    }
    return false;
  }

  template <class Cells>
  [[gnu::noinline]] Split<channels> scan(Index feature, Cells cells) {
    LeftSums<channels> left{.sums = scratch_.sums, .stride = scratch_.room, .codes = scratch_.codes};
    describe(feature, left);
    const bool promising = vectorised(vectors_, [&] {
      sum_up(cells, search_.layout.features[feature].codes, left);
      return left.present[StatisticT::weight] > 0 && filter_.passes_any(left);
    });
    return promising ? try_those_that_pass(feature, left) : Split<channels>{};
  }

  /// Finds the sums below the threshold after code 0, and after each code but the last whose cell is not empty. Most
  /// cells of a small node are, and a split after one would tie with the one before.
  template <class Cells>
  void sum_up(Cells cells, int codes, LeftSums<channels>& sums) const {
    const LeftSums<channels> left = sums;
    std::uint16_t* const listed = scratch_.codes;
    Totals<channels> sum;
    left.set(0, sum);
    listed[0] = 0;
    Index count = 1;
    for (int code = 1; code < codes; ++code) {
      const Totals<channels> cell = cells[code];
      left.set(count, sum = sum + cell);
      listed[count] = static_cast<std::uint16_t>(code);
      count += static_cast<Index>(is_occupied(cell));
    }
    sums.count = static_cast<int>(count - 1);
    sums.present = sum;
    sums.pad();
    std::fill_n(listed + sums.count, LeftSums<channels>::lanes, 0);
  }

  static bool is_occupied(const Totals<channels>& cell) {
    std::int64_t bits = 0;
    for (int c = 0; c < channels; ++c) bits |= cell[c];
    return bits != 0;
  }

  /// The most promising split is tried first, which raises the bar for the others.
  Split<channels> try_those_that_pass(Index feature, const LeftSums<channels>& left) {
    const int highest = vectorised(vectors_, [&] { return filter_.find_ceilings(left, scratch_.ceilings); });
    const auto try_at = [&](BestSplitTracker<StatisticT, CriterionT>& by, int at) {
      by.consider_threshold(scratch_.codes[at], left[at], left.present);
      filter_.raise_to(by.best().gain);
    };
    BestSplitTracker<StatisticT, CriterionT> in_order = search_.tracker(node_, feature), trial = in_order;
    try_at(trial, highest);
    for (int at = 0; at < left.count; ++at) {
      if (filter_.passes(scratch_.ceilings[at])) try_at(in_order, at);
    }
    return in_order.best();
  }

  const SplitSearch<StatisticT, CriterionT>& search_;
  Index node_;
  Vectors vectors_;
  ScanScratch<channels> scratch_;
  GainBoundFilter<StatisticT, CriterionT> filter_;
};

}  // namespace hedgerow::inline v1::detail
