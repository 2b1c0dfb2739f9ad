// Making an Objective of a loss.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <hedgerow/objective/detail/intercept.hpp>
#include <hedgerow/objective/detail/optional_members.hpp>
#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1::detail {

template <class LossT>
struct PointwiseGradient {
  static constexpr bool vectorises = true;

  LossT loss;
  MatrixView<const float> labels;
  MatrixView<const float> margins;
  MatrixView<GradientPair> gradients;

  HEDGEROW_HOST_DEVICE void fetch_ahead(Index row) const {
    fetch_soon(&margins(row, 0));
    fetch_soon(&labels(row, 0));
  }

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    gradients(row, 0) = loss.gradient(margins(row, 0), labels(row, 0));
  }

  HEDGEROW_DEVICE_ONLY void name_calls() const {
    static_cast<void>(loss.gradient(Real(), Real()));
    if constexpr (ChecksLabels<LossT>) static_cast<void>(loss.accepts(0.0F));
  }
};

/// Writes one output's derivatives.
template <Backend BackendT, class LossT>
void write_gradients(const Team<BackendT>& team, const LossT& loss, const MatrixView<const float>& labels,
                     const MatrixView<const float>& margins, const MatrixView<GradientPair>& out) {
  team.context().for_each(out.rows, PointwiseGradient<LossT>{loss, labels, margins, out});
}

/// The margin that is best for the first target of all rows. Collective. Blocks.
template <Backend BackendT, class LossT>
float best_margin(const Team<BackendT>& team, const LossT& loss, const Targets& targets, float start = 0) {
  Buffer<float, BackendT> margin(team.context(), 1);
  Buffer<GradientPair, BackendT> storage(team.context(), targets.rows());
  const MatrixView<const float> same_for_all{margin.data(), targets.rows(), 1, 0, 0, BackendT::memory};
  const MatrixView<GradientPair> pairs = row_major(storage.data(), targets.rows(), 1, BackendT::memory);
  const auto derive = [&](const std::vector<float>& tried) {
    team.context().fill(margin.span(), tried[0]);
    write_gradients(team, loss, targets.labels, same_for_all, pairs);
    return pairs;
  };
  return solve_intercepts(team, targets, std::vector<float>(1, start), derive)[0];
}

/// The loss that a round takes its derivatives from. Some of ours are rescaled, so that the labels' unit does not keep
/// their Hessians below lambda and min_child_weight. It is no method, since a loss that derives from one of those has
/// other derivatives.
template <class LossT>
struct RoundLoss {
  /// For one target and its margins. Collective.
  template <Backend BackendT>
  static LossT of(const LossT& loss, const Team<BackendT>&, const Targets&, const MatrixView<const float>&) {
    return loss;
  }
};

template <class LossT>
struct Accepts {
  LossT loss;
  HEDGEROW_HOST_DEVICE bool operator()(float label) const { return loss.accepts(label); }
};

template <class LossT, class BackendT>
concept ChecksSpread = requires(const Team<BackendT>& team) { RoundLoss<LossT>::check_spread(team, Targets{}); };

/// Makes an Objective of a PointwiseLoss.
template <PointwiseLoss LossT>
struct Pointwise {
  static_assert(HasName<LossT> || !declares_name<LossT>,
                "a member of this name must be: std::string_view name() const");
  static_assert(ChecksLabels<LossT> || !declares_accepts<LossT>,
                "a member of this name must be: bool accepts(float) const");
  static_assert(HasLabelRule<LossT> || !declares_label_rule<LossT>,
                "a member of this name must be: std::string_view label_rule() const");
  static_assert(FitsFromMean<LossT> || !declares_base_score<LossT>,
                "a member of this name must be: Real base_score(Real mean_label) const");
  static_assert(declares_accepts<LossT> == declares_label_rule<LossT>,
                "a loss needs both accepts(label) and label_rule(), or neither");

  LossT loss;

  std::string name() const {
    if constexpr (HasName<LossT>) {
      return std::string(loss.name());
    } else {
      return "reg:squarederror";
    }
  }

  std::string saved_as() const { return saved_name_of(loss, name()); }
  int outputs(Index targets) const { return static_cast<int>(targets); }
  auto metric() const { return metric_of(loss); }
  NamedValues parameters() const { return parameters_of(loss); }
  void validate() const { detail::validate(loss); }

  template <Backend BackendT>
  void check([[maybe_unused]] DeviceContext<BackendT>& context, const Targets& targets) const {
    refuse_upper_labels(name(), targets);
    if constexpr (ChecksLabels<LossT> && HasLabelRule<LossT>)
      check_labels(context, targets, Accepts<LossT>{loss}, loss.label_rule());
  }

  template <Backend BackendT>
  std::vector<float> base_score(const Team<BackendT>& team, const Targets& targets) const {
    std::vector<float> scores;
    for (Index k = 0; k < targets.labels.columns; ++k) {
      const Targets target = only_target(targets, k);
      if constexpr (ChecksSpread<LossT, BackendT>) RoundLoss<LossT>::check_spread(team, target);
      if constexpr (FitsFromMean<LossT>) {
        if (const std::optional<Real> score = loss.base_score(mean_label(team, target))) {
          scores.push_back(score->to_float());
          continue;
        }
      }
      scores.push_back(base_score_of(best_margin(team, loss, target), task_of(saved_as()).link));
    }
    return scores;
  }

  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    for (Index k = 0; k < out.columns; ++k) {
      const Targets target = only_target(round.targets, k);
      const MatrixView<const float> margins = column_of(round.margins, k);
      write_gradients(team, RoundLoss<LossT>::of(loss, team, target, margins), target.labels, margins,
                      column_of(out, k));
    }
  }
};

}  // namespace hedgerow::inline v1::detail
