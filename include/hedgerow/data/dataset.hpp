// A table to learn from, as the caller holds it and as objectives and metrics see it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/backend/transfer.hpp>
#include <hedgerow/data/detail/weights.hpp>
#include <hedgerow/data/features.hpp>
#include <hedgerow/data/schema.hpp>

namespace hedgerow::inline v1 {

/// Some consecutive rows. Each view may be in either memory.
struct Batch {
  Features features = {};
  InputView labels = {};   ///< One column.
  InputView weights = {};  ///< One column, or empty for ones. A row of weight zero affects nothing.
};

/// Calls its argument on each batch in turn; a batch need last only for that call. It is itself called several times,
/// and must give the same rows in the same order each time, though it may batch them differently.
using BatchSource = std::function<void(const std::function<void(const Batch&)>&)>;

/// One rank's rows: either the three views, as in a Batch, or `batches`.
struct Dataset {
  Features features = {};
  InputView labels = {};
  InputView weights = {};
  std::vector<std::string> feature_names = {};
  Categories categories = {};  ///< The values of a categorical feature are codes into its list.
  BatchSource batches = {};
};

/// One rank's labels and weights, in backend memory.
struct Targets {
  std::span<const float> labels = {};
  std::span<const float> weights = {};  ///< Empty for ones.

  HEDGEROW_HOST_DEVICE Index rows() const { return detail::length(labels); }
  HEDGEROW_HOST_DEVICE float weight(Index row) const { return weights.empty() ? 1 : weights[row]; }
};

namespace detail {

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

/// Collective, as is the next. Blocks.
template <Backend B, class Term>
Real weighted_sum(const Team<B>& team, const Targets& targets, const Term& term) {
  return team.sum(targets.rows(), Weighted<Term>{targets, term});
}

template <Backend B>
Real total_weight(const Team<B>& team, const Targets& targets) {
  return weighted_sum(team, targets, One{});
}

template <class Rule>
struct BreaksRule {
  Targets targets;
  Rule accepts;
  HEDGEROW_HOST_DEVICE bool operator()(Index row) const {
    return targets.weight(row) > 0 && !accepts(targets.labels[row]);
  }
};

/// Raises an InputError for this rank's first label that `accepts` refuses. Blocks.
template <Backend B, class Rule>
void check_labels(DeviceContext<B>& context, const Targets& targets, const Rule& accepts, std::string_view remedy) {
  const auto row = find_first(context, targets.rows(), BreaksRule<Rule>{targets, accepts});
  if (!row) return;
  const float label = context.download(targets.labels.subspan(*row, 1))[0];
  throw InputError(join("row ", *row, " (counting from 0) has the label ", label, ": ", remedy));
}

struct IsFinite {
  HEDGEROW_HOST_DEVICE bool operator()(float label) const { return is_finite(label); }
};

}  // namespace detail
}  // namespace hedgerow::inline v1
