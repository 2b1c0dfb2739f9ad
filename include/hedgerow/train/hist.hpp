// The binning policy that cuts once.
#pragma once

#include <optional>
#include <string_view>

#include <hedgerow/train/binning.hpp>

namespace hedgerow::inline v1 {
namespace detail {

template <Backend BackendT>
struct FixedBins {
  BinnedMatrix<BackendT> matrix;

  const BinnedMatrix<BackendT>& for_round(const MatrixView<const GradientPair>& gradients) {
    matrix.keep_columns_within(column_row_bytes_for(gradients.columns));
    return matrix;
  }

  const BinLayout<BackendT>& layout() const { return matrix.layout(); }
};

}  // namespace detail

/// Cuts once, by the rows' weights.
struct Hist {
  static constexpr std::string_view name = "hist";  ///< As `tree_method` spells it.

  std::optional<Cuts> cuts = {};  ///< To use instead of sketching. `max_bin` then has no effect.

  /// Bins the rows for all rounds.
  template <Backend BackendT>
  auto prepare(const TrainingRows<BackendT>& rows, const Parameters& parameters) const {
    return detail::FixedBins<BackendT>{cuts ? rows.bin(*cuts) : rows.bin(rows.sketch(parameters.max_bin))};
  }
};

}  // namespace hedgerow::inline v1
