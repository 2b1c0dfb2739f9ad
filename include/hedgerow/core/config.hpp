// The version, and what every file needs of its compiler.
#pragma once

#include <cstdint>
#include <string_view>

#include <hedgerow/dialect/dialect.hpp>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "hedgerow needs IEEE arithmetic to give one model everywhere: compile this file without -ffast-math or its parts"
#endif

namespace hedgerow::inline v1 {

/// Of the library. All ranks must have the same.
inline constexpr std::string_view version = "0.2.0";

/// Every size and offset.
using Index = std::int64_t;

}  // namespace hedgerow::inline v1
