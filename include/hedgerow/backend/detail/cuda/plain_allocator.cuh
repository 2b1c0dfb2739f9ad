// A context's default allocator on a card that has no memory pools, such as a slice of a virtual GPU.
#pragma once

#include <cstddef>

#include <hedgerow/backend/detail/block_cache.hpp>
#include <hedgerow/backend/detail/cuda/binding.cuh>

namespace hedgerow::inline v1::detail {

/// cudaMalloc and cudaFree, which wait for the whole device.
struct PlainMemory {
  static void* allocate(std::size_t bytes) {
    void* block = nullptr;
    return allocated(cudaMalloc(&block, bytes)) ? block : nullptr;
  }
  static void wait(cudaStream_t stream) { cudaStreamSynchronize(stream); }
  static void free(void* block) { cudaFree(block); }
};

struct PlainAllocator : BlockCache<PlainMemory, cudaStream_t> {
  static std::size_t free_bytes() { return unclaimed_bytes(); }
};

}  // namespace hedgerow::inline v1::detail
