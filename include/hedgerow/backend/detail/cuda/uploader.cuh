// Large copies from ordinary host memory to a GPU.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <future>
#include <mutex>
#include <system_error>

#include <hedgerow/backend/cores.hpp>
#include <hedgerow/backend/detail/cuda/event.cuh>
#include <hedgerow/backend/detail/cuda/pinned_memory.cuh>
#include <hedgerow/backend/detail/host_upload.hpp>

namespace hedgerow::inline v1::detail {

struct StagingSlots : PinnedMemory<std::size_t{32} << 20> {
  static constexpr int count = 32;
  static constexpr Index slot_bytes = bytes / count;

  std::byte* operator[](int slot) const { return on_host() + slot * slot_bytes; }
};

/// The driver copies pageable memory on one thread, at a sixth of the bus's speed. Here each of several threads fills
/// two pinned slots in turn, and sends one while it fills the other. The GPU must be bound for every call.
class Uploader {
 public:
  /// `write(first, count, out)` writes so many of the bytes. Several threads call it at once.
  using WriteBytes = FunctionRef<Index, Index, std::byte*>;

  Uploader(int ordinal, cudaStream_t stream) : ordinal_(ordinal), stream_(stream) {}

  /// Makes the copy and blocks, or returns false to leave it to the driver.
  bool try_copy(void* to, const void* from, std::size_t bytes) const {
    if (static_cast<Index>(bytes) < Tuning::least_staged_bytes || !is_upload_from_pageable(from, to)) return false;
    static std::atomic<Index> offered = 0;
    offered += static_cast<Index>(bytes);
    if (offered < Tuning::bytes_worth_pinning) return false;
    return try_write(to, static_cast<Index>(bytes), [from](Index first, Index count, std::byte* out) {
      std::memcpy(out, static_cast<const std::byte*>(from) + first, count);
    });
  }

  /// The same for bytes that are made as they are needed.
  bool try_write(void* to, Index bytes, WriteBytes write) const {
    StagingSlots slots;
    if (bytes < Tuning::least_staged_bytes || !slots.borrow()) return false;
    // The stream may be the handle that means each thread's own, and the others' would not wait for this one's work.
    if (stream_ == cudaStreamPerThread) check_cuda(cudaStreamSynchronize(stream_), "running kernels");
    std::atomic<Index> next = 0;
    const auto send_pieces = [&](int thread) {
      const Event sent[2];
      for (int turn = 0;; turn = 1 - turn) {
        const Index first = next.fetch_add(StagingSlots::slot_bytes),
                    count = min(StagingSlots::slot_bytes, bytes - first);
        if (count <= 0) break;
        std::byte* slot = slots[2 * thread + turn];
        sent[turn].wait();
        write(first, count, slot);
        check_cuda(cudaMemcpyAsync(static_cast<std::byte*>(to) + first, slot, count, cudaMemcpyDefault, stream_),
                   "copying");
        sent[turn].record(stream_);
      }
      for (const Event& event : sent) event.wait();
    };
    const int threads = min(default_threads(), StagingSlots::count / 2);
    on_threads(min<Index>(threads, bytes / StagingSlots::slot_bytes / 2), send_pieces);
    return true;
  }

 private:
  /// Calls `work(number)` on this thread, and on as many of the others as can be started.
  void on_threads(Index threads, FunctionRef<int> work) const {
    HostArray<std::future<void>> helpers;  // each waits for its thread as it ends
    for (int number = 1; number < threads; ++number) {
      try {
        helpers.push_back(std::async(std::launch::async, [this, work, number] {
          check_cuda(cudaSetDevice(ordinal_), "opening the GPU");
          work(number);
        }));
      } catch (const std::system_error&) {
        break;
      }
    }
    work(0);
    for (std::future<void>& helper : helpers) helper.get();
  }

  int ordinal_;
  cudaStream_t stream_;
};

/// The floats are made in the slots, so they cross the host's memory only once.
template <std::same_as<Cuda> BackendT>
struct HostUpload<BackendT> {
  static void run(DeviceContext<BackendT>& context, Index cells, WriteCells write, float* to) {
    constexpr Index size = sizeof(float);
    const auto write_bytes = [&](Index first, Index count, std::byte* out) {
      write(first / size, count / size, reinterpret_cast<float*>(out));
    };
    const auto binding = context.bind();
    const Uploader uploader(context.backend().ordinal(), context.backend().stream());
    if (!uploader.try_write(to, cells * size, write_bytes))
      ReferenceHostUpload<BackendT>::run(context, cells, write, to);
  }
};

}  // namespace hedgerow::inline v1::detail
