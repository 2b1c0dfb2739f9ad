// Launching kernels, and what must be known of each for that.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include <hedgerow/backend/detail/cuda/kernels.cuh>

namespace hedgerow::inline v1::detail {

struct LaunchShape {
  Index blocks = 1;
  int threads = block_threads;
  std::size_t shared_bytes = 0;
  bool awaits = false;  ///< Whether the kernel calls `await_earlier_kernels`, and so may be started early.
};

/// For one GPU, which must be current.
class Launcher {
 public:
  void launch(const LaunchShape& shape, const void* kernel, void** arguments, cudaStream_t stream,
              const cudaDeviceProp& device) {
    const bool can_await = prepare(kernel, device);
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{dim3(static_cast<unsigned>(shape.blocks)),
                                    dim3(static_cast<unsigned>(shape.threads)),
                                    shape.shared_bytes,
                                    stream,
                                    &early,
                                    shape.awaits && can_await ? 1U : 0U};
    check_cuda(cudaLaunchKernelExC(&config, kernel, arguments), "launching a kernel");
  }

  /// How many blocks of a kernel a multiprocessor can run at once. It is asked at every level of a tree, so it
  /// remembers.
  int occupancy(const void* kernel, int threads, std::size_t shared_bytes) {
    const std::lock_guard lock(mutex_);
    int& blocks = occupancies_[{kernel, shared_bytes << 16 | static_cast<std::size_t>(threads)}];
    if (blocks == 0)
      check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes),
                 "sizing a launch");
    return blocks;
  }

 private:
  /// Lets the kernel have all the card's shared memory, and returns whether it can wait for the one before it. A new
  /// card may run code that was compiled for an old one, which has no instruction for that.
  bool prepare(const void* kernel, const cudaDeviceProp& device) {
    const std::lock_guard lock(mutex_);
    if (const auto known = can_await_.find(kernel); known != can_await_.end()) return known->second;
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel), "launching a kernel");
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(device.sharedMemPerBlockOptin - attributes.sharedSizeBytes)),
               "reserving shared memory");
    return can_await_[kernel] = attributes.ptxVersion >= 90;
  }

  std::mutex mutex_;
  std::unordered_map<const void*, bool> can_await_;
  std::map<std::pair<const void*, std::size_t>, int> occupancies_;
};

}  // namespace hedgerow::inline v1::detail
