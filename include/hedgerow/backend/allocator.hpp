// Memory that the caller lends.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <new>
#include <utility>

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1 {

/// `allocate(bytes)` and `deallocate(pointer, bytes)`; on CUDA each also takes the stream and is ordered on it.
/// Memory is aligned to 64 bytes on the CPU and 256 on CUDA. To refuse, return null or throw std::bad_alloc.
template <class A, class... Stream>
concept Allocator = requires(A allocator, void* pointer, std::size_t bytes, Stream... stream) {
  { allocator.allocate(bytes, stream...) } -> std::same_as<void*>;
  allocator.deallocate(pointer, bytes, stream...);
};

/// Bytes that a backend has taken from its allocator.
struct MemoryUse {
  std::size_t current = 0;  ///< Now.
  std::size_t peak = 0;     ///< The most at any time.
};

/// Holds any Allocator; copies share it. `Stream` is nothing on the CPU, and cudaStream_t on CUDA.
template <class... Stream>
class AnyAllocator {
 public:
  /// Takes the allocator.
  template <detail::OtherClassThan<AnyAllocator> A>
  AnyAllocator(A allocator) {
    static_assert(Allocator<A, Stream...>, "this type is not a hedgerow::Allocator");
    if constexpr (Allocator<A, Stream...>) {
      const auto held = std::make_shared<A>(std::move(allocator));
      allocate_ = [held](std::size_t bytes, Stream... stream) { return held->allocate(bytes, stream...); };
      deallocate_ = [held](void* at, std::size_t bytes, Stream... stream) { held->deallocate(at, bytes, stream...); };
    }
  }

  /// Gives null for either kind of refusal.
  void* allocate(std::size_t bytes, Stream... stream) const {
    try {
      return allocate_(bytes, stream...);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }

  /// Passes the call on.
  void deallocate(void* pointer, std::size_t bytes, Stream... stream) const { deallocate_(pointer, bytes, stream...); }

 private:
  std::function<void*(std::size_t, Stream...)> allocate_;
  std::function<void(void*, std::size_t, Stream...)> deallocate_;
};

}  // namespace hedgerow::inline v1
