// The scale of a round's residuals, for the losses that are linear far from the label.
//
// Such a loss has no curvature there. A round smooths its corner over some width, and takes as the Hessian that of a
// parabola which lies above the smoothed loss. That Hessian falls as the labels' unit grows, so both derivatives are
// multiplied by a size. A row of a typical residual then weighs about 1 against lambda and min_child_weight.
#pragma once

#include <hedgerow/objective/detail/fitting.hpp>
#include <hedgerow/objective/detail/magnitudes.hpp>

namespace hedgerow::inline v1::detail {

/// Of one output.
struct Residuals {
  MatrixView<const float> labels;
  MatrixView<const float> margins;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return Real(margins(row, 0)) - labels(row, 0); }
};

struct RootResidual {
  Residuals residuals;
  Real most;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return sqrt(min(abs(residuals(row)), most)); }
};

struct ResidualScale {
  /// XGBoost's square of the mean root, but with rare outliers drawn in, and raised towards the residuals of the worst
  /// twentieth of the rows, the more so the further those are from the rest. Otherwise they could fill no leaf of their
  /// own. It is 0 only if all residuals are.
  Real size;
  /// The median, which outliers cannot move. Where most rows are fitted exactly, it is just enough to smooth over.
  Real median;

  /// Collective. Blocks.
  template <Backend BackendT>
  static ResidualScale of(const Team<BackendT>& team, const Targets& targets, const Residuals& residuals) {
    const Real weight = total_weight(team, targets);
    const Magnitudes magnitudes(team, targets, weight, residuals);
    const Real ordinary = 4 * magnitudes.quantile(0.995);
    const Real root = weighted_sum(team, targets, RootResidual{residuals, ordinary > 0 ? ordinary : infinity}) / weight;
    const Real median = magnitudes.quantile(0.5), worst = magnitudes.quantile(0.95),
               size = max(square(root), worst / 8);
    return {max(size, worst - 64 * median), max(median, size * 0x1p-16)};
  }
};

/// `size` times the hypotenuse of the residual and `width`.
struct SmoothAbsolute {
  Real size, width;

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real residual = margin - label, distance = sqrt(square(width) + square(residual));
    const Real curvature = distance > 0 ? size / distance : 1;
    return bounded_pair(residual * curvature, curvature);
  }
};

/// `size` times the pinball loss, with a logistic step of this width in its slope.
struct SmoothPinball {
  static constexpr double usual_width = 0.04;  // as a share of the size. This and the least Hessian are XGBoost's

  Real size, width, alpha;

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    if (!(width > 0)) return bounded_pair(0, 1 / (2 * usual_width));
    const Real x = (margin - label) / width, side = tanh(x), secant = x == 0 ? 1 : side / x;
    return bounded_pair(size * ((side + 1) / 2 - alpha), max(secant * size / width, 3e-4 / usual_width) / 2);
  }
};

}  // namespace hedgerow::inline v1::detail
