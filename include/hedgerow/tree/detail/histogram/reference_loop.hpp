// The reference histogram loop: the definition that the tuned ones must equal.
#pragma once

#include <cstdint>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/data/page_view.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// The number of cells in one node's histogram. With lists, each slot has room for any feature.
HEDGEROW_HOST_DEVICE inline Index histogram_cells(const LayoutView& layout, const FeatureLists& lists) {
  return lists.features == nullptr ? layout.cells : lists.count * layout.most_codes;
}

template <int ChannelCount>
struct HistogramWork {
  PageView page;
  const Quantised<ChannelCount>* values;
  NodeRows rows;
  Totals<ChannelCount>* histograms;
  FeatureLists lists;
  PlaneRange planes = {};  // the values and the histograms are those of the first

  HEDGEROW_HOST_DEVICE bool listed() const { return lists.features != nullptr; }
  HEDGEROW_HOST_DEVICE Index cells() const { return histogram_cells(page.layout, lists); }
  HEDGEROW_HOST_DEVICE Totals<ChannelCount>* histogram_of(Index node) const {
    return histograms + node * planes.all * cells();
  }

  /// The work on one of the range's planes.
  HEDGEROW_HOST_DEVICE HistogramWork of_plane(Index plane) const {
    HistogramWork one = *this;
    one.values += plane * planes.stride;
    one.histograms += plane * cells();
    one.planes.count = 1;
    return one;
  }

  /// The page's row for a number in a list, where several trees number their rows on from one to the next.
  HEDGEROW_HOST_DEVICE std::uint32_t row_in_page(std::uint32_t number) const {
    return rows.trees == 1 ? number : number % static_cast<std::uint32_t>(page.rows);
  }

  /// How many features of a dense page a node adds.
  HEDGEROW_HOST_DEVICE Index slots() const { return listed() ? lists.count : length(page.layout.stored); }

  /// One of them, with its first cell in the node's histogram.
  HEDGEROW_HOST_DEVICE FeatureBins feature_in(Index node, Index slot) const {
    if (!listed()) return page.layout.stored[slot];
    FeatureBins bins = page.layout.features[lists(node, slot)];
    bins.first_cell = slot * page.layout.most_codes;
    return bins;
  }

  /// Where an entry of a sparse page belongs in a node's histogram, or -1.
  HEDGEROW_HOST_DEVICE Index cell_in(Index node, Index entry_cell) const {
    if (!listed()) return entry_cell;
    const auto bins_in = [&](Index slot) { return page.layout.features[lists(node, slot)]; };
    const Index slot =
        partition_point(1, lists.count, [&](Index at) { return bins_in(at).first_cell <= entry_cell; }) - 1;
    const Index code = entry_cell - bins_in(slot).first_cell;
    return code >= 0 && code < bins_in(slot).codes ? slot * page.layout.most_codes + code : -1;
  }
};

template <Backend BackendT, int ChannelCount>
void check_rows(DeviceContext<BackendT>& context, const PageView& page, std::span<const Quantised<ChannelCount>> values,
                const NodeRows& rows) {
  require(length(values) == page.rows * rows.trees, "the page has ", page.rows, " rows but there are ", values.size(),
          " values");
  check_readable(context, page);
  context.check_readable(values.data(), "the rows' values");
  context.check_readable(rows.list, "the list of rows");
  context.check_readable(rows.segments.data(), "the nodes' segments");
}

/// The rows of all the nodes as one sequence, which can be dealt out evenly however unequal the nodes are.
struct RowSequence {
  const std::uint32_t* starts;  // of each node, and then the total
  Index nodes;

  HEDGEROW_HOST_DEVICE std::uint32_t total() const { return starts[nodes]; }

  HEDGEROW_HOST_DEVICE Index node_at(std::uint32_t place) const {
    Index node = 0;
    for (Index range = nodes; range > 1; range -= range / 2) node += starts[node + range / 2] <= place ? range / 2 : 0;
    return node;
  }
};

struct RowCount {
  const Segment* segments;
  HEDGEROW_HOST_DEVICE std::uint32_t operator()(Index node) const { return segments[node].count; }
};

template <class BackendT, int ChannelCount>
struct AddRow {
  HistogramWork<ChannelCount> work;
  RowSequence sequence;
  Index first_slot;  // of a dense page

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const auto place = static_cast<std::uint32_t>(item);
    if (place >= sequence.total()) return;
    const Index node = sequence.node_at(place);
    const std::uint32_t number = work.rows[work.rows.segments[node].begin + place - sequence.starts[node]];
    const std::uint32_t row = work.row_in_page(number);
    const Quantised<ChannelCount> value = work.values[number];
    const auto add_to = [&](Index cell) {
      for (int c = 0; c < ChannelCount; ++c)
        BackendT::atomic_add(&work.histogram_of(node)[cell][c], std::int64_t{value[c]});
    };
    const PageView& page = work.page;
    if (page.sparse()) {
      for (Index entry = page.row_starts[row], end = page.row_starts[row + 1]; entry < end; ++entry) {
        if (const Index cell = work.cell_in(node, page.cells[entry]); cell >= 0) add_to(cell);
      }
      return;
    }
    for (Index slot = first_slot; slot < work.slots(); ++slot) {
      const FeatureBins bins = work.feature_in(node, slot);
      add_to(bins.first_cell + page.in_rows(bins)[row]);
    }
  }
};

template <class BackendT>
class ReferenceHistogramLoop {
 public:
  static constexpr bool takes_several_trees = true;

  explicit ReferenceHistogramLoop(DeviceContext<BackendT>& context) : context_(&context), starts_(context) {}

  template <int ChannelCount>
  void run(const HistogramWork<ChannelCount>& work) {
    const RowSequence sequence = sequence_of(work.rows);
    for (Index plane = 0; plane < work.planes.count; ++plane) add_rows(work.of_plane(plane), sequence);
  }

  /// The same on histograms that are not cleared, if a loop can do that faster than in two steps. Says whether it did.
  template <int ChannelCount>
  bool clear_and_run(const HistogramWork<ChannelCount>&) {
    return false;
  }

 protected:
  DeviceContext<BackendT>& context() const { return *context_; }

  RowSequence sequence_of(const NodeRows& rows) {
    const Index nodes = length(rows.segments);
    starts_.reset(nodes + 1);
    context_->exclusive_scan(nodes, RowCount{rows.segments.data()}, starts_.data());
    return {starts_.data(), nodes};
  }

  /// For one plane.
  template <int ChannelCount>
  void add_rows(const HistogramWork<ChannelCount>& work, RowSequence sequence, Index first_slot = 0) {
    context_->for_each(work.page.rows * work.rows.trees, AddRow<BackendT, ChannelCount>{work, sequence, first_slot});
  }

 private:
  DeviceContext<BackendT>* context_;
  Buffer<std::uint32_t, BackendT> starts_;
};

}  // namespace hedgerow::inline v1::detail
