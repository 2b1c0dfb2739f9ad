// Searching a tile where it was built, in shared memory.
//
// Each thread takes a run of one feature's codes. It holds them in place, and the block searches them. If the sibling
// is derived, each thread then takes its cells from the parent's, and the block searches those. Cells go to global
// memory only if the next level will subtract from them.
//
// Sums that outgrow the tile are *spilled* to 64-bit words in global memory. So are those of a node that several blocks
// share, which the last of them to arrive then searches.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/fused/tile_run.cuh>
#include <hedgerow/tree/detail/histogram/cuda/kernel.cuh>

namespace hedgerow::inline v1::detail {

/// The histograms of a level, from the first of a launch's tiles on. A tile has its threads' low words, then whether
/// each run is wide, and then the high words.
struct KeptTiles {
  int2* cells;       ///< Null if there are none.
  Index node_cells;  ///< From one node's to the next.
};

/// Half as many as a processor can run, since the search needs twice the registers. Each has more rows under way
/// instead.
inline constexpr int most_searching_threads = 512;

template <class Tile, class Job>
class SearchSink;

/// A launch's part in the search of a batch.
template <class StatisticT, class CriterionT>
struct SearchTiles {
  static constexpr int most_threads = most_searching_threads, rows_ahead = 2;

  SplitSearch<StatisticT, CriterionT> search;
  const std::int32_t* parents;  ///< Of each built node, or null if none is derived.
  KeptTiles above, kept;
  int run;  ///< The most codes that a thread takes.

  std::int64_t* spills;     ///< A tile for each block, and then one for the node that it is the first to share.
  std::uint32_t* arrivals;  ///< At each of the latter. These and the spills are zero between launches.
  int2* high;               ///< A tile for each block, unless the level is kept.

  const std::uint8_t* allowed;  ///< For each list and feature, whether it is in the list. Null if there are no lists.
  NodeBars bars;                ///< Null if a node has only one tile.
  Split<2>* candidates;         ///< For each node, the best of each tile, from the launch's first.
  unsigned tiles, node_tiles;   ///< Of the launch, and of all launches.

  __device__ bool allows(std::uint32_t node, std::int32_t feature) const {
    return allowed == nullptr ||
           allowed[(search.limits.lists.stride == 0 ? 0 : node) * search.layout.features.size() + feature] != 0;
  }

  template <class Tile>
  __device__ SearchSink<Tile, SearchTiles> sink_for(const Tile& tile) const {
#pragma unroll 1
    for (Index node = blockIdx.x / tiles * blockDim.x + threadIdx.x; node < length(search.nodes);
         node += Index{gridDim.x / tiles} * blockDim.x) {
      if (search.is_padding(node)) candidates[node * node_tiles + tile.index] = {};  // it has no rows, so no visit
    }
    return {tile, *this};
  }
};

template <class Tile, class Job>
class SearchSink {
 public:
  __device__ SearchSink(const Tile& tile, const Job& job) : tile_(tile), job_(job) {
    const LayoutView& layout = tile.work.page.layout;
    const Index stored = tile.stored(threadIdx.x & (tile.shape.features() - 1));
    held_slots_ = __ballot_sync(whole_warp, stored >= 0);
    if (stored < 0) return;
    const FeatureBins bins = layout.stored[stored];
    count_ = min(max(bins.codes - tile.shape.run_of(threadIdx.x) * job.run, 0), job.run);
    const auto is_before = [&](Index feature) { return layout.features[feature].first_cell <= bins.first_cell; };
    const bool in_order = layout.narrow_features == length(layout.features);
    feature_ =
        static_cast<std::int32_t>(in_order ? stored : partition_point(0, length(layout.features), is_before) - 1);
  }

  __device__ void begin(std::uint32_t node, const ListPart& part) const {
    if (threadIdx.x == 0) has_drained() = false;
    if (job_.parents == nullptr || part.blocks > 1) return;
    constexpr int line = 128 / sizeof(int2);  // so many threads' k-th cells
    const unsigned thread = tile_.thread;
    const int2* parent = cells_in(job_.above, job_.parents[node]) + thread;
#pragma unroll 1
    for (int k = static_cast<int>(thread % line); k < count_; k += line) fetch_soon(kth(parent, k));
  }

  /// A spill has the tile's layout. Missing values are not needed, and a feature's copies share a word.
  __device__ void drain(std::uint32_t /*node*/, const ListPart& part, unsigned word, std::int64_t sum) const {
    const TileShape& shape = tile_.shape;
    if (word < 2 * shape.slots || (held_slots_ >> (word & (shape.features() - 1)) & 1) == 0) return;
    add_without_waiting(spill_for(part) + (word & ~(shape.slots - shape.features())), sum);
    has_drained() = true;
  }

  __device__ void end(std::uint32_t node, const ListPart& part) const {
    const unsigned thread = tile_.thread;
    TileRun<Tile> run(tile_.shape, thread, job_.run, count_);
    const bool is_spilled = part.blocks > 1 || has_drained();
    if (is_spilled) {
      run.spill(spill_for(part));
      if (!is_last_to_arrive(job_.arrivals + share_of(part), part.blocks)) return;
    }
#pragma unroll 1
    for (int sibling = 0; sibling < (job_.parents == nullptr ? 1 : 2); ++sibling) {
      const std::uint32_t searched = node + sibling * static_cast<std::uint32_t>(job_.search.nodes.size() / 2);
      int2* const kept = job_.kept.cells == nullptr ? nullptr : cells_in(job_.kept, searched) + thread;
      const RunStore to{kept != nullptr ? kept + tile_cells() : job_.high + (blockIdx.x * tile_cells() + thread), kept};
      const float bar = job_.bars.bars != nullptr && thread == 0 ? job_.bars.read(searched) : 0;
      const bool allowed = count_ > 0 && job_.allows(searched, feature_);
      RunSums<2> sums;
      if (sibling == 1) {
        const int2* const parent = cells_in(job_.above, job_.parents[node]) + thread;
        const bool is_wide = count_ > 0 && kth(parent, job_.run)->x != 0;
        sums = run.hold_sibling(to, parent, is_wide ? parent + tile_cells() : nullptr);
      } else {
        sums = is_spilled ? run.hold_spilled(to, spill_for(part)) : run.hold_built(to);
      }
      if (kept != nullptr && count_ > 0) *kth(kept, job_.run) = {run.held().high != nullptr, 0};
      search(searched, allowed ? feature_ : SplitRule::none, run, sums, bar);
    }
  }

 private:
  __device__ static bool& has_drained() {
    __shared__ bool flag;
    return flag;
  }

  __device__ unsigned tile_cells() const { return (job_.run + 1) * blockDim.x; }

  __device__ int2* cells_in(const KeptTiles& level, std::uint32_t node) const {
    return level.cells + node * level.node_cells + std::size_t{tile_.index} * (2 * tile_cells());
  }

  __device__ unsigned share_of(const ListPart& part) const { return part.first_block * job_.tiles + tile_.index; }

  __device__ std::int64_t* spill_for(const ListPart& part) const {
    const unsigned spill = part.blocks == 1 ? blockIdx.x : gridDim.x + share_of(part);
    return job_.spills + std::size_t{spill} * (2 * tile_.shape.codes * tile_.shape.slots);
  }

  /// The first thread has read the node's bar.
  __device__ void search(std::uint32_t node, std::int32_t feature, const TileRun<Tile>& of, const RunSums<2>& sums,
                         float earlier) const {
    const bool has_bars = job_.bars.bars != nullptr;
    CodeRun<HeldCells<Tile>, 2> run{feature, of.first_code(), count_, of.held()};
    of.scan(sums.total, run.below, run.present);
    if (has_bars) earlier = highest_float<WholeBlock>(earlier);
    float bar = earlier;
    const Split<2> mine = search_runs<WholeBlock>(job_.search, node, run, sums, bar);
    if (!holds_best<WholeBlock>(mine)) return;
    job_.candidates[std::size_t{node} * job_.node_tiles + tile_.index] = mine;
    if (has_bars && bar > earlier) job_.bars.raise(node, bar);
  }

  const Tile& tile_;
  const Job& job_;
  unsigned held_slots_;  // a bit for each that holds a feature
  std::int32_t feature_ = SplitRule::none;
  int count_ = 0;  // of the thread's codes
};

}  // namespace hedgerow::inline v1::detail
