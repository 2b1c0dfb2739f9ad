// What the leaves of a finished tree predict.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <hedgerow/model/forest.hpp>
#include <hedgerow/tree/stages/setup.hpp>

namespace hedgerow::inline v1 {

/// One rank's rows in a finished tree, for a functor to read. Its views are of backend memory.
struct TreeRows {
  std::span<const std::int32_t> leaves = {};     ///< The place in the tree's `nodes` of each row's leaf.
  std::span<const GradientPair> gradients = {};  ///< Before the rows' weights are applied.
  std::span<const float> weights = {};           ///< Zero outside the tree's sample of rows. Empty for ones.
  MatrixView<const float> labels = {};           ///< Those of the tree's output, in one column.
  std::span<const float> margins = {};           ///< Those of the tree's output, before the round.
  std::optional<double> quantile = {};           ///< The quantile that the loss fits, if it fits one.

  HEDGEROW_HOST_DEVICE Index count() const { return detail::length(leaves); }
  HEDGEROW_HOST_DEVICE float weight(Index row) const { return weights.empty() ? 1 : weights[row]; }

  /// The row's label less its margin.
  HEDGEROW_HOST_DEVICE Real residual(Index row) const { return Real(labels(row, 0)) - margins[row]; }
};

// clang-format off
/// Gives the leaves of a finished tree their values. The grower multiplies them by the learning rate, and keeps them
/// within the bounds of any monotone constraints.
///
///     // Collective. Gives every rank the same value for each of tree.nodes, or no values to keep the criterion's.
///     // Only the values of leaves that have weight are read.
///     std::vector<double> leaf_values(const Team<BackendT>& team, const Tree& tree, const TreeRows& rows);
///
/// One member is optional.
///
///     // While it is false, leaf_values is not called, which saves finding the rows' leaves.
///     bool changes_leaves() const;
template <class Estimator, class BackendT>
concept EstimatesLeaves =
  requires(Estimator e, Team<BackendT> team, Tree tree) { { e.leaf_values(team, tree, TreeRows{}) }
    -> std::same_as<std::vector<double>>; };
// clang-format on

/// Keeps the criterion's values, which for NewtonGain are one step of Newton's method.
struct CriterionLeaves {
  bool changes_leaves() const { return false; }

  template <Backend BackendT>
  std::vector<double> leaf_values(const Team<BackendT>&, const Tree&, const TreeRows&) const {
    return {};
  }
};

}  // namespace hedgerow::inline v1
