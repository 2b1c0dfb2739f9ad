// Copies from global to shared memory that pass through no register, so that a thread may have any number under way.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda.cuh>

namespace hedgerow::inline v1::detail {

/// An item has 4 or 16 bytes, and is aligned to its size. Cards before compute capability 8.0 copy it at once.
template <class Item>
__device__ void start_copy(const Item* from, Item* to) {
  static_assert(sizeof(Item) == 4 || sizeof(Item) == 16);
#if __CUDA_ARCH__ >= 800
  const auto place = static_cast<std::uint32_t>(__cvta_generic_to_shared(to));
  if constexpr (sizeof(Item) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place), "l"(from) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(place), "l"(from) : "memory");
  }
#else
  *to = *from;
#endif
}

/// Waits for all the block's copies. Every thread of the block must call it.
__device__ inline void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

}  // namespace hedgerow::inline v1::detail
