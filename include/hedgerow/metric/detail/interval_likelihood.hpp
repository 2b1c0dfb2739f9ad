// How unlikely a time is, or an interval of times, if its logarithm is a margin plus noise.
//
// A difference of two cumulative probabilities loses every digit in a tail, which is where a bad prediction lies. So an
// interval is measured from the nearer tail, through cumulative hazards, which neither cancel nor underflow.
#pragma once

#include <numbers>
#include <string_view>

#include <hedgerow/core/special_functions.hpp>
#include <hedgerow/data/targets.hpp>
#include <hedgerow/metric/noise.hpp>

namespace hedgerow::inline v1::detail {

/// In the order of the enumerators.
inline constexpr std::string_view noise_names[] = {"normal", "logistic", "extreme"};

/// A negative logarithm and its first two derivatives.
struct LossCurve {
  Real value, slope, curvature;
};

/// Of the density at z.
HEDGEROW_HOST_DEVICE inline LossCurve density_curve(Noise noise, Real z) {
  if (noise == Noise::normal) return {z * z / 2 + log_root_two_pi, z, 1};
  if (noise == Noise::logistic) return {2 * softplus(z) - z, tanh(z / 2), 2 * sigmoid(z) * sigmoid(-z)};
  const Real w = exp(z);
  return {w - z, w - 1, w};
}

/// Of the chance that the noise is above z, or with `lower` that it is below -z. The slope is the hazard.
HEDGEROW_HOST_DEVICE inline LossCurve tail_curve(Noise noise, Real z, bool lower) {
  if (noise == Noise::logistic) return {softplus(z), sigmoid(z), sigmoid(z) * sigmoid(-z)};
  if (noise == Noise::extreme) {
    const Real w = exp(lower ? -z : z);
    if (!lower) return {w, w, w};
    const Real hazard = w / expm1(w);
    return {-log(-expm1(-w)), hazard, hazard * (hazard + w - 1)};
  }
  // The lesser tail over the density.
  const Real ratio = scaled_erfc(abs(z) / std::numbers::sqrt2) / (std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  const Real rarity = density_curve(noise, z).value;
  if (z >= 0) return {rarity - log(ratio), 1 / ratio, (1 / ratio - z) / ratio};
  const Real density = exp(-rarity), hazard = density / (1 - density * ratio);
  return {-log1p(-density * ratio), hazard, hazard * (hazard - z)};
}

/// Of the chance that the noise is in the tail from z, but by less than `width`, which may be infinite.
HEDGEROW_HOST_DEVICE inline LossCurve interval_curve(Noise noise, Real z, Real width, bool lower) {
  const LossCurve inner = tail_curve(noise, z, lower);
  if (!is_finite(width)) return inner;
  const LossCurve outer = tail_curve(noise, z + width, lower);
  const Real rise = max(outer.value - inner.value, 1e-30);
  if (rise > 100) return inner;  // nothing lies beyond the interval
  const Real odds = 1 / expm1(rise), steeper = outer.slope - inner.slope;
  return {inner.value + log1p(odds), inner.slope - odds * steeper,
          inner.curvature - odds * (outer.curvature - inner.curvature) + odds * (1 + odds) * steeper * steeper};
}

/// The negative log-likelihood of a time from `earliest` to `latest`, and its derivatives by the margin.
HEDGEROW_HOST_DEVICE inline LossCurve time_curve(Noise noise, Real scale, Real margin, Real earliest, Real latest) {
  if (earliest == 0 && !is_finite(latest)) return {};
  constexpr double reach = 500;  // keeps exp(z) finite, and is far beyond the bounds on gradients and on the metric
  const Real begin = log(earliest), end = log(latest), from = (begin - margin) / scale, to = (end - margin) / scale;
  const bool exact = earliest == latest, lower = !exact && from + to < 0;
  const Real z = clamp(lower ? -to : from, -reach, reach);
  const LossCurve curve = exact ? density_curve(noise, z) : interval_curve(noise, z, (end - begin) / scale, lower);
  return {exact ? curve.value + log(scale) + begin : curve.value, (lower ? curve.slope : -curve.slope) / scale,
          curve.curvature / (scale * scale)};
}

HEDGEROW_HOST_DEVICE inline bool is_interval(float earliest, float latest) {
  return earliest >= 0 && latest >= earliest && latest > 0;
}

/// A rank with no rows has no upper labels either.
inline void require_upper_labels(std::string_view who, const Targets& targets) {
  require(length(targets.upper_labels) == targets.rows(), who,
          " needs the end of each row's interval: give upper_labels, or --label-upper to the command. Repeat the label "
          "for an exact time, and use infinity for an event that has not happened yet");
}

}  // namespace hedgerow::inline v1::detail
