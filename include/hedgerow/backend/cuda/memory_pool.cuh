// The default allocator of a GPU.
#pragma once

#include <cstdint>
#include <memory>

#include <hedgerow/backend/cuda/binding.cuh>

namespace hedgerow::inline v1::detail {

/// A stream-ordered pool that keeps what is freed until it ends. cudaMalloc and cudaFree would synchronise the whole
/// device, and the device's default pool unmaps its free memory whenever a stream is waited for.
class MemoryPool {
 public:
  explicit MemoryPool(int ordinal) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ordinal;
    cudaMemPool_t pool = nullptr;
    check_cuda(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
    pool_.reset(pool);
    std::uint64_t kept = UINT64_MAX;
    check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "creating a memory pool");
  }

  void* allocate(std::size_t bytes, cudaStream_t stream) {
    void* pointer = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&pointer, bytes, pool_.get(), stream);
    if (status != cudaErrorMemoryAllocation) check_cuda(status, "allocating");
    if (status != cudaSuccess) cudaGetLastError();
    return status == cudaSuccess ? pointer : nullptr;
  }

  void deallocate(void* pointer, std::size_t, cudaStream_t stream) { cudaFreeAsync(pointer, stream); }

 private:
  struct Destroy {
    void operator()(cudaMemPool_t pool) const { cudaMemPoolDestroy(pool); }
  };

  std::unique_ptr<CUmemPoolHandle_st, Destroy> pool_;
};

}  // namespace hedgerow::inline v1::detail
