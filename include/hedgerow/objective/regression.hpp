// Objectives for real labels, and for counts and amounts.
#pragma once

#include <string_view>

#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Stops beyond the ratio of any two floats, so that its product with a label of zero is still zero.
HEDGEROW_HOST_DEVICE inline Real bounded_exp(Real x) { return exp(min(x, 200)); }

/// Labels that are all zero would give the log link a margin of minus infinity.
inline Real positive_mean(Real mean) { return max(mean, 1e-16); }

}  // namespace detail

/// Fits the mean.
struct SquaredError {
  std::string_view name() const { return "reg:squarederror"; }
  Real base_score(Real mean_label) const { return mean_label; }
  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const { return {(margin - label).to_float(), 1}; }
};

/// The squared error of log(1 + value).
struct SquaredLogError {
  std::string_view name() const { return "reg:squaredlogerror"; }
  Rmsle metric() const { return {}; }
  std::string_view label_rule() const { return "reg:squaredlogerror needs labels above -1. Shift them"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label > -1; }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real p = detail::above_minus_one(margin), error = log1p(p) - log1p(label);
    // The loss is concave far above the label, where XGBoost puts this floor under the Hessian.
    return {(error / (1 + p)).to_float(), max((1 - error) / detail::square(1 + p), 1e-6).to_float()};
  }
};

/// Squared for errors below about `slope`, and linear beyond.
struct PseudoHuber {
  double slope = 1;  ///< XGBoost's huber_slope.

  std::string_view name() const { return "reg:pseudohubererror"; }
  PseudoHuberLoss metric() const { return {slope}; }
  NamedValues parameters() const { return detail::named_value("huber_slope", detail::join(slope)); }
  void validate() const { metric().validate(); }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real error = margin - label, stretch = 1 + detail::square(error / slope), root = sqrt(stretch);
    return detail::bounded_pair(error / root, 1 / (stretch * root));
  }
};

/// For counts. The margin is the logarithm of the mean, as it is in Gamma and Tweedie.
struct Poisson {
  /// The Hessian is taken this far above the margin, so that it bounds the curvature over a whole step. It also limits
  /// the leaves, unless the trainer's parameters have a max_delta_step of their own.
  double max_delta_step = 0.7;

  std::string_view name() const { return "count:poisson"; }
  PoissonLoss metric() const { return {}; }
  NamedValues parameters() const { return detail::named_value("max_delta_step", detail::join(max_delta_step)); }
  void validate() const { detail::check_not_negative("max_delta_step", max_delta_step); }
  std::string_view label_rule() const { return "count:poisson needs labels of 0 or more"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label >= 0; }
  Real base_score(Real mean_label) const { return detail::positive_mean(mean_label); }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    return detail::bounded_pair(exp(margin) - label, exp(margin + max_delta_step));
  }
};

/// For positive amounts whose spread grows with their mean.
struct Gamma {
  std::string_view name() const { return "reg:gamma"; }
  GammaDeviance metric() const { return {}; }
  std::string_view label_rule() const { return "reg:gamma needs labels above 0. Use reg:tweedie if some are 0"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label > 0; }
  Real base_score(Real mean_label) const { return mean_label; }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real ratio = label * exp(-margin);
    return detail::bounded_pair(1 - ratio, ratio);
  }
};

/// For amounts that are often zero: between Poisson, at a power of 1, and Gamma, at 2.
struct Tweedie {
  double variance_power = 1.5;  ///< From 1 up to 2.

  std::string_view name() const { return "reg:tweedie"; }
  TweedieLoss metric() const { return {variance_power}; }
  NamedValues parameters() const { return detail::named_value("tweedie_variance_power", detail::join(variance_power)); }
  void validate() const { metric().validate(); }
  std::string_view label_rule() const { return "reg:tweedie needs labels of 0 or more"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label >= 0; }
  Real base_score(Real mean_label) const { return detail::positive_mean(mean_label); }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real falling = variance_power - 1, rising = 2 - variance_power;
    const Real observed = label * detail::bounded_exp(-falling * margin),
               expected = detail::bounded_exp(rising * margin);
    return detail::bounded_pair(expected - observed, rising * expected + falling * observed);
  }
};

}  // namespace hedgerow::inline v1
