// How many threads the GPU's walks are compiled for.
#pragma once

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1::detail {

/// A multiprocessor holds two such blocks, so that one can walk while the other waits for a copy. That leaves a thread
/// 40 registers, which is what four walks side by side need.
inline constexpr int most_walk_threads = 768;
#if __CUDA_ARCH__ == 750
inline constexpr int resident_walk_blocks = 1;  // its multiprocessors have only 1,024 threads
#else
inline constexpr int resident_walk_blocks = 2;
#endif

}  // namespace hedgerow::inline v1::detail
