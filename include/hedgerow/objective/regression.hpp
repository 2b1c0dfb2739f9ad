// Objectives for real labels, and for counts and amounts.
#pragma once

#include <string_view>

#include <hedgerow/objective/detail/label_quantiles.hpp>
#include <hedgerow/objective/detail/pointwise.hpp>
#include <hedgerow/objective/detail/residual_scale.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Stops beyond the ratio of any two floats, so that its product with a label of zero is still zero.
HEDGEROW_HOST_DEVICE inline Real bounded_exp(Real x) { return exp(min(x, 200)); }

/// Labels that are all zero would give the log link a margin of minus infinity.
inline Real positive_mean(Real mean) { return max(mean, least_mean); }

}  // namespace detail

/// Fits the mean.
struct SquaredError {
  std::string_view name() const { return "reg:squarederror"; }
  Real base_score(Real mean_label) const { return mean_label; }
  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const { return {(margin - label).to_float(), 1}; }
};

/// The squared error of log(1 + value), which is the margin.
struct SquaredLog1pError {
  std::string_view name() const { return "reg:squaredlog1perror"; }
  std::string_view saved_as() const { return name(); }
  Rmsle metric() const { return {}; }
  std::string_view label_rule() const { return "reg:squaredlog1perror needs labels above -1. Shift them"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label > -1; }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    return {(margin - log1p(label)).to_float(), 1};
  }
};

/// The same loss, where the margin is the value itself.
struct SquaredLogError {
  std::string_view name() const { return "reg:squaredlogerror"; }
  Rmsle metric() const { return {}; }
  std::string_view label_rule() const { return "reg:squaredlogerror needs labels above -1. Shift them"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label > -1; }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    // Where trees have added up to nearly -1 or below, the logarithm goes on along its tangent.
    const Real base = max(1 + margin, min(1 + label, 1) / 4);
    const Real error = log(base) + (1 + margin - base) / base - log1p(label);
    // Gauss-Newton's Hessian, raised above the label so that no step down can reach -1.
    return detail::bounded_pair(error / base, (1 + max(error, 0)) / detail::square(base));
  }
};

/// Squared for errors below about `slope`, and linear beyond.
struct PseudoHuber {
  double slope = 1;  ///< XGBoost's huber_slope.

  std::string_view name() const { return "reg:pseudohubererror"; }
  PseudoHuberLoss metric() const { return {slope}; }
  NamedValues parameters() const { return detail::named_value("huber_slope", join(slope)); }
  void validate() const { metric().validate(); }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    return detail::SmoothAbsolute{slope, slope}.gradient(margin, label);
  }
};

/// For counts. The margin is the logarithm of the mean, as it is in Gamma and Tweedie. All three take a Hessian a third
/// of the way from the curvature at the margin to that at the label, as XGBoost does, which keeps every step within 3.
struct Poisson {
  /// Limits the leaves, unless it is 0 or the trainer's parameters have a max_delta_step of their own.
  double max_delta_step = 0;

  std::string_view name() const { return "count:poisson"; }
  std::string_view saved_as() const { return name(); }
  PoissonLoss metric() const { return {}; }
  NamedValues parameters() const { return detail::named_value("max_delta_step", join(max_delta_step)); }
  void validate() const { detail::check_not_negative("max_delta_step", max_delta_step); }
  std::string_view label_rule() const { return "count:poisson needs labels of 0 or more"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label >= 0; }
  Real base_score(Real mean_label) const { return detail::positive_mean(mean_label); }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real mean = detail::bounded_exp(margin);
    return detail::bounded_pair(mean - label, (2 * mean + label) / 3);
  }
};

/// For positive amounts whose spread grows with their mean.
struct Gamma {
  std::string_view name() const { return "reg:gamma"; }
  std::string_view saved_as() const { return name(); }
  GammaDeviance metric() const { return {}; }
  std::string_view label_rule() const { return "reg:gamma needs labels above 0. Use reg:tweedie if some are 0"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label > 0; }
  Real base_score(Real mean_label) const { return mean_label; }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real ratio = label * exp(-margin);
    return detail::bounded_pair(1 - ratio, (2 * ratio + 1) / 3);
  }
};

/// For amounts that are often zero: between Poisson, at a power of 1, and Gamma, at 2.
struct Tweedie {
  double variance_power = 1.5;  ///< From 1 up to 2.

  std::string_view name() const { return "reg:tweedie"; }
  std::string_view saved_as() const { return name(); }
  TweedieLoss metric() const { return {variance_power}; }
  NamedValues parameters() const { return detail::named_value("tweedie_variance_power", join(variance_power)); }
  void validate() const { metric().validate(); }
  std::string_view label_rule() const { return "reg:tweedie needs labels of 0 or more"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label >= 0; }
  Real base_score(Real mean_label) const { return detail::positive_mean(mean_label); }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real falling = variance_power - 1, rising = 2 - variance_power;
    const Real observed = label * detail::bounded_exp(-falling * margin),
               expected = detail::bounded_exp(rising * margin);
    return detail::bounded_pair(expected - observed, ((3 - variance_power) * expected + variance_power * observed) / 3);
  }
};

namespace detail {

template <class LossT>
struct Rescaled {
  LossT loss;
  Real factor;

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const GradientPair pair = loss.gradient(margin, label);
    return bounded_pair(factor * pair.gradient, factor * pair.hessian);
  }
};

struct LabelKey {
  Targets targets;
  HEDGEROW_HOST_DEVICE Index operator()(Index row) const {
    return key_of(targets.weight(row) > 0 ? targets.labels(row, 0) : 0);
  }
};

/// For a loss whose Hessian is a power of the mean. If no label is even 1, the largest is taken as the unit of
/// counting.
template <class LossT, Backend BackendT>
Rescaled<LossT> in_whole_units(const LossT& loss, Real power, const Team<BackendT>& team, const Targets& targets) {
  const Index mine = team.context().reduce(targets.rows(), LabelKey{targets}, Maximum{}, Index{key_of(0)});
  const Real largest = value_of(static_cast<Key>(team.all_reduce(mine, Reduction::max)));
  return {loss, largest > 0 && largest < 1 ? exp(-power * log(largest)) : 1};
}

template <>
struct RoundLoss<Poisson> {
  template <Backend BackendT>
  static Rescaled<Poisson> of(const Poisson& loss, const Team<BackendT>& team, const Targets& targets,
                              const MatrixView<const float>&) {
    return in_whole_units(loss, 1, team, targets);
  }
};

template <>
struct RoundLoss<Tweedie> {
  template <Backend BackendT>
  static Rescaled<Tweedie> of(const Tweedie& loss, const Team<BackendT>& team, const Targets& targets,
                              const MatrixView<const float>&) {
    return in_whole_units(loss, 2 - loss.variance_power, team, targets);
  }
};

/// Residuals that dwarf the slope make it the absolute error, and are treated as that treats them.
template <>
struct RoundLoss<PseudoHuber> {
  template <Backend BackendT>
  static SmoothAbsolute of(const PseudoHuber& loss, const Team<BackendT>& team, const Targets& targets,
                           const MatrixView<const float>& margins) {
    const ResidualScale scale = ResidualScale::of(team, targets, Residuals{targets.labels, margins});
    return {max(loss.slope, scale.size / 2), max(loss.slope, scale.median / 4)};
  }
};

/// The Hessian falls with the square of the prediction. It is rescaled so that all but the rows of the highest
/// predictions weigh at least 1.
template <>
struct RoundLoss<SquaredLogError> {
  template <Backend BackendT>
  static Rescaled<SquaredLogError> of(const SquaredLogError& loss, const Team<BackendT>& team, const Targets& targets,
                                      const MatrixView<const float>& margins) {
    const Magnitudes predictions(team, targets, total_weight(team, targets), LabelOf{margins});
    return {loss, square(1 + predictions.quantile(0.95))};
  }

  /// Trees add values, so a step that suits large labels can take a new row with a small one below -1. That happens
  /// once the labels span a ratio of about 30, and from 70 the model can be worse than a constant on held-out rows.
  template <Backend BackendT>
  static void check_spread(const Team<BackendT>& team, const Targets& targets) {
    const float low = label_quantile(team, targets, 0.05), high = label_quantile(team, targets, 0.95);
    team.on_all([&] {
      require(1 + Real(high) <= 64 * (1 + Real(low)), "the labels run from ", low, " to ", high,
              ", which is too wide a range for reg:squaredlogerror, whose trees add values. Use reg:squaredlog1perror, "
              "which has the same loss and adds logarithms");
    });
  }
};

}  // namespace detail
}  // namespace hedgerow::inline v1
