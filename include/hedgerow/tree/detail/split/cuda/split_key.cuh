// Agreeing on the best of the splits that the threads of a warp or of a block hold.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// All the threads must make each call.
struct WholeWarp {
  __device__ static bool is_first() { return threadIdx.x % warp_size == 0; }
  __device__ static int count(bool holds) { return __popc(__ballot_sync(whole_warp, holds)); }

  __device__ static std::int32_t highest(std::int32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(whole_warp, value);
#else
    for (int step = 1; step < warp_size; step *= 2) value = max(value, __shfl_xor_sync(whole_warp, value, step));
    return value;
#endif
  }
};

struct WholeBlock {
  __device__ static bool is_first() { return threadIdx.x == 0; }
  __device__ static int count(bool holds) { return __syncthreads_count(holds); }

  __device__ static std::int32_t highest(std::int32_t value) {
    __shared__ std::int32_t of_warps[warp_size];
    const unsigned lane = threadIdx.x % warp_size;
    value = WholeWarp::highest(value);
    __syncthreads();  // the last call's have been read
    if (lane == 0) of_warps[threadIdx.x / warp_size] = value;
    __syncthreads();
    return WholeWarp::highest(lane < blockDim.x / warp_size ? of_warps[lane] : value);
  }
};

/// The highest of the threads' floats, if that is not negative. Such floats have the same order as their bits.
template <class Threads>
__device__ float highest_float(float value) {
  return __int_as_float(Threads::highest(__float_as_int(value)));
}

/// Whether this thread holds the best split, or is the first while none holds any. Any two with the same feature
/// and code are equal, and may both lead. The threads compare four words in turn until one leads: the halves of
/// the gain, which is positive and so has the order of its bits, then the feature, and then the code.
template <class Threads, int ChannelCount>
__device__ bool holds_best(const Split<ChannelCount>& split) {
  bool leads = split.rule.splits();
  int leaders = Threads::count(leads);
  if (leaders == 0) return Threads::is_first();
  const std::uint64_t gain = bits_of(split.gain);
  auto word = static_cast<std::int32_t>(gain >> 32), next = static_cast<std::int32_t>(gain ^ 1U << 31);
  std::int32_t third = -split.rule.feature;
#pragma unroll 1
  for (int compared = 0; leaders > 1 && compared < 4; ++compared) {
    const std::int32_t best = Threads::highest(leads ? word : INT32_MIN);
    leads = leads && word == best;
    leaders = Threads::count(leads);
    word = next, next = third, third = -split.rule.code;
  }
  return leads;
}

}  // namespace hedgerow::inline v1::detail
