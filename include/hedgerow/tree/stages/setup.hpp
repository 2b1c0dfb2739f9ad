// What a stage is made from, and what it is told of each tree.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/core/detail/members.hpp>
#include <hedgerow/tree/detail/check_parameters.hpp>
#include <hedgerow/tree/detail/stage_timer.hpp>
#include <hedgerow/tree/split_search.hpp>

namespace hedgerow::inline v1 {

/// The argument of a stage's `make`. It lasts as long as the call, so a worker copies it, or what it needs of it.
template <Backend BackendT, class StatisticT = GradientAndHessian, class CriterionT = NewtonGain>
struct StageSetup {
  static constexpr int channels = StatisticT::channels;

  Team<BackendT> team;  ///< The context and the other ranks.
  Parameters parameters = {};
  StatisticT statistic = {};
  CriterionT criterion = {};

  DeviceContext<BackendT>& context() const { return team.context(); }
  Regularisation regularisation() const { return detail::regularisation_of(parameters); }
};

/// What may differ from one tree to the next. The views are of backend memory, with an item for each of the rank's
/// rows.
struct TreeOptions {
  std::span<const float> weights = {};  ///< Empty for ones. None may be negative or NaN.
  std::span<const Index> row_ids = {};  ///< They key the sample; without them, rows count through the ranks.
  Index round = 0;                      ///< With `tree` and the seed, it decides all that is random.
  Index tree = 0;                       ///< Its place in the round.
  std::optional<double> eta = {};       ///< Instead of the parameter.

  /// This and the next two are passed on in TreeRows, for a leaf estimator that needs them. A trainer gives them.
  MatrixView<const float> labels = {};
  std::span<const float> margins = {};
  std::optional<double> quantile = {};

  /// With more than one, which needs `multi_strategy=multi_output_tree`, the tree has vector leaves. The gradients and
  /// the margins then have each output's in turn, and the labels may have a column for each.
  int outputs = 1;
  std::span<const double> quantiles = {};  ///< In host memory: one for each output, in place of `quantile`.

  /// @cond the library's own
  const detail::Reliability* reliabilities = nullptr;  ///< For each feature, in backend memory.
  const std::int32_t* sources = nullptr;               ///< As in SplitLimits.
  /// For each feature, whether its missing values must go the way of zero. No row of positive weight has one.
  const std::uint8_t* zero_features = nullptr;
  void* timer = nullptr;  ///< A StageTimer of the backend.

  template <Backend BackendT>
  detail::StageScope<BackendT> begin(detail::TimedStage stage) const {
    return {static_cast<detail::StageTimer<BackendT>*>(timer), stage};
  }
  /// @endcond
};

/// What a stage makes for a backend. One that has no `make` needs no set-up, and is used as it is.
template <class Stage, Backend BackendT, class StatisticT, class CriterionT>
auto make_stage(const Stage& stage, [[maybe_unused]] const StageSetup<BackendT, StatisticT, CriterionT>& setup) {
  if constexpr (detail::declares_make<Stage>) {
    return stage.make(setup);
  } else {
    return stage;
  }
}

template <class Stage, class Setup>
using MadeBy = decltype(make_stage(std::declval<const Stage&>(), std::declval<const Setup&>()));

}  // namespace hedgerow::inline v1
