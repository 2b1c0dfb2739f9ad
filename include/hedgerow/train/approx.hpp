// The binning policy that cuts again each round, by the Hessian.
#pragma once

#include <optional>
#include <string_view>

#include <hedgerow/train/detail/changing_bins.hpp>

namespace hedgerow::inline v1 {

/// The values never change, so they are binned once into min(16 max_bin, 65535) fine bins. A round is then one weighted
/// count of those, the sketch's rule over them, and a look-up for each code. Categories are not cut.
struct Approx {
  static constexpr std::string_view name = "approx";  ///< As `tree_method` spells it.

  std::optional<Cuts> cuts = {};  ///< The fine cuts, to use instead of sketching.

  /// Bins the rows finely.
  template <Backend BackendT>
  auto prepare(const TrainingRows<BackendT>& rows, const Parameters& parameters) const {
    const int fine_codes = 1 + detail::min(16 * parameters.max_bin, Cuts::most_bins);
    return detail::ChangingBins<BackendT>(rows, cuts ? *cuts : rows.sketch(fine_codes), parameters.max_bin);
  }
};

}  // namespace hedgerow::inline v1
