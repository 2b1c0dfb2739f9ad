// The rarer functions that losses need, built from Real's so that they too round alike everywhere.
#pragma once

#include <numbers>

#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1 {
namespace detail {

inline constexpr double log_root_two_pi = 0.9189385332046728;

}  // namespace detail

/// exp(x) - 1, accurate near zero. Within 8 ulp, as are tanh, softplus and scaled_erfc.
HEDGEROW_HOST_DEVICE inline Real expm1(Real x) {
  return abs(x) <= std::numbers::ln2 / 2 ? detail::expm1_near_zero(x) : exp(x) - 1;
}

HEDGEROW_HOST_DEVICE inline Real tanh(Real x) {
  const Real drop = expm1(-2 * abs(x));
  return (x < 0 ? drop : 0 - drop) / (2 + drop);
}

/// log(1 + exp(x)), in the form that cannot overflow.
HEDGEROW_HOST_DEVICE inline Real softplus(Real x) { return max(x, 0) + log1p(exp(-abs(x))); }

/// exp(x^2) erfc(x) for x >= 0, which stays in range far beyond where erfc underflows.
HEDGEROW_HOST_DEVICE inline Real scaled_erfc(Real x) {
  if (x < 0) return detail::not_a_number;
  if (x > 0x1p30) return std::numbers::inv_sqrtpi / x;
  // It is 2x / pi times the integral of exp(-t^2) / (t^2 + x^2) from 0. The midpoint rule with a step of 1/2 misses
  // only 2^-56 of that and the residue of the pole at t = ix. All terms are positive, so none cancels.
  constexpr double heights[] = {0.9394130628134758,     0.569782824730923,      0.2096113871510978,
                                0.04677062238395898,    0.006329715427485747,   0.0005195746821548384,
                                2.586810022265412e-05,  7.811489408304491e-07,  1.4307241918567688e-08,
                                1.5893910094516368e-10, 1.0709232382508077e-12, 4.37661850287085e-15,
                                1.0848552640429378e-17};  // exp(-t^2)
  Real sum = 0;
  for (int k = 12; k >= 0; --k) {
    const Real t = Real(2 * k + 1) / 4;
    sum += heights[k] / (t * t + x * x);
  }
  const Real residue = x < 2 * std::numbers::pi ? 2 * exp(x * x) * sigmoid(-4 * std::numbers::pi * x) : 0;
  return x * sum / std::numbers::pi + residue;
}

/// The logarithm of the gamma function, for finite x > 0. The error is below 2^-45 of the result or of 1, whichever is
/// larger.
HEDGEROW_HOST_DEVICE inline Real log_gamma(Real x) {
  if (x <= 0) return detail::not_a_number;
  // Stirling's series is exact to 2^-55 from 10 on, and gamma(x + 1) = x gamma(x) leads there.
  Real steps = 1;
  for (; x < 10; x += 1) steps *= x;
  const Real z = 1 / (x * x);
  const Real tail = detail::polynomial(z, z * z, 1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360,
                                       1. / 156, -3617. / 122400);
  return ((x - 0.5) * (log(x) - 1) - log(steps)) + ((detail::log_root_two_pi - 0.5) + tail / x);
}

}  // namespace hedgerow::inline v1
