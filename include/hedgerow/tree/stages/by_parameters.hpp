// The default stages, which choose among the shipped ones by the parameters.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/tree/stages/quantile_leaves.hpp>
#include <hedgerow/tree/stages/random_thresholds.hpp>
#include <hedgerow/tree/stages/symmetric_splits.hpp>

namespace hedgerow::inline v1 {
namespace detail {

template <Backend B, class S, class C>
class ChosenEvaluator {
  static constexpr int n = S::channels;

 public:
  explicit ChosenEvaluator(const StageSetup<B, S, C>& setup)
      : context_(&setup.context()),
        is_symmetric_(setup.parameters.grow_policy == GrowPolicy::symmetric),
        is_random_(setup.parameters.extra_trees),
        best_(*context_, setup.regularisation(), setup.criterion, setup.team.collective()),
        random_(setup),
        symmetric_(is_symmetric_ ? setup : StageSetup<B, S, C>{setup.team, {}, setup.statistic, setup.criterion}) {}

  void evaluate(const LayoutView& layout, const Scales<n>* scales, std::span<const Node<n>> nodes,
                std::span<const Totals<n>> histograms, std::span<Split<n>> splits, std::span<std::uint32_t> sets,
                SplitLimits limits) {
    if (is_symmetric_) return symmetric_.evaluate(layout, scales, nodes, histograms, splits, sets, limits);
    if (is_random_) return random_.evaluate(layout, scales, nodes, histograms, splits, sets, limits);
    best_.evaluate(layout, scales, nodes, histograms, splits, sets, limits);
  }

  void derive_and_evaluate(const NodeBatch<n>& batch, const Subtraction<n>& pending) {
    if (!is_symmetric_ && !is_random_) return best_.derive_and_evaluate(batch, pending);
    const Index nodes = length(batch.nodes);
    subtract(*context_, pending, batch.histograms.data(), nodes / 2, length(batch.histograms) / nodes);
    evaluate_batch(*this, batch);
  }

  void evaluate_level(LevelBatches<n> for_each_batch) {
    if (is_symmetric_) return symmetric_.evaluate_level(for_each_batch);
    for_each_batch([&](const NodeBatch<n>& batch) { evaluate_batch(*this, batch); });
  }

 private:
  DeviceContext<B>* context_;
  bool is_symmetric_, is_random_;
  SplitEvaluator<B, S, C> best_;
  RandomThresholdEvaluator<B, S, C> random_;
  SymmetricEvaluator<B, S, C> symmetric_;
};

}  // namespace detail

/// SymmetricSplits for `grow_policy=symmetric`, RandomThresholds for `extra_trees`, and otherwise BestSplits.
struct SplitsByParameters {
  template <Backend B, class S, class C>
  auto make(const StageSetup<B, S, C>& setup) const {
    return detail::ChosenEvaluator<B, S, C>(setup);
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

  template <Backend B>
  std::vector<double> leaf_values(const Team<B>& team, const Tree& tree, const TreeRows& rows) const {
    return exact ? QuantileLeaves{}.leaf_values(team, tree, rows) : std::vector<double>();
  }
};

}  // namespace hedgerow::inline v1
