// The steps of growing a tree, each of which a user may replace.
#pragma once

#include <concepts>

#include <hedgerow/tree/histogram_builder.hpp>
#include <hedgerow/tree/row_partitioner.hpp>
#include <hedgerow/tree/stages/by_parameters.hpp>
#include <hedgerow/tree/stages/growth_order.hpp>

namespace hedgerow::inline v1 {

template <Loops Which>
struct HistogramsWith {
  template <Backend BackendT, class StatisticT, class CriterionT>
  auto make(const StageSetup<BackendT, StatisticT, CriterionT>& setup) const {
    return HistogramBuilder<BackendT, StatisticT::channels, Which>(setup.context(), setup.team.collective());
  }
};

template <Loops Which>
struct SplitsWith {
  template <Backend BackendT, class StatisticT, class CriterionT>
  auto make(const StageSetup<BackendT, StatisticT, CriterionT>& setup) const {
    return SplitEvaluator<BackendT, StatisticT, CriterionT, Which>(setup.context(), setup.regularisation(),
                                                                   setup.criterion, setup.team.collective());
  }
};

template <Loops Which>
struct PartitionWith {
  template <Backend BackendT, class StatisticT, class CriterionT>
  auto make(const StageSetup<BackendT, StatisticT, CriterionT>& setup) const {
    return RowPartitioner<BackendT, Which>(setup.context());
  }
};

using TunedHistograms = HistogramsWith<Loops::tuned>;
using BestSplits = SplitsWith<Loops::tuned>;
using TunedPartition = PartitionWith<Loops::tuned>;

using ReferenceHistograms = HistogramsWith<Loops::reference>;
using ReferenceSplits = SplitsWith<Loops::reference>;
using ReferencePartition = PartitionWith<Loops::reference>;

/// Makes a Grower of the other stages. It is defined with that class.
struct LevelByLevel {
  template <Backend BackendT, class StatisticT, class CriterionT, class StagesT>
  auto make(const StageSetup<BackendT, StatisticT, CriterionT>& setup, const StagesT& stages) const;
};

/// The stages of a grower or a trainer. Name those that you replace, in this order: `Stages{.leaves = MyLeaves{}}`.
///
/// A stage's `make(setup)` is given a StageSetup on every rank. It returns the *worker*, which must satisfy the concept
/// named here. A stage that needs no set-up may leave out `make` and be the worker itself.
///
/// A lone rank grows several of a round's trees at once, as one level of nodes, if the workers of the first three
/// stages all have a `bool takes_several_trees() const` that returns true. It is not inherited. Then each Node says
/// which tree it is in, `scales` and `noise` have an item for each tree, NodeRows numbers the rows through the trees,
/// and the partitioner begins with `reset(rows, weights, trees)`.
template <class HistogramStage = TunedHistograms, class SplitStage = SplitsByParameters,
          class PartitionStage = TunedPartition, class OrderStage = OrderByParameters,
          class LeafStage = LeavesByParameters, class GrowerStage = LevelByLevel>
struct Stages {
  HistogramStage histograms = {};  ///< BuildsHistograms.
  SplitStage splits = {};          ///< EvaluatesSplits.
  PartitionStage partition = {};   ///< PartitionsRows. One is made for each page.
  OrderStage order = {};           ///< OrdersGrowth.
  LeafStage leaves = {};           ///< EstimatesLeaves.
  /// GrowsTrees. It replaces all the others, unless it takes them with `make(setup, stages)`.
  GrowerStage grower = {};

  /// The same stages under the shipped grower, for a grower of your own to build on.
  auto level_by_level() const {
    return Stages<HistogramStage, SplitStage, PartitionStage, OrderStage, LeafStage>{histograms, splits, partition,
                                                                                     order, leaves};
  }
};

// clang-format off
/// Holds for a Stages whose first five stages each make a worker that satisfies its concept.
template <class StagesT, class BackendT, class StatisticT, class CriterionT>
concept StagesOfGrower =
  BuildsHistograms<MadeBy<decltype(StagesT::histograms), StageSetup<BackendT, StatisticT, CriterionT>>, StatisticT::channels> &&
  EvaluatesSplits<MadeBy<decltype(StagesT::splits), StageSetup<BackendT, StatisticT, CriterionT>>, StatisticT::channels> &&
  PartitionsRows<MadeBy<decltype(StagesT::partition), StageSetup<BackendT, StatisticT, CriterionT>>> &&
  OrdersGrowth<MadeBy<decltype(StagesT::order), StageSetup<BackendT, StatisticT, CriterionT>>> &&
  EstimatesLeaves<MadeBy<decltype(StagesT::leaves), StageSetup<BackendT, StatisticT, CriterionT>>, BackendT>;
// clang-format on

namespace detail {

/// A parameter that chooses a stage would have no effect once that stage is replaced.
template <class StagesT, class StatisticT>
void check_choices(const Parameters& parameters) {
  const auto refuse = [](bool chosen, bool replaced, const char* parameter, const char* stage) {
    require(!chosen || !replaced, parameter, " chooses the stage '", stage,
            "', but the Stages give another: leave out one or the other");
  };
  constexpr bool own_splits = !std::same_as<decltype(StagesT::splits), SplitsByParameters>;
  refuse(parameters.grow_policy == GrowPolicy::symmetric, own_splits, "grow_policy=symmetric", "splits");
  refuse(parameters.extra_trees, own_splits, "extra_trees", "splits");
  refuse(parameters.grow_policy == GrowPolicy::lossguide, !std::same_as<decltype(StagesT::order), OrderByParameters>,
         "grow_policy=lossguide", "order");
  refuse(parameters.leaf_estimation_method == LeafEstimation::exact,
         !std::same_as<decltype(StagesT::leaves), LeavesByParameters>, "leaf_estimation_method=exact", "leaves");

  // These two need histograms of several planes.
  using Histograms = decltype(StagesT::histograms);
  constexpr bool own_histograms =
      !std::same_as<Histograms, TunedHistograms> && !std::same_as<Histograms, ReferenceHistograms>;
  const bool vector_leaves = parameters.multi_strategy == MultiStrategy::multi_output_tree;
  if (!vector_leaves && parameters.min_data_in_leaf <= 1) return;
  const char* const parameter = vector_leaves ? "multi_strategy=multi_output_tree" : "min_data_in_leaf";
  refuse(true, own_splits, parameter, "splits");
  refuse(true, own_histograms, parameter, "histograms");
  require(!vector_leaves || std::same_as<StatisticT, GradientAndHessian>, parameter,
          " is not supported with a statistic of your own");
}

}  // namespace detail
}  // namespace hedgerow::inline v1
