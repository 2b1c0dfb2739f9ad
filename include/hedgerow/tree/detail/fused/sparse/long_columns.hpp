// The histograms of the columns that span several tiles. Such columns are few, so their cells are stored for the usual
// search, as those of features that each node has listed.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/fused/sparse/node_features.hpp>
#include <hedgerow/tree/detail/fused/sparse/sparse_histogram.hpp>
#include <hedgerow/tree/detail/histogram/absent_zeros.hpp>

namespace hedgerow::inline v1::detail {

struct LongHistograms {
  std::span<const std::int32_t> features;
  Index codes;  // that each has room for
  Totals<2>* cells;

  HEDGEROW_HOST_DEVICE Totals<2>* of(Index node, Index column) const {
    return cells + (node * length(features) + column) * codes;
  }
};

/// An item is a group.
template <class BackendT>
struct AddLongColumns {
  TileList list;
  LongHistograms histograms;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index number, Index* scratch) const {
    for (Index item = number; item < list.items(); item += list.groups) {
      const SparseHistogram<ThreadGroup> cells(group, list, item, scratch);
      const auto range = cells.mine();
      for (int at = range.begin, end = 0; at < range.end; at = end) {
        const std::uint64_t key = cells.key(at);
        end = cells.first_from(at, key + 1);
        if (at > 0 && cells.key(at - 1) == key) continue;  // the cell is an earlier lane's
        Totals<2>& cell = histograms.of(NodeEntry::node_in(key), cells.tile.long_column)[NodeEntry::code_in(key)];
        for (int c = 0; c < 2; ++c) BackendT::atomic_add(&cell[c], cells.sum(at, end)[c]);
      }
      group.wait();
    }
  }
};

/// Lists the column if the node may split on it, and adds its absent zeros. An item is one column of one node.
struct CompleteLongColumn {
  LongHistograms histograms;
  LayoutView layout;
  Absent absent;
  const Node<2>* nodes;
  NodeFeatures allowed;
  std::int32_t* lists;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index node = item / length(histograms.features), column = item % length(histograms.features);
    const std::int32_t feature = histograms.features[column];
    lists[item] = allowed.holds(node, feature) ? feature : SplitRule::none;
    if (absent == Absent::missing || lists[item] < 0) return;
    Totals<2>* const cells = histograms.of(node, column);
    Totals<2>& zeros = cells[layout.code_of_zero(layout.features[feature])];
    zeros = zeros + nodes[node].totals - sum_of_cells(cells, layout.features[feature].codes);
  }
};

}  // namespace hedgerow::inline v1::detail
