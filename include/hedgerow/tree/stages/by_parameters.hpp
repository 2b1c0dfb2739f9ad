// The default stages, which choose among the shipped ones by the parameters.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/tree/detail/vector/evaluator.hpp>
#include <hedgerow/tree/stages/quantile_leaves.hpp>
#include <hedgerow/tree/stages/random_thresholds.hpp>
#include <hedgerow/tree/stages/symmetric_splits.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Holds every shipped evaluator, and passes each call to the one that the parameters choose. The symmetric one refuses
/// some parameters, so it is made from the defaults unless it is chosen.
template <Backend BackendT, class StatisticT, class CriterionT>
class ChosenEvaluator {
  static constexpr int channels = StatisticT::channels;

 public:
  explicit ChosenEvaluator(const StageSetup<BackendT, StatisticT, CriterionT>& setup)
      : context_(&setup.context()),
        is_symmetric_(setup.parameters.grow_policy == GrowPolicy::symmetric),
        is_random_(setup.parameters.extra_trees),
        best_(*context_, setup.regularisation(), setup.criterion, setup.team.collective()),
        random_(setup),
        symmetric_(
            is_symmetric_
                ? setup
                : StageSetup<BackendT, StatisticT, CriterionT>{setup.team, {}, setup.statistic, setup.criterion}),
        vector_(setup) {}

  void evaluate(const LayoutView& layout, const Scales<channels>* scales, std::span<const Node<channels>> nodes,
                std::span<const Totals<channels>> histograms, std::span<Split<channels>> splits,
                std::span<std::uint32_t> sets, SplitLimits limits) {
    if (limits.planes.outputs > 1)
      return vector_.derive_and_evaluate({layout, scales, nodes, histograms, splits, sets, limits}, {});
    if (is_symmetric_) return symmetric_.evaluate(layout, scales, nodes, histograms, splits, sets, limits);
    if (is_random_) return random_.evaluate(layout, scales, nodes, histograms, splits, sets, limits);
    best_.evaluate(layout, scales, nodes, histograms, splits, sets, limits);
  }

  void derive_and_evaluate(const NodeBatch<channels>& batch, const Subtraction<channels>& pending) {
    if (batch.limits.planes.outputs > 1) return vector_.derive_and_evaluate(batch, pending);
    if (!is_symmetric_ && !is_random_) return best_.derive_and_evaluate(batch, pending);
    const Index nodes = length(batch.nodes);
    if (nodes == 0) return;
    subtract(*context_, pending, batch.histograms.data(), nodes / 2, length(batch.histograms) / nodes);
    evaluate_batch(*this, batch);
  }

  Index cells_to_fuse(const PageView& page, Index own_bytes) const {
    return is_symmetric_ || is_random_ ? 0 : best_.cells_to_fuse(page, own_bytes);
  }

  Index build_and_evaluate(const NodeBatch<channels>& batch, const FusedRows<channels>& rows) {
    return best_.build_and_evaluate(batch, rows);
  }

  bool takes_several_trees() const { return !is_symmetric_; }

  void evaluate_level(LevelBatches<channels> for_each_batch) {
    if (is_symmetric_) return symmetric_.evaluate_level(for_each_batch);
    for_each_batch([&](const NodeBatch<channels>& batch) { evaluate_batch(*this, batch); });
  }

 private:
  DeviceContext<BackendT>* context_;
  bool is_symmetric_, is_random_;
  SplitEvaluator<BackendT, StatisticT, CriterionT> best_;
  RandomThresholdEvaluator<BackendT, StatisticT, CriterionT> random_;
  SymmetricEvaluator<BackendT, StatisticT, CriterionT> symmetric_;
  VectorEvaluator<BackendT, StatisticT, CriterionT> vector_;
};

}  // namespace detail

/// SymmetricSplits for `grow_policy=symmetric`, RandomThresholds for `extra_trees`, and otherwise BestSplits. For
/// vector leaves it adds up the gains of all outputs.
struct SplitsByParameters {
  template <Backend BackendT, class StatisticT, class CriterionT>
  auto make(const StageSetup<BackendT, StatisticT, CriterionT>& setup) const {
    return detail::ChosenEvaluator<BackendT, StatisticT, CriterionT>(setup);
  }
};

/// QuantileLeaves for `leaf_estimation_method=exact`, and otherwise CriterionLeaves.
struct LeavesByParameters {
  bool exact = false;

  template <class Setup>
  LeavesByParameters make(const Setup& setup) const {
    return LeavesByParameters{setup.parameters.leaf_estimation_method == LeafEstimation::exact};
  }

  bool changes_leaves() const { return exact; }

  template <Backend BackendT>
  std::vector<double> leaf_values(const Team<BackendT>& team, const Tree& tree, const TreeRows& rows) const {
    return exact ? QuantileLeaves{}.leaf_values(team, tree, rows) : std::vector<double>();
  }
};

}  // namespace hedgerow::inline v1
