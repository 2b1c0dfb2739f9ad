// Leaves that hold an exact quantile of their rows' residuals.
#pragma once

#include <optional>
#include <vector>

#include <hedgerow/tree/detail/growth/leaf_quantiles.hpp>

namespace hedgerow::inline v1 {

/// Each leaf takes the weighted quantile of its rows' residuals, which is the best constant for the absolute and the
/// quantile errors. Where a range of values is equally good, it takes the one nearest to zero.
struct QuantileLeaves {
  std::optional<double> alpha = {};  ///< From 0 to 1. Without it, the quantile that the objective fits.

  template <Backend BackendT>
  std::vector<double> leaf_values(const Team<BackendT>& team, const Tree& tree, const TreeRows& rows) const {
    const double share = alpha.value_or(rows.quantile.value_or(-1));
    team.on_all([&] {
      require(alpha || rows.quantile,
              "leaf_estimation_method=exact is for reg:absoluteerror and reg:quantileerror: use newton");
      require(share >= 0 && share <= 1, "there is no quantile at ", share, ": give a share from 0 to 1");
    });
    team.agree([&] {
      require(rows.labels.rows == rows.count() && detail::length(rows.margins) == rows.count(),
              "quantiles of the residuals need each row's label and margin: give them in the TreeOptions");
    });
    return detail::leaf_quantiles(team, rows, detail::length(tree.nodes), share);
  }
};

}  // namespace hedgerow::inline v1
