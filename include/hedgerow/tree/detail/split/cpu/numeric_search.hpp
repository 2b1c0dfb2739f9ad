// The split search on the CPU. A task takes some features of a node and of its sibling, whose cells it derives as it
// goes.
#pragma once

#include <algorithm>

#include <hedgerow/tree/detail/split/cpu/node_scan.hpp>

namespace hedgerow::inline v1::detail {

template <std::same_as<Cpu> BackendT>
class SplitLoop<BackendT> : public ReferenceSplitLoop<Cpu> {
 public:
  using ReferenceSplitLoop::ReferenceSplitLoop;

  /// Without categorical features, a task gives one candidate for all of its own.
  template <class StatisticT, class CriterionT, int ChannelCount = StatisticT::channels>
  Index search(const SplitSearch<StatisticT, CriterionT>& search, Subtraction<ChannelCount>& pending,
               Split<ChannelCount>* candidates) {
    DeviceContext<Cpu>& context = this->context();
    Cpu& cpu = context.backend();
    if (needs_unsearched_cells(search, pending))
      subtract(context, std::exchange(pending, {}), search.histograms, length(search.nodes) / 2, search.node_cells());
    const bool paired = pending.parent_histograms != nullptr;
    const Index built = length(search.nodes) / (paired ? 2 : 1), slots = search.slots(), cells = search.node_cells();
    // The more features a task takes, the higher its bar gets.
    const Index parts = std::clamp<Index>(divide_up(Index{4} * (cpu.workers() - 1), built), 1,
                                          min(max<Index>(slots, 1), divide_up(cells, Tuning::simple_items_per_task)));
    const bool by_slot = !search.layout.categorical.empty() || slots == 0;
    const Index width = by_slot ? slots : parts;
    context.fill(std::span(candidates, length(search.nodes) * width), {});
    ScanRoom<ChannelCount> room(context, search.layout.most_numeric_codes);

    cpu.for_each_task(built * parts, [&](Index task, int worker) {
      const Index node = task / parts, sibling = paired ? built + node : node, part = task % parts;
      if (search.is_padding(node) && search.is_padding(sibling)) return;
      const ScanScratch<ChannelCount> mine = room.of(worker);
      NodeScan<StatisticT, CriterionT> scan(search, node, cpu.vectors(), mine),
          scan_sibling(search, sibling, cpu.vectors(), mine);
      const auto offer = [&](Index of, Index slot, const Split<ChannelCount>& split) {
        Split<ChannelCount>& best = candidates[of * width + (by_slot ? slot : part)];
        if (split.rule.splits() && better(split, best)) best = split;
      };
      run_portably([&] {
        for (Index slot = slots * part / parts, end = slots * (part + 1) / parts; slot < end; ++slot) {
          const Index feature = search.limits.lists(node, slot);
          if (search.scans(node, feature)) offer(node, slot, scan(feature, search.cells_of(node, slot)));
          if (!paired) continue;
          const Index other = search.limits.lists(sibling, slot);
          if (!search.scans(sibling, other)) continue;
          const Index first = search.first_cell(slot, other);
          const FeatureCells<ChannelCount> source{search.histograms + node * cells + first,
                                                  pending.parent_histograms + pending.parents[node] * cells + first,
                                                  pending.kept ? pending.derived + node * cells + first : mine.derived};
          offer(sibling, slot,
                scan_sibling(other, derive_cells(cpu.vectors(), source, search.layout.features[other].codes)));
        }
      });
    });
    return width;
  }
};

}  // namespace hedgerow::inline v1::detail
