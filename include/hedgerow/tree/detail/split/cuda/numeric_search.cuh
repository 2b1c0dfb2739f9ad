// The search of stored histograms on a GPU: a warp or a block shares each feature's codes, and then a block each node's
// features. A histogram that is derived is searched as it is made, which saves reading it back.
#pragma once

#include <bit>

#include <cub/warp/warp_scan.cuh>

#include <hedgerow/backend/detail/group/thread_group.cuh>
#include <hedgerow/tree/detail/split/cuda/run_search.cuh>
#include <hedgerow/tree/detail/split/numeric_search.hpp>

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

/// One feature of one node. With a subtraction, neighbouring items are the same feature of two siblings, which read the
/// same built cells. Those that run at one time are few features of many nodes, so that later ones find the bars
/// raised.
template <class StatisticT, class CriterionT>
struct SearchItem {
  static constexpr int channels = StatisticT::channels;

  HEDGEROW_HOST_DEVICE SearchItem(const SplitSearch<StatisticT, CriterionT>& search,
                                  const Subtraction<channels>& pending, unsigned item) {
    const auto nodes = static_cast<unsigned>(search.nodes.size());
    const bool paired = pending.parent_histograms != nullptr, derived = paired && item % 2 == 1;
    const unsigned built = paired ? item % nodes / 2 : item % nodes;
    slot = item / nodes;
    node = derived ? built + nodes / 2 : built;
    const std::int32_t parent = derived ? pending.parents[built] : 0;
    feature = search.limits.lists(node, slot);
    if (feature < 0) return;
    bins = search.layout.features[feature];
    const Index first = search.first_cell(slot, feature), node_cells = search.node_cells();
    cells.built = search.histograms + built * node_cells + first;
    if (derived) cells.parent = pending.parent_histograms + parent * node_cells + first;
    if (derived && pending.kept) cells.derived = pending.derived + built * node_cells + first;
  }

  unsigned node, slot;
  std::int32_t feature;
  FeatureBins bins = {};
  FeatureCells<channels> cells = {};
};

/// A thread to each item of at most so many codes.
template <class StatisticT, class CriterionT>
struct SearchShortFeature {
  static constexpr int channels = StatisticT::channels;

  SplitSearch<StatisticT, CriterionT> search;
  Subtraction<channels> pending;
  int most_codes;
  Split<channels>* out;

  HEDGEROW_HOST_DEVICE void operator()(Index number) const {
    const SearchItem item(search, pending, static_cast<unsigned>(number));
    if (item.bins.categorical || item.bins.codes > most_codes) return;
    const bool scans = search.scans(item.node, item.feature);
    out[item.node * search.slots() + item.slot] =
        scans ? best_threshold(search, item.node, item.feature, item.cells) : Split<channels>{};
    for (int code = 0; scans && item.cells.derived != nullptr && code < item.bins.codes; ++code)
      item.cells.derived[code] = item.cells[code];
  }
};

/// It leaves out the items of at most `short_codes`.
template <class Searcher, class StatisticT, class CriterionT, int ChannelCount = StatisticT::channels>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(Searcher::most_threads* Searcher::per_block,
                                              Searcher::blocks_per_processor)
    search_features_kernel(SplitSearch<StatisticT, CriterionT> search, Subtraction<ChannelCount> pending,
                           int short_codes, NodeBars bars, Split<ChannelCount>* out) {
  if (!await_earlier_kernels()) return;
  const unsigned number = blockIdx.x * Searcher::per_block + Searcher::place_in_block();
  if (number >= search.items()) return;
  const SearchItem item(search, pending, number);
  const float read = bars.read(item.node);
  if (item.bins.categorical || item.bins.codes <= short_codes) return;

  Split<ChannelCount> mine;
  if (search.scans(item.node, item.feature)) {
    const float earlier = highest_float<Searcher>(read);
    float bar = earlier;
    mine = search_feature<Searcher>(search, item.node, item.feature, item.cells, bar);
    if (bar > earlier && Searcher::is_first()) bars.raise(item.node, bar);
  }
  if (holds_best<Searcher>(mine)) out[item.node * search.slots() + item.slot] = mine;
}

template <int ChannelCount>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads)
    choose_features_kernel(const Split<ChannelCount>* candidates, Index features, NodeBars bars,
                           Split<ChannelCount>* out) {
  if (!await_earlier_kernels()) return;
  Split<ChannelCount> mine;
#pragma unroll 4
  for (Index feature = threadIdx.x; feature < features; feature += blockDim.x) {
    const Split<ChannelCount> candidate = candidates[blockIdx.x * features + feature];
    if (better(candidate, mine)) mine = candidate;
  }
  if (!holds_best<WholeBlock>(mine)) return;
  out[blockIdx.x] = mine;
  if (bars.bars != nullptr) bars.bars[blockIdx.x] = 0;
}

template <std::same_as<Cuda> BackendT>
class SplitLoop<BackendT> {
 public:
  explicit SplitLoop(DeviceContext<Cuda>& context) : context_(&context), bars_(context) {}

  template <class StatisticT, class CriterionT, int ChannelCount = StatisticT::channels>
  void search(const SplitSearch<StatisticT, CriterionT>& search, Subtraction<ChannelCount>& pending,
              Split<ChannelCount>* candidates) {
    const NodeBars bars = lend_bars(length(search.nodes));
    const Index codes = search.layout.most_numeric_codes;
    if (search.items() > INT32_MAX) return ReferenceSplitLoop<Cuda>(*context_).search(search, pending, candidates);
    subtract_unless_searched(*context_, search, pending);

    const bool many_short = length(search.nodes) * search.layout.short_features >= Tuning::least_short_items;
    const int short_codes = many_short ? static_cast<int>(Tuning::few_codes_for_warp) : -1;
    if (many_short)
      context_->for_each(search.items(),
                         SearchShortFeature<StatisticT, CriterionT>{search, pending, short_codes, candidates});
    if (codes <= short_codes) return;
    const auto launch = [&]<class Searcher>(Searcher, Index threads) {
      const Index all_threads = threads * Searcher::per_block;
      const Cuda::Shape shape{divide_up(search.items(), Searcher::per_block), static_cast<int>(all_threads),
                              all_threads * (Searcher::run + 1) * sizeof(Totals<ChannelCount>), true};
      context_->backend().launch(shape, search_features_kernel<Searcher, StatisticT, CriterionT>, search, pending,
                                 short_codes, bars, candidates);
    };
    using Short = BlockSearcher<ChannelCount, false>;
    using Long = BlockSearcher<ChannelCount, true>;
    const auto run_at_once = [&](int blocks_per_processor) {
      return search.items() <= Index{blocks_per_processor} * context_->backend().properties().multiProcessorCount;
    };
    if (run_at_once(Short::blocks_per_processor) && codes > Index{2} * warp_size && codes <= Short::most_threads)
      return launch(Short{}, Short::most_threads);
    const Index fewest_threads = std::bit_ceil(static_cast<unsigned>(divide_up(codes, Long::run)));
    if (fewest_threads <= warp_size) return launch(WarpSearcher<ChannelCount>{}, warp_size);
    launch(Long{}, run_at_once(Long::blocks_per_processor) ? Long::most_threads
                                                           : min<Index>(fewest_threads, Long::most_threads));
  }

  /// It clears the bars of the search before it, if there was one.
  template <int ChannelCount>
  void choose(const Split<ChannelCount>* candidates, Index features, std::span<Split<ChannelCount>> out) {
    const auto threads = static_cast<int>(min<Index>(round_up(max<Index>(features, 1), warp_size), block_threads));
    context_->backend().launch(Cuda::Shape{.blocks = length(out), .threads = threads, .awaits = true},
                               choose_features_kernel<ChannelCount>, candidates, features,
                               NodeBars{std::exchange(lent_bars_, nullptr)}, out.data());
  }

  /// For a search of so many nodes. An error may have kept the last one from being followed by `choose`.
  NodeBars lend_bars(Index nodes) {
    if (lent_bars_ != nullptr || nodes > bars_.size()) {
      bars_.reset(max(2 * nodes, bars_.size()));
      fill(*context_, bars_, 0);
    }
    return {lent_bars_ = bars_.data()};
  }

 private:
  DeviceContext<Cuda>* context_;
  Buffer<float, Cuda> bars_;
  float* lent_bars_ = nullptr;
};

}  // namespace hedgerow::inline v1::detail
