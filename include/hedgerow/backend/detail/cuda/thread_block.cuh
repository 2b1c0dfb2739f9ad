// A block of a GPU as a group.
#pragma once

#include <cstdint>

#include <hedgerow/backend/detail/cuda/kernels.cuh>
#include <hedgerow/backend/thread_groups.hpp>

namespace hedgerow::inline v1::detail {

/// Its size is known only at run time, so that one kernel serves short lists and long ones. That rules out CUB's scans,
/// which need the size when they are compiled.
struct ThreadBlock {
  static constexpr bool is_single = false;

  __device__ static int lanes() { return static_cast<int>(blockDim.x); }
  __device__ Index lane() const { return threadIdx.x; }

  /// Within each warp by shuffles, and then over the warps' totals in shared memory.
  template <class ValueT, class Combine>
  __device__ Scanned<ValueT> scan(ValueT through, Combine combine) const {
    alignas(ValueT) __shared__ std::int64_t room[GroupShape::most_lanes / warp_size * sizeof(ValueT) / 8];
    auto* of_warps = reinterpret_cast<ValueT*>(room);
    const auto warp = static_cast<int>(threadIdx.x / warp_size), in_warp = static_cast<int>(threadIdx.x % warp_size);
#pragma unroll 1
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const ValueT lower = of_lane(through, in_warp - distance);
      if (in_warp >= distance) through = combine(lower, through);
    }
    if (in_warp == warp_size - 1) of_warps[warp] = through;
    const ValueT before_in_warp = of_lane(through, in_warp - 1);
    wait();
    Scanned<ValueT> scanned{};
#pragma unroll 4
    for (int other = 0; other < lanes() / warp_size; ++other) {
      if (other == warp) scanned.before = scanned.total;
      scanned.total = combine(scanned.total, of_warps[other]);
    }
    if (in_warp > 0) scanned.before = combine(scanned.before, before_in_warp);
    wait();
    return scanned;
  }

  __device__ bool any(bool holds) const { return __syncthreads_or(static_cast<int>(holds)) != 0; }

  __device__ void set_bits(std::uint32_t& word, std::uint32_t bits) const { atomicOr(&word, bits); }

  __device__ void add(std::int64_t& sum, std::int64_t value) const {
    add_in_halves(sum, value, [](std::uint32_t& half, std::uint32_t more) { return atomicAdd(&half, more); });
  }

  __device__ std::uint32_t count(std::uint32_t& counter) const { return atomicAdd(&counter, 1U); }

  __device__ Index* own_memory() const {
    extern __shared__ uint4 group_memory[];
    return reinterpret_cast<Index*>(group_memory);
  }

  __device__ void wait() const { __syncthreads(); }
};

/// With `overlaps`, the job runs beside the kernel before it, which has already seen all earlier ones end. This kernel
/// then waits for that one after the job instead of before, so that the next kernel need wait only for this one.
template <class Job>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(GroupShape::most_lanes) group_kernel(Job job, bool overlaps) {
  if (overlaps || await_earlier_kernels()) job(ThreadBlock{}, Index{blockIdx.x});
  if (overlaps) await_earlier_kernels();
}

}  // namespace hedgerow::inline v1::detail
