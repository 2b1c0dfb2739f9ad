// How much of the free memory a run's pages may have. They get what its rows' state and its histograms will leave.
#pragma once

#include <span>

#include <hedgerow/collective/detail/memory_share.hpp>
#include <hedgerow/train/detail/page_planner.hpp>
#include <hedgerow/train/detail/trainer_config.hpp>

namespace hedgerow::inline v1::detail {

/// What a run will do beside growing trees.
struct RunExtras {
  std::span<const Validation> validation = {};
  bool scores_training = false;
  int later_runs = 0;  // as large as this one, which will be alive beside it
  int runs = 1;        // in all
};

template <Backend BackendT>
class MemoryPlan {
 public:
  /// Collective. The targets are in memory already. Raises a DeviceError if the rows' state cannot fit.
  MemoryPlan(const TrainerConfig<BackendT>& config, const Targets& targets, Index outputs, const RunExtras& extras)
      : config_(config),
        parameters_(config.parameters),
        targets_(targets),
        outputs_(outputs),
        extras_(extras),
        free_(share_of_free_memory(config.team)) {
    config.team.agree([&] {
      if (!parameters_.page_folder.empty()) const PageFile trial(parameters_.page_folder);
    });
    if (targets.rows() * least_row_bytes() > free_.of_backend) {
      throw DeviceError(join("out of memory: the state of ", targets.rows(), " rows needs about ", state_bytes(),
                             " bytes, even if all their bins are paged, and ", free_.of_backend,
                             " are free. Free memory, or spread the rows over more ranks"));
    }
    free_.of_backend /= 1 + extras.later_runs;
    free_.of_host /= 1 + extras.later_runs;
    // Ranks must take a level's nodes in the same batches.
    const Index for_histograms = max((free_.of_backend - state_bytes()) / 2, Tuning::least_page_bytes);
    const Index agreed = config.team.all_reduce(for_histograms, Reduction::min);
    histogram_budget_ = parameters_.histogram_budget;
    if (histogram_budget_ == Parameters{}.histogram_budget) histogram_budget_ = min(histogram_budget_, agreed);
  }

  Index histogram_budget() const { return histogram_budget_; }

  /// `cells` are about those of one histogram.
  PagePlanner planner(Index cells) const {
    const Index beside = state_bytes() + scoring_bytes() + histogram_bytes(cells);
    auto room = max<Index>(free_.of_backend - free_.of_backend / 10 - beside, 0);
    if (config_.dropout) room /= 2;  // which keeps the rows' leaves in every tree
    const Paging paging{parameters_.page_budget ? *parameters_.page_budget / extras_.runs : room,
                        parameters_.pinned_budget ? *parameters_.pinned_budget / extras_.runs : free_.of_host / 4 * 3,
                        parameters_.page_folder};
    const PageCopies copies{column_row_bytes_for(outputs_),
                            BackendT::memory == Memory::device ? Tuning::most_cached_columns : 0,
                            parameters_.colsample_bytree < 1 ? parameters_.colsample_bytree : 0};
    return {paging, copies, free_.of_backend / 2};
  }

 private:
  bool has_vectors() const { return parameters_.multi_strategy == MultiStrategy::multi_output_tree && outputs_ > 1; }

  /// A margin and a gradient for each output, one gradient's integers, and a place in the list.
  Index least_row_bytes() const { return 12 * outputs_ + 12; }

  Index state_bytes() const {
    const bool finds_leaves = has_vectors() || parameters_.leaf_estimation_method == LeafEstimation::exact;
    Index each = least_row_bytes() + 5;  // and a place in a CPU's block, and the node's id in one byte and in two
    if (parameters_.max_depth == 0 || parameters_.max_depth > 15) each += 4;
    if (!targets_.weights.empty() || parameters_.subsample < 1) each += parameters_.subsample < 1 ? 9 : 5;
    if (parameters_.min_data_in_leaf > 1) each += 8;
    if (parameters_.num_parallel_tree > 1) each += 4 * outputs_;
    if (has_vectors()) each += 12 * outputs_;
    if (finds_leaves || targets_.groups() > 0 || config_.task->objective == "survival:cox") each += sorted_row_bytes;
    return targets_.rows() * each;
  }

  /// A set that comes in batches has not been counted yet.
  Index scoring_bytes() const {
    Index rows = extras_.scores_training ? targets_.rows() : 0;
    for (const Validation& set : extras_.validation)
      rows += set.data.batches ? targets_.rows() / 4 : set.data.features.rows() + set.data.bins.rows();
    return rows * (12 * outputs_ + sorted_row_bytes);
  }

  /// Those of the last level and of their parents, and a third as much for the search.
  Index histogram_bytes(Index cells) const {
    Index nodes = Index{1} << (parameters_.max_depth > 0 ? min(parameters_.max_depth - 1, 20) : 20);
    if (parameters_.max_leaves > 0) nodes = min<Index>(nodes, parameters_.max_leaves);
    const Index node_bytes = min(2 * cells * (has_vectors() ? outputs_ : 1) * Index{sizeof(Totals<2>)}, Index{1} << 40);
    return min(nodes * node_bytes, histogram_budget_);
  }

  static constexpr Index sorted_row_bytes = 32;  // what ranks, quantiles and areas under curves take

  const TrainerConfig<BackendT>& config_;
  const Parameters& parameters_;
  Targets targets_;
  Index outputs_;
  RunExtras extras_;
  FreeMemory free_;
  Index histogram_budget_ = 0;
};

}  // namespace hedgerow::inline v1::detail
