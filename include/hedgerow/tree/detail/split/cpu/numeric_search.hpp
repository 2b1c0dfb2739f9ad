// The split search on the CPU. A task takes some features of a node and of its sibling, whose cells it derives as it
// goes. Where the criterion has a ceiling, only the splits that pass its filter are tried.
#pragma once

#include <algorithm>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/tree/detail/split/cpu/gain_bound_filter.hpp>

namespace hedgerow::inline v1::detail {

/// A worker's room for the codes of one feature.
template <int ChannelCount>
struct ScanScratch {
  Totals<ChannelCount>*below, *derived;
  double* ceilings;
  int* codes;
};

/// The features of one node, in turn.
template <class StatisticT, class CriterionT, bool Filtered = HasCeiling<CriterionT, StatisticT::channels>>
class NodeScan {
  static constexpr int channels = StatisticT::channels;

 public:
  NodeScan(const SplitSearch<StatisticT, CriterionT>& search, Index node, Vectors, const ScanScratch<channels>&)
      : search_(search), node_(node) {}

  Split<channels> operator()(Index feature, const Totals<channels>* cells) const {
    return best_threshold(search_, node_, feature, cells);
  }

 private:
  const SplitSearch<StatisticT, CriterionT>& search_;
  Index node_;
};

/// A feature's split is left out if the node has a better one.
template <class StatisticT, class CriterionT>
class NodeScan<StatisticT, CriterionT, true> {
  static constexpr int channels = StatisticT::channels;

 public:
  NodeScan(const SplitSearch<StatisticT, CriterionT>& search, Index node, Vectors vectors,
           const ScanScratch<channels>& scratch)
      : search_(search),
        node_(node),
        vectors_(vectors),
        below_(scratch.below),
        ceilings_(scratch.ceilings),
        codes_(scratch.codes),
        filter_(search, node) {}

  Split<channels> operator()(Index feature, const Totals<channels>* cells) {
    const int codes = search_.layout.features[feature].codes;
    if (codes <= Tuning::few_codes_for_vectors && search_.sum(cells, 0, codes)[StatisticT::weight] <= 0) return {};
    const bool promising = vectorised(vectors_, [this, cells, codes] {
      Totals<channels>* __restrict below = below_;
      Totals<channels>* next = below;
      Totals<channels> sum = *next++ = {};
      for (int code = 1; code < codes; ++code) {
        const Totals<channels> cell = cells[code];
        *next = sum = sum + cell;
        next += static_cast<int>(counts(cell));
      }
      for (int k = 0; k < 3; ++k) next[k] = sum;  // which fills the last vector
      return sum[StatisticT::weight] > 0 && filter_.passes_any(below, static_cast<int>(next - below + 3) & ~3);
    });
    return promising ? try_those_that_pass(feature, cells, codes) : Split<channels>{};
  }

 private:
  /// Most cells of a small node are empty, and a split after one would tie with the one before.
  static bool counts(const Totals<channels>& cell) {
    std::int64_t bits = 0;
    for (int c = 0; c < channels; ++c) bits |= cell[c];
    return bits != 0;
  }

  /// The most promising split is tried first, which raises the bar for the others.
  Split<channels> try_those_that_pass(Index feature, const Totals<channels>* cells, int codes) {
    int count = 1;
    codes_[0] = 0;
    for (int code = 1; code < codes; ++code) {
      codes_[count] = code;
      count += static_cast<int>(counts(cells[code]));
    }
    vectorised(vectors_, [this, count] { filter_.find_ceilings(below_, (count + 3) & ~3, ceilings_); });
    const auto try_at = [&](BestSplitTracker<StatisticT, CriterionT>& by, Index at) {
      scan_thresholds(by, cells, codes_[at], codes_[at] + 1, below_[max<Index>(at - 1, 0)], below_[count - 1]);
      filter_.raise_to(by.best().gain);
    };
    BestSplitTracker<StatisticT, CriterionT> in_order = search_.tracker(node_, feature), trial = in_order;
    try_at(trial, std::max_element(ceilings_, ceilings_ + count) - ceilings_);
    for (int at = 0; at < count; ++at) {
      if (filter_.passes(ceilings_[at])) try_at(in_order, at);
    }
    return in_order.best();
  }

  const SplitSearch<StatisticT, CriterionT>& search_;
  Index node_;
  Vectors vectors_;
  Totals<channels>* below_;
  double* ceilings_;
  int* codes_;
  GainBoundFilter<StatisticT, CriterionT> filter_;
};

template <std::same_as<Cpu> BackendT>
class SplitLoop<BackendT> : public ReferenceSplitLoop<Cpu> {
 public:
  using ReferenceSplitLoop::ReferenceSplitLoop;

  template <class StatisticT, class CriterionT, int ChannelCount = StatisticT::channels>
  void search(const SplitSearch<StatisticT, CriterionT>& search, Subtraction<ChannelCount>& pending,
              Split<ChannelCount>* candidates) {
    DeviceContext<Cpu>& context = this->context();
    Cpu& cpu = context.backend();
    if (needs_unsearched_cells(search, pending))
      subtract(context, std::exchange(pending, {}), search.histograms, length(search.nodes) / 2, search.node_cells());
    const bool paired = pending.parent_histograms != nullptr;
    const Index built = length(search.nodes) / (paired ? 2 : 1), slots = search.slots(), cells = search.node_cells();
    // The more features a task takes, the higher its bar gets.
    const Index parts = std::clamp<Index>(divide_up(Index{4} * (cpu.workers() - 1), built), 1,
                                          divide_up(cells, Tuning::simple_items_per_task));
    const Index room = round_up(search.layout.most_numeric_codes + 3, 16);
    Buffer<Totals<ChannelCount>, Cpu> scratch(context, 2 * room * cpu.workers());
    Buffer<double, Cpu> ceilings(context, room * cpu.workers());
    Buffer<int, Cpu> codes(context, room * cpu.workers());

    cpu.for_each_task(built * parts, [&](Index task, int worker) {
      const Index node = task / parts, sibling = paired ? built + node : node, part = task % parts;
      Totals<ChannelCount>* totals = scratch.data() + 2 * room * worker;
      const ScanScratch<ChannelCount> mine{totals, totals + room, ceilings.data() + room * worker,
                                           codes.data() + room * worker};
      NodeScan<StatisticT, CriterionT> scan(search, node, cpu.vectors(), mine),
          scan_sibling(search, sibling, cpu.vectors(), mine);
      for (Index slot = slots * part / parts, end = slots * (part + 1) / parts; slot < end; ++slot) {
        const Index feature = search.limits.lists(node, slot);
        candidates[node * slots + slot] =
            search.scans(node, feature) ? scan(feature, search.cells_of(node, slot)) : Split<ChannelCount>{};
        if (!paired) continue;
        const Index other = search.limits.lists(sibling, slot);
        candidates[sibling * slots + slot] = {};
        if (!search.scans(sibling, other)) continue;
        const Index first = search.first_cell(slot, other);
        Totals<ChannelCount>* derived = pending.kept ? pending.derived + node * cells + first : mine.derived;
        derive(cpu.vectors(), pending.parent_histograms + pending.parents[node] * cells + first,
               search.histograms + node * cells + first, search.layout.features[other].codes, derived);
        candidates[sibling * slots + slot] = scan_sibling(other, derived);
      }
    });
  }

 private:
  template <int ChannelCount>
  static void derive(Vectors vectors, const Totals<ChannelCount>* parent, const Totals<ChannelCount>* built, int codes,
                     Totals<ChannelCount>* derived) {
    const auto subtract = [=] {
      for (int code = 0; code < codes; ++code) derived[code] = parent[code] - built[code];
    };
    if (codes <= Tuning::few_codes_for_vectors) return subtract();
    vectorised(vectors, subtract);
  }
};

}  // namespace hedgerow::inline v1::detail
