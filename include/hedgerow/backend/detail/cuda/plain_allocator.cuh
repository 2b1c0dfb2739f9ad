// A context's default allocator on a card that has no memory pools, such as a slice of a virtual GPU.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <mutex>

#include <hedgerow/backend/detail/cuda/binding.cuh>
#include <hedgerow/core/detail/host_array.hpp>

namespace hedgerow::inline v1::detail {

/// cudaMalloc and cudaFree, which wait for the whole device. So small blocks, which every reduction takes, are kept for
/// reuse. That needs no waiting, since a context queues all its work on one stream.
class PlainAllocator {
 public:
  void* allocate(std::size_t bytes, cudaStream_t) {
    if (bytes <= most_kept_bytes) {
      bytes = std::size_t{1} << size_class(bytes);
      const std::lock_guard lock(spare_->mutex);
      if (HostArray<void*>& blocks = spare_->blocks[size_class(bytes)]; !blocks.empty()) {
        void* block = blocks.back();
        blocks.pop_back();
        return block;
      }
    }
    void* block = nullptr;
    return allocated(cudaMalloc(&block, bytes)) ? block : nullptr;
  }

  void deallocate(void* block, std::size_t bytes, cudaStream_t stream) {
    if (bytes <= most_kept_bytes) {
      const std::lock_guard lock(spare_->mutex);
      spare_->blocks[size_class(bytes)].push_back(block);
    } else {
      cudaStreamSynchronize(stream);
      cudaFree(block);
    }
  }

  static std::size_t free_bytes() { return unclaimed_bytes(); }

 private:
  static constexpr int largest_class = 20;
  static constexpr std::size_t most_kept_bytes = std::size_t{1} << largest_class;

  /// The exponent of the least power of two that holds so many bytes.
  static int size_class(std::size_t bytes) { return bytes <= 1 ? 0 : static_cast<int>(std::bit_width(bytes - 1)); }

  struct Spare {
    ~Spare() {
      for (const HostArray<void*>& of_one_size : blocks) {
        for (void* block : of_one_size) cudaFree(block);
      }
    }

    std::mutex mutex;
    std::array<HostArray<void*>, largest_class + 1> blocks;
  };

  std::unique_ptr<Spare> spare_ = std::make_unique<Spare>();
};

}  // namespace hedgerow::inline v1::detail
