// Gradient-based sampling on a lone GPU: one kernel takes all of Newton's steps, so the host need not wait for each.
#pragma once

#include <cstdint>

#include <hedgerow/backend/detail/cuda/shared_reduction.cuh>
#include <hedgerow/tree/detail/sampling/influence.hpp>

namespace hedgerow::inline v1::detail {

template <class Sample>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads)
    sample_by_influence_kernel(Index rows, double share, Sample sample, LentReductions<3> passes) {
  if (!await_earlier_kernels()) return;
  passes.clear_next();
  SharedReduction<3>* pass = passes.own;
  ThresholdSearch search(share, pass->run<1>(rows, gridDim.x, InfluenceBits{sample.influence}, MaximumOfEach{}));
  while (!search.done())
    search.step((++pass)->run<0>(rows, gridDim.x, SumChances{sample.influence, search.threshold()}, Plus{}));
  sample.threshold = search.threshold();
  for (Index row = thread_in_grid(); row < rows; row += threads_in_grid()) sample(row);
}

template <std::same_as<Cuda> BackendT>
class InfluenceLoop<BackendT> : public ReferenceInfluenceLoop<Cuda> {
 public:
  using ReferenceInfluenceLoop::ReferenceInfluenceLoop;

  void run(Index rows, double share, const SampleByInfluence& sample) {
    if (!team().alone()) return ReferenceInfluenceLoop::run(rows, share, sample);
    Cuda& gpu = team().context().backend();
    const auto kernel = sample_by_influence_kernel<SampleByInfluence>;
    gpu.launch(Cuda::Shape{.blocks = blocks_to_reduce(gpu, kernel, rows), .awaits = true}, kernel, rows, share, sample,
               passes_.lend());
  }

 private:
  SharedReductions<3> passes_{team().context(), 1 + ThresholdSearch::most_steps};
};

}  // namespace hedgerow::inline v1::detail
