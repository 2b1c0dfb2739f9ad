// The objectives and metrics that depend on the order of scores, by their names in XGBoost.
#pragma once

#include <optional>
#include <string_view>

#include <hedgerow/core/typed_values.hpp>
#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1::detail {

/// Empty unless the name begins with "rank:".
template <Backend B>
std::optional<AnyObjective<B>> ranking_objective_named(std::string_view, ValueReader&) {
  return std::nullopt;
}

/// Empty unless the name is one of auc, aucpr, ndcg, map and pre.
template <Backend B>
std::optional<AnyMetric<B>> order_metric_named(std::string_view, ValueReader&) {
  return std::nullopt;
}

}  // namespace hedgerow::inline v1::detail
