// The gradients of a model that has no trees yet, which say how each category's labels differ.
//
// For the usual losses they order the categories as their mean labels do. Unlike labels, they also suit any other loss,
// censored times and base margins.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/train/detail/run/scored_rows.hpp>
#include <hedgerow/train/detail/trainer_config.hpp>
#include <hedgerow/tree/detail/split/shrinkage.hpp>
#include <hedgerow/tree/quantiser.hpp>

namespace hedgerow::inline v1::detail {

/// The root of the draws that are made for categories, once in a run.
inline RandomKey key_of_categories(const Parameters& parameters) {
  constexpr std::uint64_t no_round = UINT64_MAX - 1;  // cross-validation has the last
  return RandomKey(parameters.seed)[no_round];
}

/// The categories of a feature that have rows.
struct PresentCategories {
  HostArray<Totals<2>> cells;
  Shrinkage<GradientAndHessian> shrinkage;
  bool differ;  // by more than the margin allows to chance
};

template <Backend BackendT>
class ConstantFit {
 public:
  /// Collective.
  ConstantFit(const TrainerConfig<BackendT>& config, ScoredRows<BackendT>& rows, const std::vector<float>& base_score)
      : context_(&config.team.context()),
        targets_(rows.targets()),
        gradients_(*context_, targets_.rows() * rows.outputs()),
        quantiser_(*context_, {}, config.team.collective()) {
    Buffer<float, BackendT> margins(*context_, gradients_.size());
    const auto view = column_major(margins.data(), targets_.rows(), rows.outputs(), BackendT::memory);
    rows.write_first_margins(*context_, Buffer(*context_, margins_of(base_score, *config.task)), view);
    config.objective.gradients(config.team, {targets_, view, key_of_categories(config.parameters)[1]},
                               column_major(gradients_.data(), targets_.rows(), rows.outputs(), BackendT::memory));
  }

  /// Collective, and blocks. The integers last until the next call.
  std::span<const Quantised<2>> quantise(Index output) {
    quantiser_.quantise(gradients_.span().subspan(output * targets_.rows(), targets_.rows()), targets_.weights);
    noise_ = context_->download(quantiser_.noise());
    scales_ = quantiser_.scales_on_host(0);
    return quantiser_.rows();
  }

  /// `sums` are of those integers, for each category.
  PresentCategories compare(std::span<const Totals<2>> sums, ChanceMargin margin) const {
    HostArray<Totals<2>> cells;
    Totals<2> total, spread;
    for (const Totals<2>& cell : sums) {
      if (cell[GradientAndHessian::weight] <= 0) continue;
      cells.push_back(cell);
      total = total + cell;
    }
    Shrinkage<GradientAndHessian> shrinkage(scales_, noise_, total, length(cells));
    for (const Totals<2>& cell : cells) spread = spread + shrinkage.spread_of(cell);
    const bool differ = length(cells) > 1 && noise_ > 0 && shrinkage.fit(spread, margin);
    return {std::move(cells), shrinkage, differ};
  }

 private:
  DeviceContext<BackendT>* context_;
  Targets targets_;
  Buffer<GradientPair, BackendT> gradients_;
  Quantiser<BackendT> quantiser_;
  Scales<2> scales_;
  Real noise_;
};

}  // namespace hedgerow::inline v1::detail
