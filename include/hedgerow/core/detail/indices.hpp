// Arithmetic on sizes and places, for both the host and a device.
#pragma once

#include <cstddef>
#include <type_traits>

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1::detail {

HEDGEROW_HOST_DEVICE constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
HEDGEROW_HOST_DEVICE constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

/// An integer or an enumerator.
template <class Number>
concept WholeNumber = std::is_integral_v<Number> || std::is_enum_v<Number>;

/// For integers; `Real` has its own. Unlike std::min they take their arguments by value, since device code cannot refer
/// to a constant of the host.
template <WholeNumber Integer>
HEDGEROW_HOST_DEVICE constexpr Integer min(Integer a, Integer b) {
  return b < a ? b : a;
}
template <WholeNumber Integer>
HEDGEROW_HOST_DEVICE constexpr Integer max(Integer a, Integer b) {
  return a < b ? b : a;
}

/// As std::partition_point, over the numbers [begin, end): the first one that is not `before`, or `end`.
template <class Predicate>
HEDGEROW_HOST_DEVICE Index partition_point(Index begin, Index end, Predicate before) {
  while (begin < end) {
    const Index middle = begin + (end - begin) / 2;
    if (before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

/// The place, which a build that checks the standard containers' bounds checks too.
HEDGEROW_HOST_DEVICE constexpr std::size_t in_bounds(std::size_t at, [[maybe_unused]] std::size_t size) {
#if defined(_GLIBCXX_ASSERTIONS) && !defined(HEDGEROW_DEVICE_PASS)
  if (at >= size) __builtin_trap();
#endif
  return at;
}

template <class Container>
HEDGEROW_HOST_DEVICE constexpr Index length(const Container& container) {
  return static_cast<Index>(container.size());
}

}  // namespace hedgerow::inline v1::detail
