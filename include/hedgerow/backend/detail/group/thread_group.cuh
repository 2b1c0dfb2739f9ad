// A block of a GPU as a group.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/backend/detail/group/thread_group.hpp>

namespace hedgerow::inline v1::detail {

/// Its size is known only at run time, so that one kernel serves short lists and long ones. CUB's scans need it sooner.
struct ThreadBlock {
  static constexpr bool is_single = false;

  __device__ static int lanes() { return static_cast<int>(blockDim.x); }
  __device__ Index lane() const { return threadIdx.x; }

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

  /// Shared memory has quick atomics only for 32 bits, so the carry is added apart.
  __device__ void add(std::int64_t& sum, std::int64_t value) const {
    auto* const halves = reinterpret_cast<std::uint32_t*>(&sum);
    const auto low = static_cast<std::uint32_t>(value);
    const std::uint32_t carry = atomicAdd(halves, low) > ~low ? 1 : 0;
    atomicAdd(halves + 1, static_cast<std::uint32_t>(value >> 32) + carry);
  }

  __device__ Index* own_memory() const {
    extern __shared__ uint4 group_memory[];
    return reinterpret_cast<Index*>(group_memory);
  }

  __device__ void wait() const { __syncthreads(); }
};

/// One that overlaps starts once the kernel before it has seen all earlier ones end. It waits for that kernel last, so
/// that later ones need wait only for this.
template <class Job>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(GroupShape::most_lanes) group_kernel(Job job, bool overlaps) {
  if (overlaps || await_earlier_kernels()) job(ThreadBlock{}, Index{blockIdx.x});
  if (overlaps) await_earlier_kernels();
}

template <std::same_as<Cuda> BackendT>
struct GroupLoop<BackendT> {
  /// The rest of a block's shared memory is for the scans, and for the cache.
  static Index most_own_room(DeviceContext<Cuda>& context) {
    return context.backend().shared_bytes() / 3 / Index{sizeof(Index)};
  }

  template <class Job>
  static void run(DeviceContext<Cuda>& context, Index count, const Job& job, GroupShape group = {}) {
    const Cuda::Shape shape{count, group.lanes, group.own_room * sizeof(Index), true};
    if (count > 0) context.backend().launch(shape, group_kernel<Job>, job, group.overlaps);
  }
};

}  // namespace hedgerow::inline v1::detail
