// The search of one feature's stored cells by a warp or a block of a GPU. A histogram that is derived is searched as it
// is made, which saves reading it back.
#pragma once

#include <bit>

#include <cub/warp/warp_scan.cuh>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/detail/histogram/subtraction.hpp>
#include <hedgerow/tree/detail/split/cuda/run_search.cuh>

namespace hedgerow::inline v1::detail {

/// A run of cells in shared memory.
template <int ChannelCount>
struct StagedCells {
  const Totals<ChannelCount>* cells;

  __device__ Totals<ChannelCount> operator[](int k) const { return cells[k]; }

  template <class Visit>
  __device__ void for_each_rough(int count, Visit visit) const {
#pragma unroll 2
    for (int k = 0; k < count; ++k) visit(RoughSums::of(cells[k]));
  }

  __device__ RunSums<ChannelCount> sums(int count) const {
    RunSums<ChannelCount> sums;
#pragma unroll 2
    for (int k = 0; k < count; ++k) {
      const Totals<ChannelCount> cell = cells[k];
      sums = {sums.total + cell, sums.magnitude + fabsf(RoughSums::of(cell[0]))};
    }
    return sums;
  }
};

/// Threads that fetch a feature's cells side by side into shared memory, where each then reads a run of them. A gap
/// after each run keeps the threads in different banks.
template <int ChannelCount>
struct WarpSearcher : WholeWarp {
  static constexpr int run = static_cast<int>(std::bit_floor(max(1U, 16U / ChannelCount)));
  static constexpr int most_threads = warp_size, per_block = ChannelCount <= 16 ? 4 : 1,
                       blocks_per_processor = ChannelCount <= 2 ? 5 : 1;
  static constexpr bool takes_any_feature = false;

  __device__ static int threads() { return warp_size; }
  __device__ static int thread() { return static_cast<int>(threadIdx.x % warp_size); }
  __device__ static unsigned place_in_block() { return threadIdx.x / warp_size; }

  __device__ static Scanned<Totals<ChannelCount>> scan(const Totals<ChannelCount>& mine) {
    using Scan = cub::WarpScan<Totals<ChannelCount>>;
    __shared__ typename Scan::TempStorage storage[per_block];
    Totals<ChannelCount> through, total;
    Scan(storage[place_in_block()]).InclusiveScan(mine, through, Plus{}, total);
    return {through - mine, total};
  }

  __device__ static void wait() { __syncwarp(); }
};

/// A block takes more work for a feature than a warp does, but less time. It is for small batches and long features.
template <int ChannelCount, bool AnyFeature>
struct BlockSearcher : WholeBlock {
  static constexpr bool takes_any_feature = AnyFeature;
  static constexpr int run = AnyFeature ? WarpSearcher<ChannelCount>::run : 1;
  static constexpr int most_threads = ChannelCount <= 4 ? block_threads : warp_size;
  static constexpr int per_block = 1, blocks_per_processor = ChannelCount > 2 ? 1 : AnyFeature ? 2 : 3;

  /// A power of two.
  __device__ static int threads() { return AnyFeature ? static_cast<int>(blockDim.x) : most_threads; }
  __device__ static int thread() { return static_cast<int>(threadIdx.x); }
  __device__ static unsigned place_in_block() { return 0; }

  __device__ static Scanned<Totals<ChannelCount>> scan(const Totals<ChannelCount>& mine) {
    return ThreadBlock{}.scan(mine, Plus{});
  }
  __device__ static void wait() { __syncthreads(); }
};

/// Stages `count` cells from `first`, in runs of 2^shift.
template <class Searcher, int ChannelCount>
__device__ void stage_cells(const FeatureCells<ChannelCount>& source, int first, int count, int shift,
                            Totals<ChannelCount>* staged) {
  const int thread = Searcher::thread();
  const auto for_each_cell = [&](auto visit) {
#pragma unroll
    for (int k = 0; k < Searcher::run; ++k) {
      if (k * Searcher::threads() < count - thread) visit(k, first + thread + k * Searcher::threads());
    }
  };
  Totals<ChannelCount> cells[Searcher::run];
  for_each_cell([&](int k, int code) { cells[k] = source.built[code]; });
  if (source.parent != nullptr) for_each_cell([&](int k, int code) { cells[k] = source.parent[code] - cells[k]; });
  if (source.derived != nullptr) for_each_cell([&](int k, int code) { source.derived[code] = cells[k]; });
  if (first + thread == 0) cells[0] = {};
  Searcher::wait();
  for_each_cell([&](int k, int code) { staged[code - first + ((code - first) >> shift)] = cells[k]; });
  Searcher::wait();
}

/// A split for each thread, as `search_runs` gives. Only a block with long runs may need several stages.
template <class Searcher, class StatisticT, class CriterionT, int ChannelCount>
__device__ Split<ChannelCount> search_feature(const SplitSearch<StatisticT, CriterionT>& search, Index node,
                                              std::int32_t feature, const FeatureCells<ChannelCount>& cells,
                                              float& bar) {
  extern __shared__ uint4 staging_memory[];
  const int threads = Searcher::threads(), thread = Searcher::thread(), most_codes = threads * Searcher::run;
  auto* const staged =
      reinterpret_cast<Totals<ChannelCount>*>(staging_memory) + Searcher::place_in_block() * (most_codes + threads);
  const int codes = search.layout.features[feature].codes;
  const bool one_stage = !Searcher::takes_any_feature || codes <= most_codes;

  Totals<ChannelCount> before, present;
  if (!one_stage) {
#pragma unroll 4
    for (int code = 1 + thread; code < codes; code += threads) present = present + cells[code];
    present = Searcher::scan(present).total;
  }
  Split<ChannelCount> best;
#pragma unroll 1
  for (int first = 0; first < codes; first += most_codes) {
    const int count = min(codes - first, most_codes), shift = 32 - __clz((count - 1) >> (__ffs(threads) - 1));
    const int begin = min(count, thread << shift), length = min(count - begin, 1 << shift);
    stage_cells<Searcher>(cells, first, count, shift, staged);
    const StagedCells<ChannelCount> mine{staged + thread + begin};
    const RunSums<ChannelCount> sums = mine.sums(length);
    const Scanned<Totals<ChannelCount>> scanned = Searcher::scan(sums.total);
    const CodeRun<StagedCells<ChannelCount>, ChannelCount> run{
        feature, first + begin, length, mine, before + scanned.before, one_stage ? scanned.total : present};
    const Split<ChannelCount> found = search_runs<Searcher>(search, node, run, sums, bar);
    if (one_stage) return found;
    if (better(found, best)) best = found;
    before = before + scanned.total;
  }
  return best;
}

}  // namespace hedgerow::inline v1::detail
