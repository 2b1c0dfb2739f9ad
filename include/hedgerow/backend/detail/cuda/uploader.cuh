// Large copies from ordinary host memory to a GPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <mutex>
#include <utility>

#include <hedgerow/backend/detail/cpu/thread_pool.hpp>
#include <hedgerow/backend/detail/cuda/memory_pool.cuh>

namespace hedgerow::inline v1::detail {

/// Several threads fill a ring of pinned slots, while the stream empties the others and runs its kernels. The ring
/// comes from a pool because cudaFreeHost would wait for the whole device.
class StagingRing {
 public:
  /// Blocks.
  StagingRing(int ordinal, cudaStream_t stream) : stream_(stream), pool_(MemoryPool::pinned_for(ordinal)) {
    for (Event& event : emptied_) {
      cudaEvent_t made = nullptr;
      check_cuda(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "creating an event");
      event.reset(made);
    }
    ring_ = static_cast<std::byte*>(pool_.allocate(slots * slot_bytes, stream));
    if (ring_ == nullptr) throw DeviceError("there is no pinned memory");
    check_cuda(cudaStreamSynchronize(stream), "allocating");
  }
  StagingRing(const StagingRing&) = delete;
  ~StagingRing() { pool_.deallocate(ring_, slots * slot_bytes, stream_); }

  /// Returns once `from` has been read.
  void copy(std::byte* to, const std::byte* from, Index bytes) {
    for (Index first = 0; first < bytes; first += slot_bytes, next_ = (next_ + 1) % slots) {
      const Index count = min(slot_bytes, bytes - first);
      std::byte* slot = ring_ + next_ * slot_bytes;
      check_cuda(cudaEventSynchronize(emptied_[next_].get()), "copying");
      fill(slot, from + first, count);
      check_cuda(cudaMemcpyAsync(to + first, slot, count, cudaMemcpyDefault, stream_), "copying");
      check_cuda(cudaEventRecord(emptied_[next_].get(), stream_), "copying");
    }
  }

 private:
  static constexpr Index slots = 4, slot_bytes = Index{4} << 20;
  static constexpr int most_threads = 8;

  struct Destroy {
    void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
  };
  using Event = std::unique_ptr<CUevent_st, Destroy>;

  void fill(std::byte* slot, const std::byte* from, Index bytes) {
    const Index part = divide_up(bytes, threads_.size());
    threads_.run(static_cast<int>(divide_up(bytes, part)), [&](int worker) {
      const Index first = worker * part;
      std::memcpy(slot + first, from + first, min(part, bytes - first));
    });
  }

  cudaStream_t stream_;
  MemoryPool pool_;
  ThreadPool threads_{min(default_threads(), most_threads)};
  std::array<Event, slots> emptied_;
  std::byte* ring_ = nullptr;
  Index next_ = 0;
};

/// The driver copies pageable memory on one thread, at a fraction of the bus's speed. This takes over such copies
/// once there have been enough to pay for a ring. The GPU must be bound for every call, and when this ends.
class Uploader {
 public:
  Uploader(int ordinal, cudaStream_t stream) : ordinal_(ordinal), stream_(stream) {}

  /// Queues the copy, or returns false to leave it to the driver.
  bool try_copy(void* to, const void* from, std::size_t bytes) {
    if (bytes < least_bytes || kind_of(from) != cudaMemoryTypeUnregistered || kind_of(to) != cudaMemoryTypeDevice) {
      return false;
    }
    const std::lock_guard lock(mutex_);
    const std::size_t before = std::exchange(offered_, offered_ + bytes);
    if (before < worth_a_ring && offered_ >= worth_a_ring) make_ring();
    if (!ring_) return false;
    ring_->copy(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), static_cast<Index>(bytes));
    return true;
  }

 private:
  static constexpr std::size_t least_bytes = std::size_t{4} << 20;
  static constexpr std::size_t worth_a_ring = std::size_t{128} << 20;  // pinning it takes about what it saves on these

  static cudaMemoryType kind_of(const void* pointer) {
    cudaPointerAttributes found{};
    check_cuda(cudaPointerGetAttributes(&found, pointer), "looking up a pointer");
    return found.type;
  }

  void make_ring() {
    try {
      ring_ = std::make_unique<StagingRing>(ordinal_, stream_);
    } catch (const DeviceError&) {
      return;  // the driver's copies need neither pinned memory nor threads
    }
  }

  int ordinal_;
  cudaStream_t stream_;
  std::mutex mutex_;
  std::size_t offered_ = 0;
  std::unique_ptr<StagingRing> ring_;
};

}  // namespace hedgerow::inline v1::detail
