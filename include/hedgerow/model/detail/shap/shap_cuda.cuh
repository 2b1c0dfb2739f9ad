// SHAP's passes on a GPU, with each thread's stack of splits in shared memory.
#pragma once

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/model/detail/shap/shap.hpp>

namespace hedgerow::inline v1::detail {

template <int Threads>
struct SharedStack {
  ShapLevel* levels;
  __device__ ShapLevel* operator[](int depth) const {
    const int place = depth * Threads;
    return levels + place;
  }

  /// No other thread has this sum, but unlike a load and a store, an atomic is not waited for.
  __device__ static void add(Real& sum, Real amount) {
#if __CUDA_ARCH__ >= 600
    atomicAdd(reinterpret_cast<double*>(&sum), amount.to_double());
#else
    sum += amount;
#endif
  }
};

/// A block keeps to one part, so its threads take the same steps and share the terms that they fetch.
template <int Threads>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(Threads) shap_kernel(ShapWork work, Index blocks_per_part) {
  extern __shared__ ShapLevel shared_levels[];
  const Index row = blockIdx.x % blocks_per_part * Threads + threadIdx.x;
  const Index part = blockIdx.x / blocks_per_part;
  for (Index pass = work.first_pass(part), end = work.first_pass(part + 1); pass < end && row < work.rows; ++pass)
    work.add<1>(part, pass, row, SharedStack<Threads>{shared_levels + threadIdx.x});
}

template <std::same_as<Cuda> BackendT>
struct ShapLoop<BackendT> {
  static void run(DeviceContext<Cuda>& context, const ShapWork& work) {
    constexpr int threads = 64, least_blocks = 2;  // a multiprocessor needs a few warps to hide any latency
    Cuda& gpu = context.backend();
    const std::size_t bytes = sizeof(ShapLevel) * threads * work.levels;
    if (least_blocks * static_cast<Index>(bytes) > gpu.shared_bytes())
      return ReferenceShapLoop<Cuda>::run(context, work);
    const Index blocks = divide_up(work.rows, threads);
    gpu.launch(Cuda::Shape{blocks * work.parts, threads, bytes}, shap_kernel<threads>, work, blocks);
  }
};

}  // namespace hedgerow::inline v1::detail
