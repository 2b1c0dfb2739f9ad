// All that is known of a rank's rows besides their features, as objectives and metrics see it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <hedgerow/collective/team.hpp>

namespace hedgerow::inline v1 {

/// All that is known of one rank's rows besides their features, for a functor to read.
struct Targets {
  MatrixView<const float> labels = {};       ///< A column for each target, also on a rank that has no rows.
  std::span<const float> weights = {};       ///< Empty for ones.
  std::span<const float> upper_labels = {};  ///< Empty, or where the interval ends that begins at each label.
  std::span<const Index> group_starts = {};  ///< Empty, or each group's first row and then the number of rows.
  std::span<const Index> row_ids = {};       ///< Empty to count from `first_row`.
  Index first_row = 0;                       ///< The number of rows that lower ranks have.

  HEDGEROW_HOST_DEVICE Index rows() const { return labels.rows; }
  /// How many groups this rank has.
  HEDGEROW_HOST_DEVICE Index groups() const { return group_starts.empty() ? 0 : detail::length(group_starts) - 1; }
  /// It is 1 if the rows have no weights.
  HEDGEROW_HOST_DEVICE float weight(Index row) const { return weights.empty() ? 1 : weights[row]; }

  /// What keys the row's random numbers.
  HEDGEROW_HOST_DEVICE Index id(Index row) const { return row_ids.empty() ? first_row + row : row_ids[row]; }
};

namespace detail {

/// Collective.
template <Backend BackendT>
Index sum_of_lower_ranks(const Team<BackendT>& team, Index mine) {
  const std::vector<Index> all = team.all_gather({mine});
  Index sum = 0;
  for (int rank = 0; rank < team.collective().rank(); ++rank) sum += all[rank];
  return sum;
}

/// Rows of weight zero are skipped, since their terms may not be finite.
template <class Term>
struct Weighted {
  Targets targets;
  Term term;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const {
    const Real weight = targets.weight(row);
    return weight == 0 ? 0 : weight * term(row);
  }
};

struct One {
  HEDGEROW_HOST_DEVICE Real operator()(Index) const { return 1; }
};

/// Collective, as are the next two. Blocks.
template <Backend BackendT, class Term>
Real weighted_sum(const Team<BackendT>& team, const Targets& targets, const Term& term) {
  return team.sum(targets.rows(), Weighted<Term>{targets, term});
}

/// Of so many rows or groups, which need not be read if there are no weights.
template <Backend BackendT, class WeightOfItem>
Real sum_of_weights(const Team<BackendT>& team, const Targets& targets, Index count, const WeightOfItem& weight_of) {
  if (!targets.weights.empty()) return team.sum(count, weight_of);
  ExactSum total;  // other ranks may have weights, so it makes the call that they do
  total.add(static_cast<double>(count));
  team.all_reduce(total.cells(), Reduction::sum, Memory::host);
  return total.value();
}

template <Backend BackendT>
Real total_weight(const Team<BackendT>& team, const Targets& targets) {
  return sum_of_weights(team, targets, targets.rows(), Weighted<One>{targets, One{}});
}

template <class Rule>
struct BreaksRule {
  Targets targets;
  Rule accepts;
  HEDGEROW_HOST_DEVICE bool operator()(Index cell) const {
    const Index row = cell / targets.labels.columns;
    return targets.weight(row) > 0 && !accepts(targets.labels(row, cell % targets.labels.columns));
  }
};

/// Raises an InputError for this rank's first label that `accepts` refuses. Blocks.
template <Backend BackendT, class Rule>
void check_labels(DeviceContext<BackendT>& context, const Targets& targets, const Rule& accepts,
                  std::string_view remedy) {
  const MatrixView<const float>& labels = targets.labels;
  const auto cell = find_first(context, labels.rows * labels.columns, BreaksRule<Rule>{targets, accepts});
  if (!cell) return;
  const Index row = *cell / labels.columns, target = *cell % labels.columns;
  const float label = context.download(&labels(row, target));
  throw InputError(join("row ", row, " (counting from 0) has the label ", label,
                        labels.columns > 1 ? join(" for target ", target) : "", ": ", remedy));
}

struct IsFinite {
  HEDGEROW_HOST_DEVICE bool operator()(float label) const { return is_finite(label); }
};

}  // namespace detail
}  // namespace hedgerow::inline v1
