// How much of the differences between each feature's categories is real, by the labels alone.
#pragma once

#include <span>
#include <vector>

#include <hedgerow/train/detail/categories/constant_fit.hpp>
#include <hedgerow/train/detail/whole_histogram.hpp>

namespace hedgerow::inline v1::detail {

inline Reliability reliability_of(const PresentCategories& present) {
  if (!present.differ) return {};
  Real sum = 0;
  for (const Totals<2>& cell : present.cells) sum += present.shrinkage.trust(cell);
  const Real count = static_cast<double>(present.cells.size());
  return {sum / count, count};
}

/// Collective, and blocks. For each output, one for each column of the bins. A run that resumes finds the same.
template <Backend BackendT>
Buffer<Reliability, BackendT> find_reliabilities(const TrainerConfig<BackendT>& config, ScoredRows<BackendT>& rows,
                                                 const AnyPages<BackendT>& pages,
                                                 const std::vector<float>& base_score) {
  ConstantFit<BackendT> fit(config, rows, base_score);
  WholeHistogram<BackendT, 2> histogram(config.team);
  HostArray<Reliability> found;
  for (Index output = 0; output < rows.outputs(); ++output) {
    const HostArray<Totals<2>> cells = download(config.team.context(), histogram.build(pages, fit.quantise(output)));
    for (const FeatureBins& feature : pages.layout().features()) {
      const auto sums = std::span<const Totals<2>>(cells).subspan(feature.first_cell + 1,
                                                                  feature.categorical ? feature.codes - 1 : 0);
      found.push_back(reliability_of(fit.compare(sums, ChanceMargin::of_labels())));
    }
  }
  config.team.confirm();
  return Buffer(config.team.context(), found);
}

}  // namespace hedgerow::inline v1::detail
