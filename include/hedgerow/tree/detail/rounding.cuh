// Rounding on a lone GPU. One kernel takes all the trees, and goes over a tree's rows again until its scales are right.
#pragma once

#include <hedgerow/backend/detail/cuda/shared_reduction.cuh>
#include <hedgerow/tree/detail/growth/several_trees.hpp>
#include <hedgerow/tree/detail/rounding.hpp>

namespace hedgerow::inline v1::detail {

/// The first pass finds the coarse scale, the second the fine one, and the third uses that.
inline constexpr int most_rounding_passes = 3;

template <class Quantise, int ChannelCount = Quantise::channels, int Words = summary_words<ChannelCount>>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads, ChannelCount <= 2 ? 4 : 1)
    round_kernel(Index rows, PerTree<Quantise> of_trees, unsigned trees, LentReductions<Words> passes,
                 GradientSummary<ChannelCount>* summaries, Scales<ChannelCount>* scales) {
  if (!await_earlier_kernels()) return;
  passes.clear_next();
  const unsigned tree = blockIdx.x % trees;
  Quantise quantise = of_trees[tree];
#pragma unroll 1
  for (int pass = 0; pass < most_rounding_passes; ++pass) {
    const GradientSummary<ChannelCount> summary =
        passes.own[tree * most_rounding_passes + pass].template run<ChannelCount>(rows, gridDim.x / trees, quantise,
                                                                                  MergeSummaries{});
    if (blockIdx.x == tree && threadIdx.x == 0) summaries[tree] = summary, scales[tree] = quantise.scales.fine;
    const ScaleEstimate<ChannelCount> improved = summary.improve(quantise.scales);
    if (improved == quantise.scales) return;
    quantise.scales = improved;
  }
}

template <std::same_as<Cuda> BackendT, int ChannelCount>
class RoundingLoop<BackendT, ChannelCount> {
 public:
  static constexpr bool exists = true;

  explicit RoundingLoop(DeviceContext<Cuda>& context)
      : gpu_(&context.backend()), passes_(context, Tuning::most_trees_together * most_rounding_passes) {}

  /// Writes each tree's last summary, and the scales of its integers.
  template <class Quantise>
  void settle(Index rows, const PerTree<Quantise>& of_trees, Index trees, GradientSummary<ChannelCount>* summaries,
              Scales<ChannelCount>* scales) {
    const auto kernel = round_kernel<Quantise>;
    const auto blocks = max<Index>(blocks_to_reduce(*gpu_, kernel, trees * rows) / trees, 1);
    gpu_->launch(Cuda::Shape{.blocks = trees * blocks, .awaits = true}, kernel, rows, of_trees,
                 static_cast<unsigned>(trees), passes_.lend(), summaries, scales);
  }

 private:
  Cuda* gpu_;
  SharedReductions<summary_words<ChannelCount>> passes_;
};

}  // namespace hedgerow::inline v1::detail
