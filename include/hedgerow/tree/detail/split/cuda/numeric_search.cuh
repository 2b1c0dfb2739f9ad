// The split search on a GPU: a warp shares each feature's codes, and then a block each node's features. A histogram
// that is derived is searched as it is made, which saves reading it back.
#pragma once

#include <bit>

#include <cub/warp/warp_scan.cuh>

#include <hedgerow/tree/detail/split/cuda/split_key.cuh>
#include <hedgerow/tree/detail/split/numeric_search.hpp>

namespace hedgerow::inline v1::detail {

/// A warp fetches cells side by side into shared memory, where each lane then reads a run of them.
template <int N>
struct SharedCells {
  static constexpr int run = static_cast<int>(std::bit_floor(max(1U, 16U / N))), codes = warp_size * run;
  static constexpr int room = codes + warp_size;  // a gap after each run keeps the lanes in different banks
  static constexpr int warps = N <= 16 ? 4 : 1;
};

/// Stages `count` cells from `first`, in runs of 2^shift.
template <int N>
__device__ void stage_cells(const FeatureCells<N>& source, int first, int count, int shift, Totals<N>* staged) {
  const auto lane = static_cast<int>(threadIdx.x % warp_size);
  const auto for_each_cell = [&](auto visit) {
#pragma unroll
    for (int k = 0; k < SharedCells<N>::run; ++k) {
      if (k * warp_size < count - lane) visit(k, first + lane + k * warp_size);
    }
  };
  Totals<N> cells[SharedCells<N>::run];
  for_each_cell([&](int k, int code) { cells[k] = source.built[code]; });
  if (source.parent != nullptr) for_each_cell([&](int k, int code) { cells[k] = source.parent[code] - cells[k]; });
  if (source.derived != nullptr) for_each_cell([&](int k, int code) { source.derived[code] = cells[k]; });
  __syncwarp();
  for_each_cell([&](int k, int code) { staged[code - first + ((code - first) >> shift)] = cells[k]; });
  __syncwarp();
}

/// The best of this lane's splits. Few features have more codes than one stage holds.
template <bool OneStage, class S, class C, int N>
__device__ Split<N> scan_with_warp(const SplitSearch<S, C>& search, Index node, Index feature,
                                   const FeatureCells<N>& cells) {
  using Scan = cub::WarpScan<Totals<N>>;
  __shared__ typename Scan::TempStorage storage[SharedCells<N>::warps];
  alignas(Totals<N>) __shared__ std::int64_t room[SharedCells<N>::warps][SharedCells<N>::room * N];
  const int warp = static_cast<int>(threadIdx.x / warp_size), lane = static_cast<int>(threadIdx.x % warp_size);
  const int codes = search.layout.features[feature].codes;
  auto* staged = reinterpret_cast<Totals<N>*>(room[warp]);

  Totals<N> before, through, present, in_stage;
  if constexpr (!OneStage) {
    Totals<N> mine;
    for (int code = 1 + lane; code < codes; code += warp_size) mine = mine + cells[code];
    Scan(storage[warp]).InclusiveScan(mine, through, Plus{}, present);
  }
  Split<N> best;
  for (int first = 0; OneStage ? first == 0 : first < codes;
       first += SharedCells<N>::codes, before = before + in_stage) {
    const int count = min(codes - first, SharedCells<N>::codes), shift = 32 - __clz((count - 1) / warp_size);
    const int begin = first + min(count, lane << shift), end = first + min(count, (lane + 1) << shift);
    stage_cells(cells, first, count, shift, staged);
    const Totals<N>* run = staged + lane - first;
    Totals<N> mine;
#pragma unroll
    for (int k = 0; k < SharedCells<N>::run; ++k) {
      if (begin + k < end && begin + k > 0) mine = mine + run[begin + k];
    }
    Scan(storage[warp]).InclusiveScan(mine, through, Plus{}, in_stage);
    BestSplitTracker<S, C> tracker = search.tracker(node, feature);
    scan_thresholds(tracker, run, begin, end, before + through - mine, OneStage ? in_stage : present);
    if (OneStage || better(tracker.best(), best)) best = tracker.best();
  }
  return best;
}

/// With a subtraction, neighbouring warps take the same feature of two siblings, and so read the same built cells.
template <bool OneStage, class S, class C, int N = S::channels>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(SharedCells<N>::warps* warp_size, OneStage&& N <= 2 ? 6 : 1)
    search_features_kernel(SplitSearch<S, C> search, Subtraction<N> pending, Split<N>* out) {
  if (!await_earlier_kernels()) return;
  const unsigned item = blockIdx.x * SharedCells<N>::warps + threadIdx.x / warp_size,
                 slots = static_cast<unsigned>(search.slots());
  if (item >= search.items()) return;
  const bool paired = pending.parent_histograms != nullptr, derived = paired && item % 2 == 1;
  const Index built = (paired ? item / 2 : item) / slots, slot = (paired ? item / 2 : item) % slots;
  const Index node = derived ? built + length(search.nodes) / 2 : built, feature = search.limits.lists(node, slot);
  if (search.is_categorical(feature)) return;

  Split<N> mine;
  if (search.scans(node, feature)) {
    const Index first = search.first_cell(slot, feature), cells = search.node_cells();
    FeatureCells<N> source{search.histograms + built * cells + first};
    if (derived) source.parent = pending.parent_histograms + pending.parents[built] * cells + first;
    if (derived && pending.kept) source.derived = pending.derived + built * cells + first;
    mine = scan_with_warp<OneStage>(search, node, feature, source);
  }
  const SplitKey key = SplitKey::of(mine, mine.rule.code);
  if (key.wins(key.best_of_warp(), threadIdx.x % warp_size == 0)) out[node * search.slots() + slot] = mine;
}

template <int N>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads)
    choose_features_kernel(const Split<N>* candidates, Index features, Split<N>* out) {
  if (!await_earlier_kernels()) return;
  Split<N> mine;
#pragma unroll 4
  for (Index feature = threadIdx.x; feature < features; feature += block_threads) {
    const Split<N> candidate = candidates[blockIdx.x * features + feature];
    if (better(candidate, mine)) mine = candidate;
  }
  const SplitKey key = SplitKey::of(mine, mine.rule.feature);
  if (key.wins(key.best_of_block(), threadIdx.x == 0)) out[blockIdx.x] = mine;
}

template <std::same_as<Cuda> B>
struct SplitLoop<B> {
  template <class S, class C, int N = S::channels>
  static void search(DeviceContext<Cuda>& context, const SplitSearch<S, C>& search, Subtraction<N>& pending,
                     Split<N>* candidates) {
    if (search.layout.most_numeric_codes <= Tuning::few_codes_for_warp || search.items() > INT32_MAX)
      return ReferenceSplitLoop<Cuda>::search(context, search, pending, candidates);

    subtract_unless_searched(context, search, pending);
    constexpr int warps = SharedCells<N>::warps;
    context.backend().launch(
        Cuda::Shape{.blocks = divide_up(search.items(), warps), .threads = warps * warp_size, .awaits = true},
        search.layout.most_numeric_codes <= SharedCells<N>::codes ? search_features_kernel<true, S, C>
                                                                  : search_features_kernel<false, S, C>,
        search, pending, candidates);
  }

  template <int N>
  static void choose(DeviceContext<Cuda>& context, const Split<N>* candidates, Index features,
                     std::span<Split<N>> out) {
    context.backend().launch(Cuda::Shape{.blocks = length(out), .awaits = true}, choose_features_kernel<N>, candidates,
                             features, out.data());
  }
};

}  // namespace hedgerow::inline v1::detail
