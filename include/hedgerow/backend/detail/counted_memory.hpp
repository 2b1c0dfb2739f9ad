// How a backend uses its allocator.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <utility>

#include <hedgerow/backend/allocator.hpp>
#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1::detail {

/// Counts an allocator's bytes, and makes a DeviceError of its refusal.
template <class... Stream>
class CountedMemory {
 public:
  explicit CountedMemory(AnyAllocator<Stream...> allocator) : held_(std::move(allocator)) {}

  void* allocate(std::size_t bytes, Stream... stream) {
    void* pointer = held_.allocate(bytes, stream...);
    if (pointer == nullptr) {
      throw DeviceError(
          join("out of memory: ", bytes, " more bytes are needed beside the ", use().current,
               " in use. Free memory, spread the rows over more ranks, or lower page_budget or histogram_budget"));
    }
    const std::size_t now = std::atomic_ref(use_.current) += bytes;
    const std::atomic_ref peak(use_.peak);
    for (std::size_t seen = peak; seen < now && !peak.compare_exchange_weak(seen, now);) {
    }
    return pointer;
  }

  void deallocate(void* pointer, std::size_t bytes, Stream... stream) {
    held_.deallocate(pointer, bytes, stream...);
    std::atomic_ref(use_.current) -= bytes;
  }

  std::optional<std::size_t> free_bytes() const { return held_.free_bytes(); }
  MemoryUse use() const { return {std::atomic_ref(use_.current), std::atomic_ref(use_.peak)}; }

 private:
  AnyAllocator<Stream...> held_;
  mutable MemoryUse use_;
};

}  // namespace hedgerow::inline v1::detail
