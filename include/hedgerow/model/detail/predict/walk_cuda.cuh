// Chooses between the GPU's two walks.
#pragma once

#include <hedgerow/model/detail/predict/cuda/walk_by_row.cuh>
#include <hedgerow/model/detail/predict/cuda/walk_by_tree.cuh>

namespace hedgerow::inline v1::detail {

template <std::same_as<Cuda> BackendT>
class Walk<BackendT> {
 public:
  Walk(DeviceContext<Cuda>& context, const Packing& packing)
      : gpu_(&context.backend()), trees_(context, packing), by_row_(context, packing), by_tree_(context, packing) {}

  void run(const WalkWork& work) const {
    if (suits_walk_by_row(work)) return by_row_.run(*gpu_, trees_.view(), work);
    by_tree_.run(*gpu_, trees_.view(), work);
  }

 private:
  /// It needs enough rows to fill the GPU, and enough trees to repay the ranking of each row. Ranking a sparse row
  /// would search it for each feature.
  bool suits_walk_by_row(const WalkWork& work) const {
    if (!by_row_.fits() || work.features.batch.is_sparse) return false;
    return work.out.rows >= Tuning::least_ranked_rows * gpu_->properties().multiProcessorCount &&
           by_row_.slots() <= Tuning::free_slots + Tuning::slots_per_tree * length(trees_.view().trees);
  }

  Cuda* gpu_;
  PackedTrees<Cuda> trees_;
  RowWalk by_row_;
  TreeWalk by_tree_;
};

}  // namespace hedgerow::inline v1::detail
