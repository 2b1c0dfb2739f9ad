// What a device must supply. Every algorithm is written once, over these primitives.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include <hedgerow/core/views.hpp>

namespace hedgerow::inline v1 {

// Named here so that a component can declare its tuned loops without either backend's headers. Those are partial
// specialisations, on `std::same_as<Cuda> BackendT`, since a full one would be compiled in every file that includes it.
class Cpu;
class Cuda;

/// The items of a loop that fall to one thread: consecutive ones on a CPU, interleaved ones on a GPU.
struct Share {
  Index begin = 0;
  Index end = 0;  ///< One past the last item.
  Index step = 1;
};

namespace detail {

/// Stands for any functor when the concept is checked.
struct AnyFunctor {
  HEDGEROW_HOST_DEVICE void operator()(Share) const {}
  HEDGEROW_HOST_DEVICE int operator()(Index) const { return 0; }
  HEDGEROW_HOST_DEVICE int operator()(int, int) const { return 0; }
};

}  // namespace detail

// clang-format off
/// Primitives take effect in the order of the calls, and may return before they have: `synchronize` waits.
///
/// - `memory` is where `allocate` places bytes, which are aligned to 64.
/// - `copy(from, bytes, to)` works between the backend's memory and the host's, in any direction.
/// - `for_each_share(count, f, grain)` calls f on shares that cover [0, count) once. Fewer than `grain` items are not
///   worth handing to another core.
/// - `reduce(count, map, combine, identity, out)` calls `map` once for each item, and may combine in any order.
/// - `exclusive_scan(count, map, out)` writes count + 1 sums; the last is the total.
/// - `sort(keys, values)` is stable and ascending, over unsigned keys.
/// - The atomics are callable inside functors, and order nothing but themselves.
template <class BackendT>
concept Backend =
  std::constructible_from<BackendT, typename BackendT::Options> &&
  requires { { BackendT::memory } -> std::convertible_to<Memory>; } &&
  requires(BackendT b, std::size_t bytes) { { b.allocate(bytes) } -> std::same_as<void*>; } &&
  requires(BackendT b, void* pointer, std::size_t bytes) { b.deallocate(pointer, bytes); } &&
  requires(BackendT b, const void* from, std::size_t bytes, void* to) { b.copy(from, bytes, to); } &&
  requires(BackendT b) { b.synchronize(); } &&
  requires(BackendT b, Index count, detail::AnyFunctor functor) { b.for_each_share(count, functor, count); } &&
  requires(BackendT b, Index count, detail::AnyFunctor map, int* out) { b.reduce(count, map, map, 0, out); } &&
  requires(BackendT b, Index count, detail::AnyFunctor map, int* out) { b.exclusive_scan(count, map, out); } &&
  requires(BackendT b, std::span<std::uint32_t> keys) { b.sort(keys, keys); } &&
  requires(std::int64_t* at) { { BackendT::atomic_add(at, *at) } -> std::same_as<std::int64_t>; } &&
  requires(std::uint32_t* at) { { BackendT::atomic_add(at, *at) } -> std::same_as<std::uint32_t>; } &&
  requires(std::int64_t* at) { BackendT::atomic_min(at, *at); } &&
  requires(std::uint32_t* at) { BackendT::atomic_min(at, *at); } &&
  requires(std::uint32_t* at) { BackendT::atomic_max(at, *at); };
// clang-format on

}  // namespace hedgerow::inline v1
