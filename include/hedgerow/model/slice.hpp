// A forest of some of another's rounds.
#pragma once

#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/model/detail/checkpoint.hpp>

namespace hedgerow::inline v1 {

/// As XGBoost's booster[begin:end]: it starts from the same base score, and forgets which round early stopping found
/// best. Move a forest in to cut it without a copy.
inline Forest slice(Forest forest, const RoundRange& rounds) {
  detail::check_forest(forest);
  if (!rounds.end && rounds.begin <= forest.best_rounds()) detail::keep_best_rounds(forest);
  const detail::TreeRange trees = detail::trees_in(rounds, forest.round_ends, forest.rounds());
  detail::forget_best_rounds(forest, trees.end);
  const auto keep = [](auto& items, Index begin, Index end) {
    items.erase(items.begin() + end, items.end());
    items.erase(items.begin(), items.begin() + begin);
  };
  keep(forest.trees, trees.begin, trees.end);
  keep(forest.round_ends, rounds.begin, rounds.end.value_or(forest.rounds()));
  for (Index& end : forest.round_ends) end -= trees.begin;
  // The last of these is XGBoost 1.7's.
  for (const char* name : {"best_iteration", "best_score", "best_ntree_limit"}) forest.attributes.erase(name);
  return forest;
}

}  // namespace hedgerow::inline v1
