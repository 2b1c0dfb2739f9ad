// What a device must supply. Every algorithm is written once, over these primitives.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include <hedgerow/core/views.hpp>

namespace hedgerow::inline v1 {

// Named here so that code can choose a backend without its headers.
class Cpu;
class Cuda;
class Sycl;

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
/// A kind of device. It is made from its `Options`. Its primitives take effect in the order of the calls, and may
/// return before they have. docs/porting.md describes how to write one.
///
///     static constexpr Memory memory;     // where allocate places bytes: host or device
///     void* allocate(std::size_t bytes);  // aligned to 64
///     void deallocate(void* pointer, std::size_t bytes);
///     // Between the backend's memory and the host's, in any direction.
///     void copy(const void* from, std::size_t bytes, void* to);
///     void synchronize();  // waits for all earlier calls
///     // Calls functor(Share{begin, end, step}) on shares that cover [0, count) once. Fewer than grain items are not
///     // worth handing to another core.
///     void for_each_share(Index count, const Functor& functor, Index grain);
///     // Calls map(item) once for each item, and may combine the results in any order.
///     void reduce(Index count, const Map& map, Combine combine, const Value& identity, Value* out);
///     // Writes count + 1 running totals of map(item), from 0.
///     void exclusive_scan(Index count, const Map& map, Value* out);
///     // Stable and ascending, by unsigned keys.
///     void sort(std::span<Key> keys, std::span<Value> values);
///     // For functors to call. They order nothing but themselves. Integer is std::int64_t or std::uint32_t.
///     static Integer atomic_add(Integer* at, Integer value);  // returns what was there
///     static void atomic_min(Integer* at, Integer value);
///     static void atomic_max(std::uint32_t* at, std::uint32_t value);
///     // Optional. How much more it could allocate. Without it, pages are streamed only beyond a given page_budget.
///     std::size_t free_bytes();
///     // Only for a Booster. The first raises an InputError for a device that is not this backend's.
///     static Options options_for(const Device& device, int threads);
///     std::string description() const;
///     MemoryUse memory_use() const;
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
