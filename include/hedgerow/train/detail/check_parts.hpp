// Checks each of a trainer's parts against its concept. They are constraints of templates, and not static_asserts,
// because every compiler then quotes the one requirement that failed.
#pragma once

#include <utility>

#include <hedgerow/train/detail/run/tree_source.hpp>

namespace hedgerow::inline v1::detail {

template <class BackendT, Binning<BackendT> BinningT>
struct CheckedBinning {};
template <Statistic StatisticT>
struct CheckedStatistic {};
template <int ChannelCount, Criterion<ChannelCount> CriterionT>
struct CheckedCriterion {};
template <int ChannelCount, BuildsHistograms<ChannelCount> Builder>
struct CheckedHistograms {};
template <int ChannelCount, EvaluatesSplits<ChannelCount> Evaluator>
struct CheckedSplits {};
template <PartitionsRows Partitioner>
struct CheckedPartition {};
template <OrdersGrowth Order>
struct CheckedOrder {};
template <class BackendT, EstimatesLeaves<BackendT> Estimator>
struct CheckedLeaves {};
template <class BackendT, class Pages, GrowsTrees<BackendT, Pages> GrowerT>
struct CheckedGrower {};

template <class Setup, class StagesT>
using GrowerOf = decltype(make_grower(std::declval<const Setup&>(), std::declval<const StagesT&>()));

template <class BackendT, class BinningT, class StatisticT, class CriterionT>
concept SoundPolicies =
    Binning<BinningT, BackendT> && Statistic<StatisticT> && Criterion<CriterionT, StatisticT::channels>;

// A wrong part has one error. What depends on it is neither checked nor compiled, since that would give many more.

template <class BackendT, class BinningT, class StatisticT, class CriterionT, class StagesT>
struct CheckedStages {
  static constexpr bool sound = false;
};

template <class BackendT, class BinningT, class StatisticT, class CriterionT, class StagesT>
  requires SoundPolicies<BackendT, BinningT, StatisticT, CriterionT>
struct CheckedStages<BackendT, BinningT, StatisticT, CriterionT, StagesT> {
  using Setup = StageSetup<BackendT, StatisticT, CriterionT>;
  using Histograms = CheckedHistograms<Setup::channels, MadeBy<decltype(StagesT::histograms), Setup>>;
  using Splits = CheckedSplits<Setup::channels, MadeBy<decltype(StagesT::splits), Setup>>;
  using Partition = CheckedPartition<MadeBy<decltype(StagesT::partition), Setup>>;
  using Order = CheckedOrder<MadeBy<decltype(StagesT::order), Setup>>;
  using Leaves = CheckedLeaves<BackendT, MadeBy<decltype(StagesT::leaves), Setup>>;

  static constexpr bool sound = StagesOfGrower<StagesT, BackendT, StatisticT, CriterionT>;
};

template <bool SoundStages, class BackendT, class BinningT, class Setup, class StagesT>
struct CheckedGrowth {
  static constexpr bool sound = false;
};

template <class BackendT, class BinningT, class Setup, class StagesT>
struct CheckedGrowth<true, BackendT, BinningT, Setup, StagesT> {
  using Pages = PagesOf<BinsOf<BinningT, BackendT>>;
  using Growth = CheckedGrower<BackendT, Pages, GrowerOf<Setup, StagesT>>;

  static constexpr bool sound = GrowsTrees<GrowerOf<Setup, StagesT>, BackendT, Pages>;
};

}  // namespace hedgerow::inline v1::detail
