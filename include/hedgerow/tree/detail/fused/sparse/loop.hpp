// Rows in and splits out for a wide sparse page, on any backend. A level takes one pass over the entries by column, so
// its time and memory follow the entries, however many cells and nodes there are.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>

#include <hedgerow/backend/detail/group/with_scratch.hpp>
#include <hedgerow/tree/detail/fused/sparse/long_columns.hpp>
#include <hedgerow/tree/detail/fused/sparse/short_columns.hpp>

namespace hedgerow::inline v1::detail {

/// An item is a place in the sequence of the nodes' rows.
struct PutRowInNode {
  NodeRows rows;
  RowSequence sequence;
  const Quantised<2>* values;
  NodeEntry* of_rows;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const auto place = static_cast<std::uint32_t>(item);
    if (place >= sequence.total()) return;
    const Index node = sequence.node_at(place);
    const std::uint32_t row = rows[rows.segments[node].begin + place - sequence.starts[node]];
    of_rows[row] = NodeEntry{static_cast<std::uint64_t>(node) << 32, values[row]};
  }
};

template <Backend BackendT>
class SparseFusedLoop {
 public:
  explicit SparseFusedLoop(DeviceContext<BackendT>& context) : context_(&context) {}

  static bool takes(const PageView& page) { return page.sparse() && page.layout.categorical.empty(); }

  /// `from` has the rows of every node, and `loop` searches stored cells. Returns the bytes that it holds for the
  /// nodes.
  template <class StatisticT, class CriterionT, class Rows, class Loop>
  Index run(const SplitSearch<StatisticT, CriterionT>& search, const Rows& from, Loop& loop,
            std::span<Split<2>> splits) {
    columns_.take(from.page);
    const Index nodes = length(splits), long_columns = length(columns_.long_features());
    const Index node_bytes = (groups() + long_columns) * Index{sizeof(Split<2>)} +
                             long_columns * columns_.most_long_codes() * Index{sizeof(Totals<2>)};
    const auto at_once = max<Index>(1, from.own_bytes / node_bytes);
    for (Index first = 0; first < nodes; first += at_once) {
      const Index count = min(at_once, nodes - first);
      const SplitSearch<StatisticT, CriterionT> part = search.of_nodes(first, count);
      put_in_nodes(from.rows.slice(first, count), from.values);
      allowed_ = mark_features(*context_, part.limits.lists, count, length(part.layout.features), allowed_words_);
      if (long_columns > 0) search_long_columns(part, from.page, loop, splits.subspan(first, count));
      search_short_columns(part, from.page, loop, splits.subspan(first, count));
    }
    return cells_.capacity() * Index{sizeof(Totals<2>)} + candidates_.capacity() * Index{sizeof(Split<2>)};
  }

 private:
  /// A tile fills the memory that is close to a group, if there is any.
  Index tile_entries() const {
    const Index fitting = group_limits(*context_).own_room / TileList::room_per_entry - 1;
    return fitting < 0 ? Tuning::cpu_tile_entries : min(fitting, Tuning::gpu_tile_entries);
  }

  Index groups() const {
    if constexpr (std::same_as<BackendT, Cpu>) {
      return Index{2} * context_->backend().workers();
    } else {
      return Tuning::tile_groups;
    }
  }

  TileList list_of(std::span<const ColumnTile> tiles, const PageView& page, Index nodes) const {
    const Index trees = of_rows_.size() / page.rows;
    return {tiles,
            columns_.keys(),
            columns_.rows(),
            of_rows_.data(),
            page.rows,
            trees,
            nodes,
            columns_.tile_entries(),
            std::clamp<Index>(length(tiles) * trees, 1, groups())};
  }

  template <class Job>
  void run_on_tiles(const Job& job) {
    if constexpr (HasThreadGroups<BackendT>) {
      for_each_group(*context_, job.list.groups, InOwnMemory<Job>{job},
                     GroupShape{Tuning::tile_lanes, job.list.room()});
    } else {
      for_each_with_scratch(*context_, job.list.groups, job, GroupShape{Tuning::tile_lanes}, job.list.room(), scratch_);
    }
  }

  void put_in_nodes(const NodeRows& rows, std::span<const Quantised<2>> values) {
    const Index nodes = length(rows.segments);
    of_rows_.reset(length(values));
    fill(*context_, of_rows_, NodeEntry{});
    starts_.reset(nodes + 1);
    context_->exclusive_scan(nodes, RowCount{rows.segments.data()}, starts_.data());
    context_->for_each(length(values),
                       PutRowInNode{rows, RowSequence{starts_.data(), nodes}, values.data(), of_rows_.data()});
  }

  template <class StatisticT, class CriterionT, class Loop>
  void search_long_columns(SplitSearch<StatisticT, CriterionT> search, const PageView& page, Loop& loop,
                           std::span<Split<2>> splits) {
    const Index nodes = length(splits), columns = length(columns_.long_features()), codes = columns_.most_long_codes();
    cells_.reset(nodes * columns * codes);
    lists_.reset(nodes * columns);
    candidates_.reset(nodes * columns);
    fill(*context_, cells_, {});
    const LongHistograms histograms{columns_.long_features(), codes, cells_.data()};
    run_on_tiles(AddLongColumns<BackendT>{list_of(columns_.long_tiles(), page, nodes), histograms});
    context_->for_each(
        lists_.size(),
        CompleteLongColumn{histograms, page.layout, page.absent, search.nodes.data(), allowed_, lists_.data()},
        divide_up(Tuning::simple_items_per_task, codes));
    search.histograms = cells_.data();
    search.layout.most_codes = search.layout.most_numeric_codes = codes;
    search.limits.lists = FeatureLists{lists_.data(), columns, columns};
    search.limits.listed_cells = true;
    Subtraction<2> nothing;
    const Index width = loop.search(search, nothing, candidates_.data());
    loop.choose(candidates_.data(), width, splits);
  }

  /// The splits are those of the long columns so far, if there are any.
  template <class StatisticT, class CriterionT, class Loop>
  void search_short_columns(const SplitSearch<StatisticT, CriterionT>& search, const PageView& page, Loop& loop,
                            std::span<Split<2>> splits) {
    const TileList list = list_of(columns_.short_tiles(), page, length(splits));
    Buffer<CeilingFor<StatisticT, CriterionT>, BackendT> ceilings(*context_, list.nodes);
    candidates_.reset(list.nodes * list.groups);
    const Split<2>* const earlier = columns_.long_features().empty() ? nullptr : splits.data();
    context_->for_each(candidates_.size(), BeginShortColumns<StatisticT, CriterionT>{
                                               search, earlier, list.groups, ceilings.data(), candidates_.data()});
    run_on_tiles(SearchShortColumns<StatisticT, CriterionT>{search, list, page.absent, allowed_, ceilings.data(),
                                                            candidates_.data()});
    loop.choose(candidates_.data(), list.groups, splits);
  }

  DeviceContext<BackendT>* context_;
  SparseColumns<BackendT> columns_{*context_, tile_entries()};
  NodeFeatures allowed_;
  Buffer<NodeEntry, BackendT> of_rows_{*context_};
  Buffer<std::uint32_t, BackendT> starts_{*context_}, allowed_words_{*context_};
  Buffer<Totals<2>, BackendT> cells_{*context_};
  Buffer<std::int32_t, BackendT> lists_{*context_};
  Buffer<Split<2>, BackendT> candidates_{*context_};
  Buffer<Index, BackendT> scratch_{*context_};
};

}  // namespace hedgerow::inline v1::detail
