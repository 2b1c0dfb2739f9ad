// Choosing each node's features on a GPU: a warp finds the bound that enough of the node's keys are below.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/detail/sampling/feature_sampler.hpp>

namespace hedgerow::inline v1::detail {

template <class Work>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads) lowest_keys_kernel(Work work, Index nodes) {
  const Index node = thread_in_grid() / warp_size;
  if (node >= nodes) return;
  const unsigned lane = threadIdx.x % warp_size;
  const std::uint64_t* keys = work.keys + node * work.drawn;

  // Returns how many keys are below the bound, and lists their features if there is a list.
  const auto sweep = [&](std::uint64_t bound, std::int32_t* list) {
    Index count = 0;
#pragma unroll 8
    for (Index first = 0; first < work.drawn; first += warp_size) {
      const std::uint64_t key = first + lane < work.drawn ? keys[first + lane] : bound;
      const unsigned below = __ballot_sync(whole_warp, key < bound);
      if (list != nullptr && key < bound)
        list[count + __popc(below & ((1U << lane) - 1))] = static_cast<std::int32_t>(key);
      count += __popc(below);
    }
    return count;
  };

  std::uint64_t bound = 0;  // found bit by bit. No keys tie, so some bound has exactly enough.
  for (Index bit = 63, count = 0; count != work.kept; --bit) {
    const std::uint64_t tried = bound | std::uint64_t{1} << bit;
    count = sweep(tried, nullptr);
    if (count <= work.kept) bound = tried;
  }
  sweep(bound, work.lists + node * work.kept);
}

template <std::same_as<Cuda> BackendT>
struct LowestKeysLoop<BackendT> {
  static void run(DeviceContext<Cuda>& context, const ListLowestKeys& work, Index nodes) {
    const Cuda::Shape shape{divide_up(nodes * warp_size, block_threads)};
    if (nodes > 0) context.backend().launch(shape, lowest_keys_kernel<ListLowestKeys>, work, nodes);
  }
};

}  // namespace hedgerow::inline v1::detail
