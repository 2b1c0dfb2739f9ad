// Making an Objective of a loss, and finding the members that either may leave out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <hedgerow/metric/mean_losses.hpp>
#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1::detail {

template <class L>
struct PointwiseGradient {
  static constexpr bool vectorises = true;

  L loss;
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
};

template <class L>
struct Accepts {
  L loss;
  HEDGEROW_HOST_DEVICE bool operator()(float label) const { return loss.accepts(label); }
};

// Optional members are sought on an object that is not const, so that one which lacks `const` is an error and is not
// passed over.

template <class L>
concept HasName = requires(L loss) { loss.name(); };
template <class L>
concept ChecksLabels = requires(L loss) { loss.accepts(0.0F); };
template <class L>
concept HasLabelRule = requires(L loss) { loss.label_rule(); };
template <class L>
concept FitsFromMean = requires(L loss) { loss.base_score(Real{}); };

template <class O>
concept HasOutputs = requires(O objective) { objective.outputs(Index{}); };
template <class O, class B>
concept HasGradients = requires(O objective, const Team<B>& team, Round round, MatrixView<GradientPair> out) {
  objective.gradients(team, round, out);
};
template <class O>
concept HasMetric = requires(O objective) { objective.metric(); };
template <class O>
concept HasParameters = requires(O objective) { objective.parameters(); };

template <class O>
auto metric_of([[maybe_unused]] const O& objective) {
  if constexpr (HasMetric<O>) {
    return objective.metric();
  } else {
    return Rmse{};
  }
}

template <class O>
NamedValues parameters_of([[maybe_unused]] const O& objective) {
  if constexpr (HasParameters<O>) {
    return objective.parameters();
  } else {
    return {};
  }
}

/// Makes an Objective of a PointwiseLoss.
template <PointwiseLoss L>
struct Pointwise {
  static_assert(ChecksLabels<L> == HasLabelRule<L>, "a loss needs both accepts(label) and label_rule(), or neither");

  L loss;

  std::string name() const {
    if constexpr (HasName<L>) {
      return std::string(loss.name());
    } else {
      return "reg:squarederror";
    }
  }

  int outputs(Index targets) const { return static_cast<int>(targets); }
  auto metric() const { return metric_of(loss); }
  NamedValues parameters() const { return parameters_of(loss); }
  void validate() const { detail::validate(loss); }

  template <Backend B>
  void check([[maybe_unused]] DeviceContext<B>& context, const Targets& targets) const {
    refuse_upper_labels(name(), targets);
    if constexpr (ChecksLabels<L> && HasLabelRule<L>)
      check_labels(context, targets, Accepts<L>{loss}, loss.label_rule());
  }

  template <Backend B>
  std::vector<float> base_score(const Team<B>& team, const Targets& targets) const {
    std::vector<float> scores;
    for (Index k = 0; k < targets.labels.columns; ++k) {
      const Targets target = only_target(targets, k);
      if constexpr (FitsFromMean<L>) {
        if (const std::optional<Real> score = loss.base_score(mean_label(team, target))) {
          scores.push_back(score->to_float());
          continue;
        }
      }
      scores.push_back(base_score_of(newton_step(*this, team, target, 0), task_of(name()).link));
    }
    return scores;
  }

  template <Backend B>
  void gradients(const Team<B>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    for (Index k = 0; k < out.columns; ++k) {
      team.context().for_each(out.rows, PointwiseGradient<L>{loss, column_of(round.targets.labels, k),
                                                             column_of(round.margins, k), column_of(out, k)});
    }
  }
};

}  // namespace hedgerow::inline v1::detail
