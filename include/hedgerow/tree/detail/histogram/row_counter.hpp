// The plane that counts rows, for min_data_in_leaf.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// A row counts if it has weight in any output, so a cell with a count is never one that a search skips as empty.
template <class StatisticT>
struct MarkCountedRow {
  static constexpr int channels = StatisticT::channels;

  const Quantised<channels>* values;
  Index rows, outputs;
  Quantised<channels>* ones;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    Index output = 0;
    while (output < outputs && values[output * rows + row][StatisticT::weight] <= 0) ++output;
    ones[row] = Quantised<channels>{{output < outputs ? 1 : 0}};
  }
};

/// An item is one stored feature of one node.
template <int ChannelCount>
struct AccumulateCounts {
  LayoutView layout;
  Planes planes;
  const Totals<ChannelCount>* histograms;
  std::int64_t* through;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item) const {
    const Index node = item / length(layout.stored);
    const FeatureBins bins = layout.stored[item % length(layout.stored)];
    const Totals<ChannelCount>* cells =
        histograms + (node * planes.count() + planes.outputs) * layout.cells + bins.first_cell;
    std::int64_t* out = through + node * layout.cells + bins.first_cell;
    lay_out(
        group, bins.codes, [=](Index code) { return cells[code][0]; },
        [=](Index code, Index, Index end) { out[code] = end; });
  }
};

template <Backend BackendT, class StatisticT>
class RowCounter {
  static constexpr int channels = StatisticT::channels;

 public:
  RowCounter(DeviceContext<BackendT>& context, int least) : context_(&context), least_(least) {}

  /// Every leaf has at least one row, so a limit of 1 needs no count.
  bool is_needed() const { return least_ > 1; }

  /// `values` has each output's in turn.
  void begin_tree(std::span<const Quantised<channels>> values, Index outputs) {
    if (!is_needed()) return;
    ones_.reset(length(values) / outputs);
    context_->for_each(ones_.size(), MarkCountedRow<StatisticT>{values.data(), ones_.size(), outputs, ones_.data()});
  }

  /// What each row adds to the plane.
  std::span<const Quantised<channels>> ones() const { return ones_.span(); }

  /// The result lasts until the next call.
  RowCounts count(const LayoutView& layout, Planes planes, Index nodes, const Totals<channels>* histograms) {
    if (!is_needed()) return {};
    through_.reset(nodes * layout.cells);
    const GroupShape shape{.lanes = GroupShape::fewest_lanes,
                           .grain = divide_up(Tuning::simple_items_per_task, layout.most_codes)};
    for_each_group(*context_, nodes * length(layout.stored),
                   AccumulateCounts<channels>{layout, planes, histograms, through_.data()}, shape);
    return RowCounts{through_.data(), least_};
  }

  Index bytes() const { return through_.capacity() * Index{sizeof(std::int64_t)}; }

 private:
  DeviceContext<BackendT>* context_;
  int least_;
  Buffer<Quantised<channels>, BackendT> ones_{*context_};
  Buffer<std::int64_t, BackendT> through_{*context_};
};

}  // namespace hedgerow::inline v1::detail
