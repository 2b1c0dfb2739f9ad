// Reductions within a kernel, whose result all its blocks get. A kernel can then make several passes, each of which
// depends on the last, without the host.
#pragma once

#include <cstdint>
#include <cstring>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/backend/cuda.cuh>

namespace hedgerow::inline v1::detail {

/// One reduction of values that are made of so many 64-bit integers. It starts at zero.
template <int Words>
struct SharedReduction {
  // Atomics on one line of the cache queue, so each field has lines of its own.
  std::int64_t words[round_up(Words, 16)];
  std::uint32_t parts_taken, after_taken[31], parts_done, after_done[31];

  /// `combine` must take the greater of each of the first `Maxima` words, which are not negative, and add the others.
  /// The items are in so many `parts`, which blocks take until none is left. So a block waits only for others that are
  /// running, however few of them the GPU runs at once.
  template <int Maxima, class Map, class Combine>
  __device__ auto run(Index count, std::uint32_t parts, const Map& map, Combine combine) {
    decltype(map(Index{})) total{};
    constexpr int used = sizeof(total) / sizeof(std::int64_t);
    static_assert(used <= Words && used <= block_threads);
    std::uint32_t taken = 0;
    for (Index part = take_part(); part < parts; part = take_part(), ++taken)
      total = reduce_in_thread(part * block_threads + threadIdx.x, count, Index{parts} * block_threads, map, combine,
                               total);
    total = reduce_in_block(total, combine);

    __shared__ std::int64_t staged[used];  // so that one instruction moves them all
    if (threadIdx.x == 0) std::memcpy(staged, &total, sizeof(total));
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < Maxima) {
      atomicMax(reinterpret_cast<long long*>(words + threadIdx.x), staged[threadIdx.x]);
    } else if (threadIdx.x < used) {
      add_without_waiting(words + threadIdx.x, staged[threadIdx.x]);
    }
    await_parts(taken, parts);
    if (threadIdx.x < used) staged[threadIdx.x] = __ldcg(words + threadIdx.x);
    __syncthreads();
    std::memcpy(static_cast<void*>(&total), staged, sizeof(total));
    return total;
  }

 private:
  __device__ std::uint32_t take_part() {
    __shared__ std::uint32_t part;
    __syncthreads();
    if (threadIdx.x == 0) part = atomicAdd(&parts_taken, 1);
    __syncthreads();
    return part;
  }

  __device__ void await_parts(std::uint32_t mine, std::uint32_t all) {
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      if (atomicAdd(&parts_done, mine) + mine < all) {
        while (load_now(&parts_done) < all) pause_briefly();
      }
      __threadfence();
    }
    __syncthreads();
  }
};

/// One launch's reductions, and those of the next, which it clears.
template <int Words>
struct LentReductions {
  SharedReduction<Words>*own, *next;
  Index count;

  __device__ void clear_next() const {
    const Index words = count * Index{sizeof(*next) / sizeof(std::int64_t)};
    for (Index at = thread_in_grid(); at < words; at += threads_in_grid())
      reinterpret_cast<std::int64_t*>(next)[at] = 0;
  }
};

/// Taking part costs a block as much as several items for each thread, so it gets more unless processors would idle.
template <class Kernel>
Index blocks_to_reduce(Cuda& gpu, Kernel kernel, Index count) {
  const auto most = max<Index>(divide_up(count, block_threads), 1);
  return min(max(most / 8, min<Index>(most, gpu.properties().multiProcessorCount)),
             gpu.resident_blocks(kernel, block_threads, 0));
}

/// Room for a kernel that makes up to so many reductions.
template <int Words>
class SharedReductions {
 public:
  SharedReductions(DeviceContext<Cuda>& context, Index count) : context_(&context), count_(count), both_(context) {}

  LentReductions<Words> lend() {
    if (both_.size() == 0) {
      both_.reset(2 * count_);
      fill(*context_, both_, {});
    }
    turn_ = 1 - turn_;
    return {both_.data() + turn_ * count_, both_.data() + (1 - turn_) * count_, count_};
  }

 private:
  DeviceContext<Cuda>* context_;
  Index count_, turn_ = 0;
  Buffer<SharedReduction<Words>, Cuda> both_;
};

}  // namespace hedgerow::inline v1::detail
