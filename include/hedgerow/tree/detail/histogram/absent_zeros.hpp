// The histogram cell of the zeros that a sparse page leaves out. They are the node's rows less those that have an
// entry.
#pragma once

#include <cstdint>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/tree/detail/histogram/reference_loop.hpp>

namespace hedgerow::inline v1::detail {

template <int ChannelCount>
HEDGEROW_HOST_DEVICE Totals<ChannelCount> sum_of_cells(const Totals<ChannelCount>* cells, int codes) {
  Totals<ChannelCount> sum;
  for (int code = 0; code < codes; ++code) sum = sum + cells[code];
  return sum;
}

/// An item is one of so many parts of a node's rows.
template <class BackendT, int ChannelCount>
struct SumNodeRows {
  HistogramWork<ChannelCount> work;
  Index parts;
  Totals<ChannelCount>* totals;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item) const {
    const Index node = item / parts;
    const Segment rows = work.rows.segments[node];
    const Share part = even_part(rows.count, item % parts, parts);
    Totals<ChannelCount> sum;
    for (Index at = part.begin + group.lane(); at < part.end; at += ThreadGroup::lanes()) {
      const Quantised<ChannelCount> value = work.values[work.rows[static_cast<std::uint32_t>(rows.begin + at)]];
      for (int c = 0; c < ChannelCount; ++c) sum[c] += value[c];
    }
    sum = group.scan(sum, Plus{}).total;
    for (int c = 0; c < ChannelCount && group.lane() == 0; ++c) BackendT::atomic_add(&totals[node][c], sum[c]);
  }
};

/// An item is one slot of one node. Before a page's entries are added, it notes the sum of the slot's cells. Afterwards
/// it adds to the cell of the absent entries whatever part of the node's total the stored entries did not bring.
template <int ChannelCount>
struct CompleteFeature {
  HistogramWork<ChannelCount> work;
  const Totals<ChannelCount>* totals;  // of each node's rows, or null to take notes
  Totals<ChannelCount>* noted;         // or null if the cells were clear

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (GridWalk at(share, work.slots()); !at.done(); at.advance()) {
      const FeatureBins bins = work.feature_in(at.row, at.column);
      Totals<ChannelCount>* const cells = work.histogram_of(at.row) + bins.first_cell;
      const Totals<ChannelCount> sum = sum_of_cells(cells, bins.codes);
      if (totals == nullptr) {
        noted[at.item] = sum;
        continue;
      }
      const LayoutView& layout = work.page.layout;
      Totals<ChannelCount>& zeros =
          cells[work.page.absent_code(work.listed() ? layout.features[work.lists(at.row, at.column)] : bins)];
      zeros = zeros + totals[at.row] - (noted == nullptr ? sum : sum - noted[at.item]);
    }
  }
};

/// Calls `add_entries`, and then adds a sparse page's absent zeros too, if it has any. Where a node has several planes,
/// it likewise adds the absent values that are missing, since only the cells then tell each plane's totals.
template <Backend BackendT, int ChannelCount>
void add_with_zeros(DeviceContext<BackendT>& context, const HistogramWork<ChannelCount>& work, bool is_clear,
                    FunctionRef<> add_entries) {
  if (work.page.absent == Absent::missing && work.planes.all == 1) return add_entries();
  const Index nodes = length(work.rows.segments), items = nodes * work.slots();
  const Index parts = divide_up(Tuning::enough_groups, nodes);
  const Index grain = divide_up(Tuning::simple_items_per_task, work.page.layout.most_codes);
  Buffer<Totals<ChannelCount>, BackendT> totals(context, nodes), noted(context, is_clear ? 0 : items);
  fill(context, totals, {});
  for_each_group(context, nodes * parts, SumNodeRows<BackendT, ChannelCount>{work, parts, totals.data()},
                 GroupShape{.grain = divide_up(Tuning::simple_items_per_task * nodes * parts, work.page.rows)});
  if (!is_clear) context.for_each_share(items, CompleteFeature<ChannelCount>{work, nullptr, noted.data()}, grain);
  add_entries();
  context.for_each_share(items, CompleteFeature<ChannelCount>{work, totals.data(), is_clear ? nullptr : noted.data()},
                         grain);
}

}  // namespace hedgerow::inline v1::detail
