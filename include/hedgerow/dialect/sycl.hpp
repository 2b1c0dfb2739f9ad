// SYCL's dialect, in which functions need no mark. It is empty for any other compiler.
#pragma once

/// @cond the library's own
#ifdef __SYCL_DEVICE_ONLY__
#define HEDGEROW_DEVICE_PASS

namespace hedgerow::dialect {

inline double multiply(double a, double b) {
#pragma clang fp contract(off)
  return a * b;
}

inline double square_root(double x) { return __builtin_sqrt(x); }

inline void prefetch(const void* address) {
  __spirv_ocl_prefetch((const __attribute__((opencl_global)) unsigned char*)address, 1UL);
}

}  // namespace hedgerow::dialect
#endif
/// @endcond
