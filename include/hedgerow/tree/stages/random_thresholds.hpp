// Extremely randomised trees: a node tries one threshold of each numeric feature, drawn at random.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/tree/split_evaluator.hpp>
#include <hedgerow/tree/stages/setup.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Copies a batch's histograms, merging each numeric feature's bins into the two beside a random threshold. The usual
/// search then finds only that threshold. An item is one slot of one node.
template <class StatisticT, class CriterionT>
struct KeepOneThreshold {
  static constexpr int channels = StatisticT::channels;
  static constexpr std::uint64_t own_draws = UINT64_MAX;  // apart from those that a criterion makes

  SplitSearch<StatisticT, CriterionT> search;
  Totals<channels>* merged;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item) const {
    const Index node = item / search.slots(), slot = item % search.slots(), feature = search.feature_in(node, slot);
    if (feature < 0) return;
    const FeatureBins bins = search.layout.features[feature];
    const Totals<channels>* cells = search.cells_of(node, slot);
    Totals<channels>* out = merged + (cells - search.histograms);
    if (bins.categorical) {
      for (Index code = group.lane(); code < bins.codes; code += ThreadGroup::lanes()) out[code] = cells[code];
      return;
    }

    const Index last_left = draw(group, cells, bins.codes, search.info(node).random[own_draws][feature]);
    Totals<channels> sides[2];
    for (Index code = 1 + group.lane(); code < bins.codes; code += ThreadGroup::lanes()) {
      Totals<channels>& side = code <= last_left ? sides[0] : sides[1];
      side = side + cells[code];
    }
    const Totals<channels> left = sum_over(group, sides[0]), right = sum_over(group, sides[1]);
    for (Index code = group.lane(); code < bins.codes; code += ThreadGroup::lanes()) {
      const Totals<channels> beyond = code == last_left + 1 ? right : Totals<channels>{};
      out[code] = code == last_left ? left : beyond;
    }
  }

  /// Uniform among the thresholds that have some of the node's rows on each side.
  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE static Index draw(const ThreadGroup& group, const Totals<channels>* cells, Index codes,
                                         RandomKey random) {
    Index highest = 0, lowest_from_end = 0;
    for (Index code = 1 + group.lane(); code < codes; code += ThreadGroup::lanes()) {
      if (cells[code][StatisticT::weight] <= 0) continue;
      highest = code;
      lowest_from_end = max(lowest_from_end, codes - code);
    }
    highest = group.scan(highest, Maximum{}).total;
    const Index lowest = codes - group.scan(lowest_from_end, Maximum{}).total;
    return lowest + random.below(max<Index>(highest - lowest, 0));
  }
};

}  // namespace detail

/// Takes the best of one random threshold for each numeric feature. Categories are searched as usual.
template <Backend BackendT, Statistic StatisticT = GradientAndHessian,
          Criterion<StatisticT::channels> CriterionT = NewtonGain>
class RandomThresholdEvaluator {
  static constexpr int channels = StatisticT::channels;

 public:
  explicit RandomThresholdEvaluator(const StageSetup<BackendT, StatisticT, CriterionT>& setup)
      : context_(&setup.context()),
        regularisation_(setup.regularisation()),
        criterion_(setup.criterion),
        best_(*context_, regularisation_, criterion_, setup.team.collective()),
        merged_(*context_) {}

  /// As EvaluatesSplits describes. The draws depend on `limits.tree`, and on each node's depth and path.
  void evaluate(const LayoutView& layout, const Scales<channels>* scales, std::span<const Node<channels>> nodes,
                std::span<const Totals<channels>> histograms, std::span<Split<channels>> splits,
                std::span<std::uint32_t> sets = {}, SplitLimits limits = {});

 private:
  DeviceContext<BackendT>* context_;
  Regularisation regularisation_;
  CriterionT criterion_;
  SplitEvaluator<BackendT, StatisticT, CriterionT> best_;
  Buffer<Totals<channels>, BackendT> merged_;
};

/// The stage of that evaluator, which `extra_trees` chooses.
struct RandomThresholds {
  template <Backend BackendT, class StatisticT, class CriterionT>
  auto make(const StageSetup<BackendT, StatisticT, CriterionT>& setup) const {
    return RandomThresholdEvaluator<BackendT, StatisticT, CriterionT>(setup);
  }
};

// Defined apart, so that `extern template` keeps it from being compiled again.

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT>
void RandomThresholdEvaluator<BackendT, StatisticT, CriterionT>::evaluate(
    const LayoutView& layout, const Scales<channels>* scales, std::span<const Node<channels>> nodes,
    std::span<const Totals<channels>> histograms, std::span<Split<channels>> splits, std::span<std::uint32_t> sets,
    SplitLimits limits) {
  const SplitSearch<StatisticT, CriterionT> search(criterion_, regularisation_, layout, scales, nodes, histograms,
                                                   limits);
  detail::check_batch(*context_, search, splits, sets);
  merged_.reset(detail::length(histograms));
  detail::for_each_group(*context_, search.items(),
                         detail::KeepOneThreshold<StatisticT, CriterionT>{search, merged_.data()});
  best_.evaluate(layout, scales, nodes, merged_.span(), splits, sets, limits);
}

}  // namespace hedgerow::inline v1
