// Rows in and splits out on a GPU: the histogram kernel, with a sink that searches each tile.
#pragma once

#include <concepts>
#include <cstdint>

#include <hedgerow/tree/detail/fused/search_sink.cuh>
#include <hedgerow/tree/detail/histogram/cuda/tiling.cuh>
#include <hedgerow/tree/detail/split/cuda/numeric_search.cuh>
#include <hedgerow/tree/split_evaluator.hpp>

namespace hedgerow::inline v1::detail {

/// An item is a list.
struct MarkListed {
  FeatureLists lists;
  Index features;
  std::uint8_t* allowed;

  __device__ void operator()(const ThreadBlock& block, Index list) const {
    std::uint8_t* const marks = allowed + list * features;
    for (Index feature = block.lane(); feature < features; feature += ThreadBlock::lanes()) marks[feature] = 0;
    block.wait();
    for (Index slot = block.lane(); slot < lists.count; slot += ThreadBlock::lanes()) {
      if (const std::int32_t feature = lists(list, slot); feature >= 0) marks[feature] = 1;
    }
  }
};

template <std::same_as<Cuda> BackendT>
class FusedLoop<BackendT> {
 public:
  static constexpr bool exists = true;

  explicit FusedLoop(DeviceContext<Cuda>& context) : context_(&context) {}

  /// It takes a dense page of numeric features, each of which fits in a tile.
  Index cells_for(const PageView& page, Index own_bytes) const {
    if (page.sparse() || !page.layout.categorical.empty()) return 0;
    Index cells = 0;
    bool fits = true;
    for_each_plan(page, 1, INT32_MAX, [&](const Plan& plan) {
      const Index bytes = (2 * plan.spilled_cells() + plan.blocks() * plan.tile_cells()) * Index{sizeof(std::int64_t)};
      fits = fits && plan.tiling.shape.ranges == 1 && !plan.is_cramped && bytes <= own_bytes;
      cells += plan.tiling.tiles * plan.tile_cells();
    });
    return fits ? cells : 0;
  }

  /// Returns the bytes that it holds.
  template <class StatisticT, class CriterionT>
  Index run(const SplitSearch<StatisticT, CriterionT>& search, const FusedRows<2>& from, std::span<Split<2>> splits,
            const CandidateSets&) {
    const HistogramWork<2> work{from.page, from.values.data(), from.rows, nullptr, FeatureLists{}};
    const Index nodes = length(splits), built = length(from.rows.segments), trees = from.rows.trees;
    Index node_tiles = 0, node_cells = 0, first_tile = 0, first_cell = 0;
    for_each_plan(from.page, trees, built, [&](const Plan& plan) {
      node_tiles += plan.tiling.tiles;
      node_cells += plan.tiling.tiles * plan.tile_cells();
    });
    const bool chooses = node_tiles > 1;
    candidates_.reset(chooses ? nodes * node_tiles : 0);
    const NodeBars bars = chooses ? chooser_.lend_bars(nodes) : NodeBars{nullptr};
    const std::uint8_t* allowed = mark_listed(search.limits.lists, nodes, length(search.layout.features));

    for_each_plan(from.page, trees, built, [&](const Plan& plan) {
      const auto tiles_of = [&](const Totals<2>* level) {
        auto* cells = const_cast<Totals<2>*>(level);
        return KeptTiles{level == nullptr ? nullptr : reinterpret_cast<int2*>(cells + first_cell), 2 * node_cells};
      };
      reserve(plan);
      const SearchTiles<StatisticT, CriterionT> job{
          .search = search,
          .parents = from.parents,
          .above = tiles_of(from.above),
          .kept = tiles_of(from.kept),
          .run = plan.run,
          .spills = spills_.data(),
          .arrivals = arrivals_.data(),
          .high = high_.data(),
          .allowed = allowed,
          .bars = bars,
          .candidates = chooses ? candidates_.data() + first_tile : splits.data(),
          .tiles = static_cast<unsigned>(plan.tiling.tiles),
          .node_tiles = static_cast<unsigned>(node_tiles)};
      launcher_.launch(work, plan.tiling, plan.grid, job);
      first_tile += plan.tiling.tiles;
      first_cell += plan.tiling.tiles * plan.tile_cells();
    });
    if (chooses) chooser_.choose(candidates_.data(), node_tiles, splits);
    return (spills_.capacity() + high_.capacity()) * Index{sizeof(std::int64_t)};
  }

 private:
  /// The launch for one class of features.
  struct Plan {
    Tiling tiling;
    TileGrid grid;
    int run;
    bool is_cramped;  // the search's memory has made the tiles smaller than the histogram loop's

    Index tile_cells() const { return Index{run + 1} * grid.threads; }
    Index blocks() const { return tiling.tiles * grid.balanced.row_blocks; }
    Index spilled_cells() const { return (2 * blocks() - tiling.tiles) * tiling.shape.codes * tiling.shape.slots; }
  };

  /// Only the number of row blocks depends on the trees and the nodes.
  template <class Visit>
  void for_each_plan(const PageView& page, Index trees, Index nodes, Visit visit) const {
    constexpr Index fixed_bytes = 1024;  // for the kernel's variables, and for what the driver keeps
    const Index bytes = launcher_.gpu().shared_bytes() - fixed_bytes;
    const Tiler tiler(page.layout, bytes - scan_bytes(most_searching_threads), 2);
    tiler.for_each_class([&](const Tiling& tiling) {
      const TileShape& shape = tiling.shape;
      // While one of a processor's two blocks searches, the other fetches rows.
      const Index tile_bytes = Index{2 * sizeof(std::uint32_t)} * shape.slots * shape.codes;
      const Index half_block_bytes = tile_bytes + scan_bytes(most_searching_threads / 2);
      const Index per_processor = 2 * (half_block_bytes + fixed_bytes) <= bytes ? 2 : 1;
      const auto threads = static_cast<int>(most_searching_threads / per_processor);
      // An odd run spreads a narrow tile's threads over the banks.
      const auto run =
          static_cast<int>(divide_up(Index{shape.codes} * shape.features(), threads) | (shape.slots < 16 ? 1 : 0));
      const auto node_cost =
          static_cast<std::uint32_t>(Tuning::rows_per_tile_search / per_processor * 2 / max(shape.lanes, 2U));
      const Index row_blocks =
          min(launcher_.row_blocks_for(tiling.tiles, per_processor), trees * page.rows / node_cost + nodes);
      const TileGrid grid{threads, static_cast<std::size_t>(scan_bytes(threads)),
                          BalancedSchedule::of(row_blocks, node_cost, nodes)};
      visit(Plan{tiling, grid, run, tiling.kind == TileKind::gather && shape.first_slot < page.layout.narrow_features});
    });
  }

  const std::uint8_t* mark_listed(const FeatureLists& lists, Index nodes, Index features) {
    if (lists.features == nullptr) return nullptr;
    const Index count = lists.stride == 0 ? 1 : nodes;
    allowed_.reset(count * features);
    for_each_group(*context_, count, MarkListed{lists, features, allowed_.data()}, GroupShape{block_threads});
    return allowed_.data();
  }

  void reserve(const Plan& plan) {
    const auto grow_zeroed = [&](auto& buffer, Index size) {
      if (size <= buffer.size()) return;
      buffer.reset(size);
      fill(*context_, buffer, 0);
    };
    grow_zeroed(spills_, 2 * plan.spilled_cells());
    grow_zeroed(arrivals_, plan.blocks());
    high_.reset(plan.blocks() * plan.tile_cells());
  }

  DeviceContext<Cuda>* context_;
  TileLauncher launcher_{*context_};
  SplitLoop<Cuda> chooser_{*context_};
  Buffer<std::int64_t, Cuda> spills_{*context_};
  Buffer<std::uint32_t, Cuda> arrivals_{*context_};
  Buffer<std::uint8_t, Cuda> allowed_{*context_};
  Buffer<int2, Cuda> high_{*context_};
  Buffer<Split<2>, Cuda> candidates_{*context_};
};

}  // namespace hedgerow::inline v1::detail
