// Agreeing on the best of the splits that several threads hold.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

inline constexpr int block_warps = block_threads / warp_size;

/// What a split is ranked by. A gain is positive, so its bits are ordered as it is, and no split has zero.
struct SplitKey {
  std::uint64_t gain = 0;
  std::uint32_t turn = UINT32_MAX;  ///< The lowest wins a tie. No two splits have the same.

  template <int ChannelCount>
  __device__ static SplitKey of(const Split<ChannelCount>& split, Index turn) {
    return split.rule.splits() ? SplitKey{bits_of(split.gain), static_cast<std::uint32_t>(turn)} : SplitKey{};
  }

  __device__ bool beats(const SplitKey& other) const {
    return gain != other.gain ? gain > other.gain : turn < other.turn;
  }

  __device__ SplitKey best_of_warp() const {
    SplitKey best = *this;
    for (int step = 1; step < warp_size; step *= 2) {
      const SplitKey other{__shfl_xor_sync(whole_warp, best.gain, step), __shfl_xor_sync(whole_warp, best.turn, step)};
      if (other.beats(best)) best = other;
    }
    return best;
  }

  __device__ SplitKey best_of_block() const {
    __shared__ std::uint64_t gains[block_warps];
    __shared__ std::uint32_t turns[block_warps];
    const SplitKey best = best_of_warp();
    if (threadIdx.x % warp_size == 0) {
      gains[threadIdx.x / warp_size] = best.gain;
      turns[threadIdx.x / warp_size] = best.turn;
    }
    __syncthreads();
    return SplitKey{gains[threadIdx.x % block_warps], turns[threadIdx.x % block_warps]}.best_of_warp();
  }

  /// Whether this thread is the one to store its split. The first does if none has any.
  __device__ bool wins(const SplitKey& best, bool first) const { return best.gain == 0 ? first : !best.beats(*this); }
};

}  // namespace hedgerow::inline v1::detail
