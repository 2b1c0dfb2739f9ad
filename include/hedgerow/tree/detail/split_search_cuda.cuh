// The split search on a GPU: a warp shares each feature's codes, and then each node's features.
#pragma once

#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include <hedgerow/backend/cuda/cuda.cuh>
#include <hedgerow/tree/detail/split_search.hpp>

namespace hedgerow::inline v1::detail {

inline constexpr int block_warps = block_threads / warp_size;

struct Better {
  template <int N>
  __device__ Split<N> operator()(const Split<N>& a, const Split<N>& b) const {
    return better(b, a) ? b : a;
  }
};

/// Lane 0 stores the best of the lanes' splits.
template <int N>
__device__ void store_best_of_warp(const Split<N>& mine, Split<N>* out) {
  using Reduce = cub::WarpReduce<Split<N>>;
  __shared__ typename Reduce::TempStorage storage[block_warps];
  const Split<N> best = Reduce(storage[threadIdx.x / warp_size]).Reduce(mine, Better{});
  if (threadIdx.x % warp_size == 0) *out = best;
}

template <class S, class C>
HEDGEROW_KERNEL void __launch_bounds__(block_threads)
    search_features_kernel(SplitSearch<S, C> search, Split<S::channels>* out) {
  using Cell = Totals<S::channels>;
  using Scan = cub::WarpScan<Cell>;
  __shared__ typename Scan::TempStorage storage[block_warps];
  const Index item = thread_in_grid() / warp_size;
  if (item >= search.items()) return;
  const Index node = item / search.slots(), feature = search.feature_of(item);

  Split<S::channels> best;
  if (search.scans(node, feature)) {
    const int codes = search.layout.features[feature].codes, run = (codes + warp_size - 1) / warp_size;
    const int begin = lesser(codes, static_cast<int>(threadIdx.x % warp_size) * run), end = lesser(codes, begin + run);
    const Cell mine = search.sum(node, feature, begin, end);
    Cell through, present;
    Scan(storage[threadIdx.x / warp_size]).InclusiveScan(mine, through, Plus{}, present);
    best = search.scan(node, feature, begin, end, through - mine, present);
  }
  store_best_of_warp(best, out + item);
}

template <int N>
HEDGEROW_KERNEL void __launch_bounds__(block_threads)
    choose_features_kernel(const Split<N>* candidates, Index nodes, Index features, Split<N>* out) {
  const Index node = thread_in_grid() / warp_size;
  if (node >= nodes) return;
  Split<N> best;
#pragma unroll 4
  for (Index feature = threadIdx.x % warp_size; feature < features; feature += warp_size) {
    best = Better{}(best, candidates[node * features + feature]);
  }
  store_best_of_warp(best, out + node);
}

template <>
struct SplitLoop<Cuda> {
  template <class S, class C>
  static void search(DeviceContext<Cuda>& context, const SplitSearch<S, C>& search, Split<S::channels>* candidates) {
    const Cuda::Shape shape{divide_up(search.items(), block_warps)};
    context.backend().launch(shape, search_features_kernel<S, C>, search, candidates);
  }

  template <int N>
  static void choose(DeviceContext<Cuda>& context, const Split<N>* candidates, Index features,
                     std::span<Split<N>> out) {
    const Cuda::Shape shape{divide_up(length(out), block_warps)};
    context.backend().launch(shape, choose_features_kernel<N>, candidates, length(out), features, out.data());
  }
};

}  // namespace hedgerow::inline v1::detail
