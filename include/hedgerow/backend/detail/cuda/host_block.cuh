// Pinned host memory that a GPU's kernels read across the bus.
#pragma once

#include <cstddef>

#include <sys/mman.h>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/backend/detail/host_block.hpp>

namespace hedgerow::inline v1::detail {

/// Registering large pages takes half the time of cudaHostAlloc.
template <std::same_as<Cuda> BackendT>
class HostBlock<BackendT> {
 public:
  HostBlock(DeviceContext<Cuda>& context, Index bytes) : gpu_(&context.backend()), bytes_(bytes) {
    void* const block = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) return;
    madvise(block, bytes_, MADV_HUGEPAGE);
    const auto binding = gpu_->bind();
    if (cudaHostRegister(block, bytes_, cudaHostRegisterMapped) != cudaSuccess) {
      cudaGetLastError();
      munmap(block, bytes_);
      return;
    }
    on_host_ = static_cast<std::byte*>(block);
    for_functors_ = static_cast<const std::byte*>(attributes_of(block).devicePointer);
  }
  HostBlock(const HostBlock&) = delete;
  HostBlock& operator=(const HostBlock&) = delete;
  ~HostBlock() {
    if (on_host_ == nullptr) return;
    const auto binding = gpu_->bind();
    cudaStreamSynchronize(gpu_->stream());
    cudaHostUnregister(on_host_);
    munmap(on_host_, bytes_);
  }

  std::byte* on_host() const { return on_host_; }
  const std::byte* for_functors() const { return for_functors_; }

 private:
  Cuda* gpu_;
  std::size_t bytes_;
  std::byte* on_host_ = nullptr;
  const std::byte* for_functors_ = nullptr;
};

}  // namespace hedgerow::inline v1::detail
