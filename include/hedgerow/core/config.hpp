// The version, and the only macro that depends on the compiler.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "hedgerow needs IEEE arithmetic to give one model everywhere: compile this file without -ffast-math or its parts"
#endif

/// Marks a function that a backend may call: every method of a policy needs it to run on a GPU.
#ifdef __CUDACC__
#define HEDGEROW_HOST_DEVICE __host__ __device__
#else
#define HEDGEROW_HOST_DEVICE
#endif

namespace hedgerow::inline v1 {

/// Of the library. All ranks must have the same.
inline constexpr std::string_view version = "0.1.0";

/// Every size and offset.
using Index = std::int64_t;

namespace detail {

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

/// What a wrapper such as AnyObjective accepts. It then asserts its concept, so that a wrong policy gets one error that
/// names what it lacks, and not a list of constructors.
template <class T, class Wrapper>
concept OtherClassThan = std::is_class_v<T> && !std::is_base_of_v<Wrapper, T>;

template <class Container>
HEDGEROW_HOST_DEVICE constexpr Index length(const Container& container) {
  return static_cast<Index>(container.size());
}

}  // namespace detail
}  // namespace hedgerow::inline v1
