// What target encoding knows of each category, as the bins of numeric columns. docs/categories.md gives the method.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include <hedgerow/train/detail/categories/coded_feature.hpp>
#include <hedgerow/train/detail/categories/constant_fit.hpp>
#include <hedgerow/train/detail/categories/mean_bins.hpp>

namespace hedgerow::inline v1::detail {

/// `sums` are of each code and fold, here and below.
inline HostArray<Totals<2>> over_folds(const HostArray<Totals<2>>& sums) {
  HostArray<Totals<2>> wholes(sums.size() / RowFolds::count);
  for (Index at = 0; at < length(sums); ++at) wholes[at / RowFolds::count] = wholes[at / RowFolds::count] + sums[at];
  return wholes;
}

/// The shrunk mean gradient of each code, without each fold and with all.
template <Backend BackendT>
CategoryStatistic out_of_fold_means(const HostArray<Totals<2>>& sums, const ConstantFit<BackendT>& fit) {
  constexpr int folds = RowFolds::count;
  const HostArray<Totals<2>> wholes = over_folds(sums);
  const PresentCategories present = fit.compare(wholes, {});
  const auto mean_of = [&](const Totals<2>& cell) { return present.shrinkage.effect(cell).to_float(); };

  HostArray<Keyed> means;
  for (const Totals<2>& cell : present.cells)
    means.push_back({key_of(mean_of(cell)), cell[GradientAndHessian::weight]});
  const MeanBins bin_of(std::move(means));
  CategoryStatistic statistic;
  for (Index code = 0; code < length(wholes); ++code) {
    for (int fold = 0; fold < folds; ++fold)
      statistic.bins.push_back(bin_of(mean_of(wholes[code] - sums[code * folds + fold])));
    statistic.bins.push_back(bin_of(mean_of(wholes[code])));
  }
  return statistic;
}

/// How many rows a category has, to within half an octave. It is empty if the counts differ only by chance, since
/// they would then mislead. The shared code counts as a single row.
inline std::optional<CategoryStatistic> row_counts(const CodedFeature& coded, const HostArray<std::int64_t>& rows) {
  Real present = 0, sum = 0, squares = 0;
  for (const std::int32_t category : coded.category_of) {
    const Real count = static_cast<double>(rows[category]);
    present += count > 0 ? 1 : 0;
    sum += count;
    squares += count * count;
  }
  // By chance their variance would equal their mean.
  if (squares * present - sum * sum <= 2 * sum * present) return std::nullopt;

  CategoryStatistic statistic;
  for (Index code = 0; code < coded.codes(); ++code) {
    const Index count = code == coded.shared_code() ? 1 : rows[coded.category_of[code]];
    const auto bounded = static_cast<std::uint64_t>(std::clamp<Index>(count, 1, INT32_MAX));
    const auto half_octaves = static_cast<std::uint8_t>(std::bit_width(bounded * bounded));
    for (int fold = 0; fold <= RowFolds::count; ++fold) statistic.bins.push_back(half_octaves);
  }
  return statistic;
}

}  // namespace hedgerow::inline v1::detail
