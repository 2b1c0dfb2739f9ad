// The search of the columns that lie whole in a tile. Only a code that has an entry in a node is tried there, and zero.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/fused/sparse/group_splits.hpp>
#include <hedgerow/tree/detail/fused/sparse/node_features.hpp>
#include <hedgerow/tree/detail/fused/sparse/sparse_histogram.hpp>

namespace hedgerow::inline v1::detail {

/// One lane's search among its entries of one node and one feature.
template <class ThreadGroup, class StatisticT, class CriterionT>
struct EntrySearch {
  const SparseHistogram<ThreadGroup>& cells;
  LaneSplits<StatisticT, CriterionT>& splits;
  std::int32_t node, feature;
  Totals<2> whole;
  CeilingFor<StatisticT, CriterionT> ceiling;
  Totals<2> present = {};

  /// Searches the entries from `first` up to `last`, of those from `begin` up to `end` that the feature has. The lane
  /// that has the first of all also tries the codes that need no entry. `zero_code` is 0 if absent entries are missing.
  HEDGEROW_HOST_DEVICE void run(int begin, int first, int last, int end, int zero_code) {
    const std::uint64_t origin = NodeEntry::without_code(cells.key(begin));
    const int values = cells.first_from(begin, origin + 1);  // after the entries that are missing
    const Totals<2> zeros = zero_code > 0 ? whole - cells.sum(begin, end) : Totals<2>{};
    present = cells.sum(values, end) + zeros;
    if (begin == first && !(present == whole) && may_win({}, {})) consider(0, {});
    Totals<2> start = cells.sum_before(values);
    int beyond_zero = values;
    if (zero_code > 0) {
      const int from_zero = cells.first_within(values, end, origin + zero_code);
      beyond_zero = cells.first_from(from_zero, origin + zero_code + 1);
      search_cells(max(first, values), min(last, from_zero), start);
      start = start - zeros;
      const Totals<2> below = cells.sum_before(beyond_zero) - start;
      if (begin == first && may_win(below, below) && !(cells.sum(from_zero, beyond_zero) + zeros == Totals<2>{}))
        consider(zero_code, below);
    }
    search_cells(max(first, beyond_zero), last, start);
  }

  /// Tries the threshold after each cell that ends among these entries. The sums below it count from `start`.
  HEDGEROW_HOST_DEVICE void search_cells(int begin, int end, const Totals<2>& start) {
    constexpr int stretch = 12;  // entries that are ruled out together, as nearly all are
    for (int last = 0; begin < end; begin = last) {
      last = min(begin + stretch, end);
      if (cells.key(begin) == cells.key(last)) continue;
      Totals<2> low = cells.sum_before(begin + 1), high = cells.sum_before(last);
      for (int at = begin + 1; at <= last; ++at) {
        low[0] = min(low[0], cells.sum_before(at)[0]);
        high[0] = max(high[0], cells.sum_before(at)[0]);
      }
      if (!may_win(low - start, high - start)) continue;
      for (int at = begin; at < last; ++at) {
        const std::uint64_t key = cells.key(at);
        const Totals<2> below = cells.sum_before(at + 1) - start;
        if (key == cells.key(at + 1) || !may_win(below, below)) continue;
        // After an empty cell, a threshold would divide the rows as the one before does.
        if (!(cells.sum(cells.first_up_to(at, key), at + 1) == Totals<2>{})) consider(NodeEntry::code_in(key), below);
      }
    }
  }

  /// Whether a threshold may beat the best split so far, if the sums of the values below it are in this range.
  HEDGEROW_HOST_DEVICE bool may_win(const Totals<2>& low, const Totals<2>& high) const {
    const Totals<2> missing = whole - present;
    return ceiling.passes(low, high, whole) ||
           (!(missing == Totals<2>{}) && ceiling.passes(low + missing, high + missing, whole));
  }

  HEDGEROW_HOST_DEVICE void consider(int code, const Totals<2>& below) {
    ceiling = splits.consider(node, feature, code, below, present);
  }
};

/// An item is a group.
template <class StatisticT, class CriterionT>
struct SearchShortColumns {
  SplitSearch<StatisticT, CriterionT> search;
  TileList list;
  Absent absent;
  NodeFeatures allowed;
  const CeilingFor<StatisticT, CriterionT>* ceilings;
  Split<2>* candidates;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index number, Index* scratch) const {
    const GroupSplits<StatisticT, CriterionT> of_group{ceilings, candidates + number, list.groups};
    LaneSplits<StatisticT, CriterionT> splits(search, of_group);
    for (Index item = number; item < list.items(); item += list.groups) {
      const SparseHistogram<ThreadGroup> cells(group, list, item, scratch);
      const auto range = cells.mine();
      const auto node_at = [&](int at) { return NodeEntry::node_in(cells.key(at)); };
      const std::int32_t last_node = node_at(max(range.begin, range.end - 1));
      splits.begin_tile(node_at(range.begin), last_node);
      for (int first = range.begin, end = 0; first < range.end; first = end) {
        const std::uint64_t origin = NodeEntry::without_code(cells.key(first));
        end = cells.first_from(first, origin + NodeEntry::next_feature);
        const std::int32_t node = node_at(first), feature = cells.tile.first_feature + NodeEntry::column_in(origin);
        if (!allowed.holds(node, feature)) continue;
        const int zero_code = absent == Absent::zero ? search.layout.code_of_zero(search.layout.features[feature]) : 0;
        EntrySearch<ThreadGroup, StatisticT, CriterionT>{
            cells, splits, node, feature, search.nodes[node].totals, of_group.ceiling_after(node, 0)}
            .run(cells.first_up_to(first, origin), first, min(end, range.end), end, zero_code);
      }
      splits.end_tile(group, last_node != node_at(range.end));
    }
  }
};

}  // namespace hedgerow::inline v1::detail
