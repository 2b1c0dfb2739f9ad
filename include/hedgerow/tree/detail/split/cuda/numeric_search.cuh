// The split search on a GPU: a warp shares each feature's codes, and then a block each node's features. A histogram
// that is derived is searched as it is made, which saves reading it back.
#pragma once

#include <bit>

#include <cub/warp/warp_scan.cuh>

#include <hedgerow/tree/detail/split/cuda/split_key.cuh>
#include <hedgerow/tree/detail/split/numeric_search.hpp>

namespace hedgerow::inline v1::detail {

/// A warp fetches cells side by side into shared memory, where each lane then reads a run of them.
template <int ChannelCount>
struct SharedCells {
  static constexpr int run = static_cast<int>(std::bit_floor(max(1U, 16U / ChannelCount))), codes = warp_size * run;
  static constexpr int room = codes + warp_size;  // a gap after each run keeps the lanes in different banks
  static constexpr int warps = ChannelCount <= 16 ? 4 : 1;
};

/// Stages `count` cells from `first`, in runs of 2^shift.
template <int ChannelCount>
__device__ void stage_cells(const FeatureCells<ChannelCount>& source, int first, int count, int shift,
                            Totals<ChannelCount>* staged) {
  const auto lane = static_cast<int>(threadIdx.x % warp_size);
  const auto for_each_cell = [&](auto visit) {
#pragma unroll
    for (int k = 0; k < SharedCells<ChannelCount>::run; ++k) {
      if (k * warp_size < count - lane) visit(k, first + lane + k * warp_size);
    }
  };
  Totals<ChannelCount> cells[SharedCells<ChannelCount>::run];
  for_each_cell([&](int k, int code) { cells[k] = source.built[code]; });
  if (source.parent != nullptr) for_each_cell([&](int k, int code) { cells[k] = source.parent[code] - cells[k]; });
  if (source.derived != nullptr) for_each_cell([&](int k, int code) { source.derived[code] = cells[k]; });
  __syncwarp();
  for_each_cell([&](int k, int code) { staged[code - first + ((code - first) >> shift)] = cells[k]; });
  __syncwarp();
}

/// The best of this lane's splits. Few features have more codes than one stage holds.
template <bool OneStage, class StatisticT, class CriterionT, int ChannelCount>
__device__ Split<ChannelCount> scan_with_warp(const SplitSearch<StatisticT, CriterionT>& search, Index node,
                                              Index feature, const FeatureCells<ChannelCount>& cells) {
  using Scan = cub::WarpScan<Totals<ChannelCount>>;
  __shared__ typename Scan::TempStorage storage[SharedCells<ChannelCount>::warps];
  alignas(Totals<ChannelCount>)
      __shared__ std::int64_t room[SharedCells<ChannelCount>::warps][SharedCells<ChannelCount>::room * ChannelCount];
  const int warp = static_cast<int>(threadIdx.x / warp_size), lane = static_cast<int>(threadIdx.x % warp_size);
  const int codes = search.layout.features[feature].codes;
  auto* staged = reinterpret_cast<Totals<ChannelCount>*>(room[warp]);

  Totals<ChannelCount> before, through, present, in_stage;
  if constexpr (!OneStage) {
    Totals<ChannelCount> mine;
    for (int code = 1 + lane; code < codes; code += warp_size) mine = mine + cells[code];
    Scan(storage[warp]).InclusiveScan(mine, through, Plus{}, present);
  }
  Split<ChannelCount> best;
  for (int first = 0; OneStage ? first == 0 : first < codes;
       first += SharedCells<ChannelCount>::codes, before = before + in_stage) {
    const int count = min(codes - first, SharedCells<ChannelCount>::codes), shift = 32 - __clz((count - 1) / warp_size);
    const int begin = first + min(count, lane << shift), end = first + min(count, (lane + 1) << shift);
    stage_cells(cells, first, count, shift, staged);
    const Totals<ChannelCount>* run = staged + lane - first;
    Totals<ChannelCount> mine;
#pragma unroll
    for (int k = 0; k < SharedCells<ChannelCount>::run; ++k) {
      if (begin + k < end && begin + k > 0) mine = mine + run[begin + k];
    }
    Scan(storage[warp]).InclusiveScan(mine, through, Plus{}, in_stage);
    BestSplitTracker<StatisticT, CriterionT> tracker = search.tracker(node, feature);
    scan_thresholds(tracker, run, begin, end, before + through - mine, OneStage ? in_stage : present);
    if (OneStage || better(tracker.best(), best)) best = tracker.best();
  }
  return best;
}

/// With a subtraction, neighbouring warps take the same feature of two siblings, and so read the same built cells.
template <bool OneStage, class StatisticT, class CriterionT, int ChannelCount = StatisticT::channels>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(SharedCells<ChannelCount>::warps* warp_size,
                                              OneStage&& ChannelCount <= 2 ? 6 : 1)
    search_features_kernel(SplitSearch<StatisticT, CriterionT> search, Subtraction<ChannelCount> pending,
                           Split<ChannelCount>* out) {
  if (!await_earlier_kernels()) return;
  const unsigned item = blockIdx.x * SharedCells<ChannelCount>::warps + threadIdx.x / warp_size,
                 slots = static_cast<unsigned>(search.slots());
  if (item >= search.items()) return;
  const bool paired = pending.parent_histograms != nullptr, derived = paired && item % 2 == 1;
  const Index built = (paired ? item / 2 : item) / slots, slot = (paired ? item / 2 : item) % slots;
  const Index node = derived ? built + length(search.nodes) / 2 : built, feature = search.limits.lists(node, slot);
  if (search.is_categorical(feature)) return;

  Split<ChannelCount> mine;
  if (search.scans(node, feature)) {
    const Index first = search.first_cell(slot, feature), cells = search.node_cells();
    FeatureCells<ChannelCount> source{search.histograms + built * cells + first};
    if (derived) source.parent = pending.parent_histograms + pending.parents[built] * cells + first;
    if (derived && pending.kept) source.derived = pending.derived + built * cells + first;
    mine = scan_with_warp<OneStage>(search, node, feature, source);
  }
  const SplitKey key = SplitKey::of(mine, mine.rule.code);
  if (key.wins(key.best_of_warp(), threadIdx.x % warp_size == 0)) out[node * search.slots() + slot] = mine;
}

template <int ChannelCount>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads)
    choose_features_kernel(const Split<ChannelCount>* candidates, Index features, Split<ChannelCount>* out) {
  if (!await_earlier_kernels()) return;
  Split<ChannelCount> mine;
#pragma unroll 4
  for (Index feature = threadIdx.x; feature < features; feature += block_threads) {
    const Split<ChannelCount> candidate = candidates[blockIdx.x * features + feature];
    if (better(candidate, mine)) mine = candidate;
  }
  const SplitKey key = SplitKey::of(mine, mine.rule.feature);
  if (key.wins(key.best_of_block(), threadIdx.x == 0)) out[blockIdx.x] = mine;
}

template <std::same_as<Cuda> BackendT>
struct SplitLoop<BackendT> {
  template <class StatisticT, class CriterionT, int ChannelCount = StatisticT::channels>
  static void search(DeviceContext<Cuda>& context, const SplitSearch<StatisticT, CriterionT>& search,
                     Subtraction<ChannelCount>& pending, Split<ChannelCount>* candidates) {
    if (search.layout.most_numeric_codes <= Tuning::few_codes_for_warp || search.items() > INT32_MAX)
      return ReferenceSplitLoop<Cuda>::search(context, search, pending, candidates);

    subtract_unless_searched(context, search, pending);
    constexpr int warps = SharedCells<ChannelCount>::warps;
    context.backend().launch(
        Cuda::Shape{.blocks = divide_up(search.items(), warps), .threads = warps * warp_size, .awaits = true},
        search.layout.most_numeric_codes <= SharedCells<ChannelCount>::codes
            ? search_features_kernel<true, StatisticT, CriterionT>
            : search_features_kernel<false, StatisticT, CriterionT>,
        search, pending, candidates);
  }

  template <int ChannelCount>
  static void choose(DeviceContext<Cuda>& context, const Split<ChannelCount>* candidates, Index features,
                     std::span<Split<ChannelCount>> out) {
    context.backend().launch(Cuda::Shape{.blocks = length(out), .awaits = true}, choose_features_kernel<ChannelCount>,
                             candidates, features, out.data());
  }
};

}  // namespace hedgerow::inline v1::detail
