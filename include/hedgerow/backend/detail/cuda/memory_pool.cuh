// A context's default allocator.
#pragma once

#include <cstdint>
#include <memory>

#include <hedgerow/backend/detail/cuda/binding.cuh>

namespace hedgerow::inline v1::detail {

/// A stream-ordered pool that keeps what is freed until it ends. cudaMalloc and cudaFree would synchronise the whole
/// device, and the device's default pool unmaps its free memory whenever a stream is waited for.
class MemoryPool {
 public:
  static MemoryPool on_gpu(int ordinal) { return MemoryPool(ordinal); }

  void* allocate(std::size_t bytes, cudaStream_t stream) {
    void* pointer = nullptr;
    return allocated(cudaMallocFromPoolAsync(&pointer, bytes, pool_.get(), stream)) ? pointer : nullptr;
  }

  void deallocate(void* pointer, std::size_t, cudaStream_t stream) { cudaFreeAsync(pointer, stream); }

  std::size_t free_bytes() const {
    return unclaimed_bytes() + size_of(cudaMemPoolAttrReservedMemCurrent) - size_of(cudaMemPoolAttrUsedMemCurrent);
  }

 private:
  std::uint64_t size_of(cudaMemPoolAttr part) const {
    std::uint64_t bytes = 0;
    check_cuda(cudaMemPoolGetAttribute(pool_.get(), part, &bytes), "asking for the free memory");
    return bytes;
  }

  explicit MemoryPool(int ordinal) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = cudaMemLocation{cudaMemLocationTypeDevice, ordinal};
    cudaMemPool_t pool = nullptr;
    check_cuda(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
    pool_.reset(pool);
    std::uint64_t kept = UINT64_MAX;
    check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "creating a memory pool");
  }

  struct Destroy {
    void operator()(cudaMemPool_t pool) const { cudaMemPoolDestroy(pool); }
  };

  std::unique_ptr<CUmemPoolHandle_st, Destroy> pool_;
};

}  // namespace hedgerow::inline v1::detail
