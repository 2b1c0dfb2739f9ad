// Memory that the caller lends.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <utility>

#include <hedgerow/core/errors.hpp>

namespace hedgerow::inline v1 {

/// `allocate(bytes)` and `deallocate(pointer, bytes)`; on CUDA each also takes the stream and is ordered on it.
/// Memory is aligned to 64 bytes on the CPU and 256 on CUDA. To refuse, return null or throw std::bad_alloc.
template <class A, class... Stream>
concept Allocator = requires(A allocator, void* pointer, std::size_t bytes, Stream... stream) {
  { allocator.allocate(bytes, stream...) } -> std::same_as<void*>;
  allocator.deallocate(pointer, bytes, stream...);
};

struct MemoryUse {
  std::size_t current = 0;
  std::size_t peak = 0;
};

namespace detail {

/// Holds any allocator or none, counts its bytes and gives every refusal one form.
template <class... Stream>
class AnyAllocator {
 public:
  AnyAllocator() = default;

  template <Allocator<Stream...> A>
    requires(!std::same_as<A, AnyAllocator>)
  AnyAllocator(A allocator) {
    const auto held = std::make_shared<A>(std::move(allocator));
    allocate_ = [held](std::size_t bytes, Stream... stream) { return held->allocate(bytes, stream...); };
    deallocate_ = [held](void* at, std::size_t bytes, Stream... stream) { held->deallocate(at, bytes, stream...); };
  }

  void* allocate(std::size_t bytes, Stream... stream) {
    void* pointer = try_allocate(bytes, stream...);
    if (pointer == nullptr) {
      throw DeviceError(join("out of memory: ", bytes, " more bytes are needed beside the ", use().current,
                             " in use. Free memory, spread the rows over more ranks, or lower max_bin or max_depth"));
    }
    const std::size_t now = std::atomic_ref(use_.current) += bytes;
    const std::atomic_ref peak(use_.peak);
    for (std::size_t seen = peak; seen < now && !peak.compare_exchange_weak(seen, now);) {
    }
    return pointer;
  }

  void deallocate(void* pointer, std::size_t bytes, Stream... stream) {
    deallocate_(pointer, bytes, stream...);
    std::atomic_ref(use_.current) -= bytes;
  }

  bool empty() const { return !allocate_; }
  MemoryUse use() const { return {std::atomic_ref(use_.current), std::atomic_ref(use_.peak)}; }

 private:
  void* try_allocate(std::size_t bytes, Stream... stream) {
    try {
      return allocate_(bytes, stream...);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }

  std::function<void*(std::size_t, Stream...)> allocate_;
  std::function<void(void*, std::size_t, Stream...)> deallocate_;
  mutable MemoryUse use_;
};

/// A primitive's own memory. Freeing is ordered like all else, so this may end before the work that uses it.
template <class T, class B>
struct Scratch {
  Scratch(B& backend, std::int64_t count)
      : owner(backend),
        bytes(static_cast<std::size_t>(count) * sizeof(T)),
        data(static_cast<T*>(backend.allocate(bytes))) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() { owner.deallocate(data, bytes); }

  B& owner;
  std::size_t bytes;
  T* data;
};

}  // namespace detail
}  // namespace hedgerow::inline v1
