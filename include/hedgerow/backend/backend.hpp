// What a device must supply. Every algorithm is written once, over these primitives.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include <hedgerow/core/views.hpp>

namespace hedgerow::inline v1 {

// Named here so that a component can declare its tuned loops without either backend's headers.
class Cpu;
class Cuda;

/// The items of a loop that fall to one thread: consecutive ones on a CPU, interleaved ones on a GPU.
struct Share {
  Index begin = 0;  ///< The first.
  Index end = 0;    ///< All are below this.
  Index step = 1;   ///< From one to the next.
};

namespace detail {

/// Asks a GPU to bring the address into its cache. A CPU finds such streams by itself.
HEDGEROW_HOST_DEVICE inline void fetch_soon([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.L2 [%0];" ::"l"(address));
#endif
}

template <class Functor>
concept FetchesAhead = requires(const Functor functor, Index item) { functor.fetch_ahead(item); };

/// A functor's loads cannot pass the stores of its last item, so one that streams may ask for its next beforehand.
template <class Functor>
HEDGEROW_HOST_DEVICE void look_ahead([[maybe_unused]] const Functor& functor, [[maybe_unused]] Index item,
                                     [[maybe_unused]] Index end) {
  if constexpr (FetchesAhead<Functor>) {
    if (item < end) functor.fetch_ahead(item);
  }
}

/// A functor that is likely to have no branches may set `vectorises`, and a CPU then compiles its loop for each set of
/// vector instructions.
template <class Functor>
concept Vectorises = Functor::vectorises;

/// Walks a share of a table's cells, numbered row by row, without a division for each.
struct GridWalk {
  HEDGEROW_HOST_DEVICE GridWalk(Share share, Index columns)
      : item(share.begin),
        row(share.begin / columns),
        column(share.begin % columns),
        share_(share),
        columns_(columns),
        row_step_(share.step / columns),
        column_step_(share.step % columns) {}

  HEDGEROW_HOST_DEVICE bool done() const { return item >= share_.end; }

  HEDGEROW_HOST_DEVICE void advance() {
    item += share_.step;
    row += row_step_;
    column += column_step_;
    if (column < columns_) return;
    column -= columns_;
    ++row;
  }

  Index item, row, column;

 private:
  Share share_;
  Index columns_, row_step_, column_step_;
};

struct Plus {
  template <class T>
  HEDGEROW_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

struct Lesser {
  template <class T>
  HEDGEROW_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return lesser(a, b);
  }
};

/// Stands for any functor when the concept is checked.
struct AnyFunctor {
  HEDGEROW_HOST_DEVICE void operator()(Share) const {}
  HEDGEROW_HOST_DEVICE int operator()(Index) const { return 0; }
};

}  // namespace detail

/// Primitives take effect in the order of the calls, and may return before they have: `synchronize` waits.
///
/// - `memory` is where `allocate` places bytes, which are aligned to 64.
/// - `copy(to, from, bytes)` works between the backend's memory and the host's, in any direction.
/// - `for_each_share(count, grain, f)` calls f on shares that cover [0, count) once. Fewer than `grain` items are not
///   worth handing to another core.
/// - `reduce(count, map, combine, identity, out)` calls `map` once for each item, and may combine in any order.
/// - `exclusive_scan(count, map, out)` writes count + 1 sums; the last is the total.
/// - `sort(keys, values)` is stable and ascending, over unsigned keys.
/// - The atomics are callable inside functors, and order nothing but themselves.
template <class B>
concept Backend = std::constructible_from<B, typename B::Options> &&
                  requires(B backend, void* bytes, Index count, detail::AnyFunctor functor, int* out,
                           std::span<std::uint32_t> keys, std::int64_t* wide, std::uint32_t* narrow) {
                    { B::memory } -> std::convertible_to<Memory>;
                    { backend.allocate(std::size_t{}) } -> std::same_as<void*>;
                    backend.deallocate(bytes, std::size_t{});
                    backend.copy(bytes, bytes, std::size_t{});
                    backend.synchronize();
                    backend.for_each_share(count, count, functor);
                    backend.reduce(count, functor, detail::Plus{}, 0, out);
                    backend.exclusive_scan(count, functor, out);
                    backend.sort(keys, keys);
                    { B::atomic_add(wide, std::int64_t{}) } -> std::same_as<std::int64_t>;
                    { B::atomic_add(narrow, std::uint32_t{}) } -> std::same_as<std::uint32_t>;
                    B::atomic_min(wide, std::int64_t{});
                    B::atomic_min(narrow, std::uint32_t{});
                    B::atomic_max(narrow, std::uint32_t{});
                  };

}  // namespace hedgerow::inline v1
