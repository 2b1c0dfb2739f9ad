// CUDA's dialect. It is empty for any other compiler.
#pragma once

/// @cond the library's own
#ifdef __CUDACC__
#define HEDGEROW_HOST_DEVICE __host__ __device__
#define HEDGEROW_DEVICE_ONLY __device__
#endif

#ifdef __CUDA_ARCH__
#define HEDGEROW_DEVICE_PASS

namespace hedgerow::dialect {

__device__ inline double multiply(double a, double b) { return __dmul_rn(a, b); }
__device__ inline double square_root(double x) { return __dsqrt_rn(x); }
__device__ inline void prefetch(const void* address) { asm volatile("prefetch.L2 [%0];" ::"l"(address)); }

}  // namespace hedgerow::dialect
#endif
/// @endcond
