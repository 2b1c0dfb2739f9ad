// Memory that the caller lends.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include <hedgerow/core/detail/wrapping.hpp>

namespace hedgerow::inline v1 {

// clang-format off
/// Gives a context all of its backend memory. On CUDA each member has a last argument of `cudaStream_t`, and is ordered
/// on that stream. On SYCL that argument is a `sycl::queue&`.
///
///     // Aligned to 64 bytes, or to 256 on CUDA. To refuse, it returns null or throws std::bad_alloc.
///     void* allocate(std::size_t bytes);
///     void deallocate(void* pointer, std::size_t bytes);
///     // Optional, and without a stream. How much more it could give, by which a trainer decides what to page.
///     std::size_t free_bytes();
template <class AllocatorT, class... Stream>
concept Allocator =
  requires(AllocatorT a, std::size_t bytes, Stream... stream) { { a.allocate(bytes, stream...) } -> std::same_as<void*>; } &&
  requires(AllocatorT a, void* pointer, std::size_t bytes, Stream... stream) { a.deallocate(pointer, bytes, stream...); };
// clang-format on

/// Bytes that a backend has taken from its allocator.
struct MemoryUse {
  std::size_t current = 0;
  std::size_t peak = 0;  ///< The most at any time.
};

namespace detail {
template <class Owner>
concept KnowsFreeBytes = requires(Owner owner) { owner.free_bytes(); };
}  // namespace detail

/// Holds any Allocator; copies share it. `Stream` is the last argument of its members, if they have one.
template <class... Stream>
class AnyAllocator {
 public:
  template <detail::OtherClassThan<AnyAllocator> AllocatorT>
  AnyAllocator(AllocatorT allocator) {
    using Checked [[maybe_unused]] = MustBeAllocator<AllocatorT>;
    if constexpr (Allocator<AllocatorT, Stream...>) {
      held_ = detail::share(std::move(allocator));
      allocate_ = [](void* held, std::size_t bytes, Stream... stream) {
        return static_cast<AllocatorT*>(held)->allocate(bytes, stream...);
      };
      deallocate_ = [](void* held, void* at, std::size_t bytes, Stream... stream) {
        static_cast<AllocatorT*>(held)->deallocate(at, bytes, stream...);
      };
      if constexpr (detail::KnowsFreeBytes<AllocatorT>)
        free_bytes_ = [](void* held) -> std::size_t { return static_cast<AllocatorT*>(held)->free_bytes(); };
    }
  }

  /// Gives null for either kind of refusal.
  void* allocate(std::size_t bytes, Stream... stream) const {
    try {
      return allocate_(held_.get(), bytes, stream...);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }

  void deallocate(void* pointer, std::size_t bytes, Stream... stream) const {
    deallocate_(held_.get(), pointer, bytes, stream...);
  }

  /// Nothing if the allocator does not say.
  std::optional<std::size_t> free_bytes() const {
    return free_bytes_ != nullptr ? std::optional(free_bytes_(held_.get())) : std::nullopt;
  }

 private:
  template <Allocator<Stream...> AllocatorT>
  struct MustBeAllocator {};

  std::shared_ptr<void> held_;
  void* (*allocate_)(void*, std::size_t, Stream...) = nullptr;
  void (*deallocate_)(void*, void*, std::size_t, Stream...) = nullptr;
  std::size_t (*free_bytes_)(void*) = nullptr;
};

}  // namespace hedgerow::inline v1
