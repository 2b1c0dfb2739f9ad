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
  std::span<const std::int32_t> leaves = {};  ///< The place in the tree's `nodes` of each row's leaf.
  std::span<const GradientPair> gradients = {};
  std::span<const float> weights = {};  ///< Zero outside the tree's sample of rows. Empty for ones.
  /// As in TreeOptions.
  MatrixView<const float> labels = {};
  std::span<const float> margins = {};
  std::optional<double> quantile = {};

  HEDGEROW_HOST_DEVICE Index count() const { return detail::length(leaves); }
  HEDGEROW_HOST_DEVICE float weight(Index row) const { return weights.empty() ? 1 : weights[row]; }

  /// What the tree would have to add for the row to be fitted exactly.
  HEDGEROW_HOST_DEVICE Real residual(Index row) const { return Real(labels(row, 0)) - margins[row]; }
};

// clang-format off
/// `leaf_values` is collective. It gives every rank the same value for each of the tree's nodes, before the learning
/// rate, or no values to keep the criterion's. Only those of the leaves that have weight are read. The grower keeps
/// them within the bounds of any monotone constraints.
///
/// An estimator may add `bool changes_leaves() const`. While that is false it is not called, which saves finding the
/// rows' leaves.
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
