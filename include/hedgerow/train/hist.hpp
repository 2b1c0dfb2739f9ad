// Binning policies: which bins a round's trees are grown on.
#pragma once

#include <concepts>
#include <utility>

#include <hedgerow/data/ellpack_page.hpp>
#include <hedgerow/data/quantile_sketch.hpp>
#include <hedgerow/train/parameters.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1 {

/// `prepare` reads the checked features once and for all. What it returns gives the bins for each round, and may look
/// at that round's gradients. Both are collective.
template <class P, class B>
concept Binning = requires(const P policy, const Team<B>& team, const Dataset& data, Targets targets,
                           const Parameters& parameters, MatrixView<const GradientPair> gradients) {
  { policy.prepare(team, data, targets, parameters).for_round(gradients) } -> std::same_as<const BinnedMatrix<B>&>;
};

/// Cuts once, by the rows' weights.
struct Hist {
  template <Backend B>
  struct Bins {
    BinnedMatrix<B> matrix;
    const BinnedMatrix<B>& for_round(const MatrixView<const GradientPair>&) { return matrix; }
  };

  template <Backend B>
  Bins<B> prepare(const Team<B>& team, const Dataset& data, const Targets& targets,
                  const Parameters& parameters) const {
    const InputView weights = row_major(targets.weights.data(), detail::length(targets.weights), 1, B::memory);
    QuantileSketch sketch(team.context(), data.features.columns(),
                          SketchOptions{.max_bin = parameters.max_bin, .feature_names = data.feature_names},
                          team.collective());
    while (sketch.needs_pass()) sketch.push(data.features, weights);
    return {BinnedMatrix<B>::of(team.context(), sketch.cuts(), data.features)};
  }
};

}  // namespace hedgerow::inline v1
