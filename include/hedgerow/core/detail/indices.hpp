// Arithmetic on sizes and places, for both the host and a device.
#pragma once

#include <cstddef>

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1::detail {

__extension__ using Unsigned128 = unsigned __int128;

HEDGEROW_HOST_DEVICE constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
HEDGEROW_HOST_DEVICE constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

/// Takes its arguments by value: device code cannot refer to a host constant, which std::min would do.
template <class T>
HEDGEROW_HOST_DEVICE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
HEDGEROW_HOST_DEVICE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

/// The first of [begin, end) for which the predicate holds, or `end`. Once it holds it must go on holding.
template <class Predicate>
HEDGEROW_HOST_DEVICE Index first_where(Index begin, Index end, Predicate holds) {
  while (begin < end) {
    const Index middle = begin + (end - begin) / 2;
    if (holds(middle)) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

/// The place, which a build that checks the standard containers' bounds checks too.
HEDGEROW_HOST_DEVICE constexpr std::size_t in_bounds(std::size_t at, [[maybe_unused]] std::size_t size) {
#if defined(_GLIBCXX_ASSERTIONS) && !defined(__CUDA_ARCH__)
  if (at >= size) __builtin_trap();
#endif
  return at;
}

template <class Container>
HEDGEROW_HOST_DEVICE constexpr Index length(const Container& container) {
  return static_cast<Index>(container.size());
}

}  // namespace hedgerow::inline v1::detail
