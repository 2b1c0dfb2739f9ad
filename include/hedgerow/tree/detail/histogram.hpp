// The plain histogram loop: the definition that the tuned ones must equal, and what a new backend starts with.
#pragma once

#include <cstdint>

#include <hedgerow/backend/context.hpp>
#include <hedgerow/data/page_view.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

template <int N>
struct HistogramWork {
  PageView page;
  const Quantised<N>* values;
  NodeRows rows;
  Totals<N>* histograms;
  FeatureLists lists;

  HEDGEROW_HOST_DEVICE bool listed() const { return lists.features != nullptr; }
  HEDGEROW_HOST_DEVICE Totals<N>* histogram_of(Index node) const { return histograms + node * page.layout.cells; }
};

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

template <class B, int N>
struct AddRow {
  HistogramWork<N> work;
  RowSequence sequence;
  Index first_stored;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const auto place = static_cast<std::uint32_t>(item);
    if (place >= sequence.total()) return;
    const Index node = sequence.node_at(place);
    const std::uint32_t row = work.rows[work.rows.segments[node].begin + place - sequence.starts[node]];
    const Quantised<N> value = work.values[row];
    const auto add_to = [&](Index cell) {
      for (int c = 0; c < N; ++c) B::atomic_add(&work.histogram_of(node)[cell][c], std::int64_t{value[c]});
    };
    const PageView& page = work.page;
    if (page.sparse()) {
      for (Index entry = page.row_starts[row], end = page.row_starts[row + 1]; entry < end; ++entry)
        add_to(page.cells[entry]);
      return;
    }
    const auto add_feature = [&](const FeatureBins& bins) { add_to(bins.first_cell + page.in_rows(bins)[row]); };
    if (!work.listed()) {
      for (Index i = first_stored; i < length(page.layout.stored); ++i) add_feature(page.layout.stored[i]);
      return;
    }
    for (Index slot = 0; slot < work.lists.count; ++slot) {
      if (const Index feature = work.lists(node, slot); feature >= 0) add_feature(page.layout.features[feature]);
    }
  }
};

template <class B>
class PlainHistogramLoop {
 public:
  explicit PlainHistogramLoop(DeviceContext<B>& context) : context_(&context), starts_(context) {}

  template <int N>
  void run(const HistogramWork<N>& work) {
    add_features(work, line_up(work.rows), 0);
  }

 protected:
  DeviceContext<B>& context() const { return *context_; }

  RowSequence line_up(const NodeRows& rows) {
    starts_.resize(length(rows.segments) + 1);
    context_->exclusive_scan(length(rows.segments), RowCount{rows.segments.data()}, starts_.data());
    return {starts_.data(), length(rows.segments)};
  }

  template <int N>
  void add_features(const HistogramWork<N>& work, const RowSequence& sequence, Index first_stored) {
    context_->for_each(work.page.rows, AddRow<B, N>{work, sequence, first_stored});
  }

 private:
  DeviceContext<B>* context_;
  Buffer<std::uint32_t, B> starts_;
};

template <class B>
class HistogramLoop : public PlainHistogramLoop<B> {
 public:
  using PlainHistogramLoop<B>::PlainHistogramLoop;
};

/// Declared here, so that a file that forgets hedgerow.cuh fails to compile instead of getting the plain loop.
template <>
class HistogramLoop<Cuda>;

}  // namespace hedgerow::inline v1::detail
