// The kernels behind the CUDA primitives.
#pragma once

#include <cstdint>
#include <cstring>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include <hedgerow/backend/detail/cuda/binding.cuh>
#include <hedgerow/backend/detail/functors.hpp>

namespace hedgerow::inline v1::detail {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffffU;
inline constexpr int block_threads = 256;

__device__ inline Index thread_in_grid() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline Index threads_in_grid() { return Index{gridDim.x} * blockDim.x; }

/// A kernel that is launched with `awaits` may be set up while the one before it still runs, which saves a microsecond
/// or two. It must touch global memory only under this condition. That is always true, but the compiler cannot tell,
/// and so cannot move a load that it takes for constant above the wait.
__device__ inline bool await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
  return __syncthreads_or(threadIdx.x == 0) != 0;
#else
  return true;
#endif
}

/// Reads a cell that other blocks change with atomics. libcu++ has the same, but not before compute capability 6.0.
template <class ValueT>
__device__ ValueT load_now(const ValueT* at) {
  return *static_cast<const volatile ValueT*>(at);
}

/// An atomic addition to global memory that is not waited for. In a kernel with a fence, atomicAdd would be.
__device__ inline void add_without_waiting(std::int64_t* at, std::int64_t value) {
  asm volatile("red.global.add.u64 [%0], %1;" ::"l"(at), "l"(value));
}

/// The value of another lane of the warp.
template <class ValueT>
__device__ ValueT of_lane(ValueT value, int lane) {
  std::uint32_t words[sizeof(ValueT) / 4];
  std::memcpy(words, &value, sizeof(ValueT));
#pragma unroll
  for (std::uint32_t& word : words) word = __shfl_sync(whole_warp, word, lane);
  std::memcpy(static_cast<void*>(&value), words, sizeof(ValueT));
  return value;
}

/// Whether this block is the last of so many to get here, and so sees all that the others wrote before. `arrived` is
/// zero before the first and after the last.
__device__ inline bool is_last_to_arrive(std::uint32_t* arrived, std::uint32_t blocks) {
  __syncthreads();
  bool is_last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = blocks == 1 || atomicInc(arrived, blocks - 1) == blocks - 1;
    __threadfence();
  }
  return __syncthreads_or(is_last) != 0;
}

__device__ inline void pause_briefly() {
#if __CUDA_ARCH__ >= 700
  __nanosleep(100);
#endif
}

template <class Functor>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads) share_kernel(Index count, Functor functor) {
  static_cast<void>(&name_call<Functor, Share>);
  if (await_earlier_kernels() && thread_in_grid() < count) functor(Share{thread_in_grid(), count, threads_in_grid()});
}

/// Combines into `partial` every `step`-th item from `first`.
template <class ValueT, class Map, class Combine>
__device__ ValueT reduce_in_thread(Index first, Index count, Index step, const Map& map, Combine combine,
                                   ValueT partial) {
  static_cast<void>(&name_call<Map, Index>);
  static_cast<void>(&name_call<Combine, ValueT, ValueT>);
#pragma unroll 4
  for (Index item = first; item < count; item += step) {
    if constexpr (FetchesAhead<Map>) {
      if (item + step < count) map.fetch_ahead(item + step);
    }
    partial = combine(partial, map(item));
  }
  return partial;
}

/// Only the first thread gets the result. A barrier must come between two calls.
template <class ValueT, class Combine>
__device__ ValueT reduce_in_block(const ValueT& mine, Combine combine) {
  using Reduce = cub::BlockReduce<ValueT, block_threads>;
  __shared__ typename Reduce::TempStorage storage;
  return Reduce(storage).Reduce(mine, combine);
}

/// Leaves one result for each block.
template <class ValueT, class Map, class Combine>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads)
    reduce_kernel(Index count, Map map, Combine combine, ValueT identity, ValueT* out) {
  if (!await_earlier_kernels()) return;
  const ValueT partial =
      reduce_in_block(reduce_in_thread(thread_in_grid(), count, threads_in_grid(), map, combine, identity), combine);
  if (threadIdx.x == 0) out[blockIdx.x] = partial;
}

/// Each block scans `span` items, starting from its entry in `starts`, or from zero without them. It writes the running
/// totals to `out` and its own last total to `totals`, if they are given.
template <class ValueT, class Map>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads)
    scan_kernel(Index count, Index span, Map map, const ValueT* starts, ValueT* out, ValueT* totals) {
  static_cast<void>(&name_call<Map, Index>);
  using Scan = cub::BlockScan<ValueT, block_threads>;
  __shared__ typename Scan::TempStorage storage;
  if (!await_earlier_kernels()) return;
  ValueT running = starts != nullptr ? starts[blockIdx.x] : ValueT{};
  if (out != nullptr && thread_in_grid() == 0) out[0] = ValueT{};
  const Index end = min(count, (blockIdx.x + 1) * span);
  for (Index first = blockIdx.x * span; first < end; first += block_threads) {
    const Index item = first + threadIdx.x;
    ValueT value = item < end ? map(item) : ValueT{}, sum;
    Scan(storage).InclusiveSum(value, value, sum);
    if (out != nullptr && item < end) out[item + 1] = running + value;
    running += sum;
    __syncthreads();
  }
  if (totals != nullptr && threadIdx.x == 0) totals[blockIdx.x] = running;
}

}  // namespace hedgerow::inline v1::detail
