// Pinned host memory that the process keeps. Pinning it takes as long as passing hundreds of megabytes through it, and
// unpinning it would wait for the whole device.
#pragma once

#include <atomic>
#include <cstddef>

#include <unistd.h>

#include <hedgerow/backend/detail/cuda/binding.cuh>

namespace hedgerow::inline v1::detail {

inline cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes found{};
  check_cuda(cudaPointerGetAttributes(&found, pointer), "looking up a pointer");
  return found;
}

inline bool is_upload_from_pageable(const void* from, const void* to) {
  return attributes_of(from).type == cudaMemoryTypeUnregistered && attributes_of(to).type == cudaMemoryTypeDevice;
}

/// The process has one block of each size, which one transfer at a time borrows. The GPU must be bound.
template <std::size_t Bytes>
class PinnedMemory {
 public:
  static constexpr std::size_t bytes = Bytes;

  PinnedMemory() = default;
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory() {
    if (has_it_) shared().is_lent = false;
  }

  /// Whether it could be had. If not, the driver's own copies need none.
  bool borrow() {
    has_it_ = !shared().is_lent.exchange(true);
    // Resetting a device unpins it, so CUDA is asked each time.
    if (!has_it_ || attributes_of(on_host()).type == cudaMemoryTypeHost) return has_it_;
    static Unpinner unpinner;
    if (cudaHostRegister(on_host(), Bytes, cudaHostRegisterPortable | cudaHostRegisterMapped) != cudaSuccess) {
      cudaGetLastError();
      return false;
    }
    unpinner.context = unpinner.driver.current();
    return true;
  }

  std::byte* on_host() const { return shared().bytes; }
  void* on_device() const { return attributes_of(on_host()).devicePointer; }

 private:
  struct alignas(1 << 16) Shared {  // so that it shares no page with anything else
    Shared() {}                     // NOLINT(modernize-use-equals-default): the bytes need no zeros
    std::byte bytes[Bytes];
    std::atomic<bool> is_lent = false;
  };

  /// Unpins it at exit, so that no tool reports a leak. It calls the driver, since the runtime would open a GPU
  /// for a thread that has none.
  struct Unpinner {
    ~Unpinner() {
      if (context == nullptr || getpid() != owner) return;  // a forked child must not call CUDA
      if (shared().is_lent.exchange(true)) return;
      const Binding binding(driver, context);
      unregister(shared().bytes);
    }

    Driver driver = {};
    CUresult (*unregister)(void*) = Driver::find<decltype(unregister)>("cuMemHostUnregister");
    CUcontext context = nullptr;
    pid_t owner = getpid();
  };

  static Shared& shared() {
    static auto* const kept = new Shared;
    return *kept;
  }

  bool has_it_ = false;
};

}  // namespace hedgerow::inline v1::detail
