// Early stopping: the best round so far.
#pragma once

#include <optional>

#include <hedgerow/model/detail/checkpoint.hpp>

namespace hedgerow::inline v1::detail {

struct BestRound {
  Index round = 0;
  double score = 0;

  /// As XGBoost stores it.
  static std::optional<BestRound> stored_in(const Forest& forest) {
    if (!forest.attributes.contains("best_iteration") || !forest.attributes.contains("best_score")) return {};
    const auto number = parse_number<Index>(forest.attributes.at("best_iteration"));
    const auto value = parse_number<double>(forest.attributes.at("best_score"));
    if (!number || !value || *number < 0 || *number >= forest.rounds()) return {};
    return BestRound{*number, *value};
  }

  static void store(const std::optional<BestRound>& best, Forest& forest) {
    for (const char* name : {"best_iteration", "best_score", best_rounds_attribute}) forest.attributes.erase(name);
    if (!best) return;
    forest.attributes.insert({{"best_iteration", join(best->round)}, {"best_score", join(best->score)}});
    if (best->round + 1 < forest.rounds()) forest.attributes[best_rounds_attribute] = join(best->round + 1);
  }

  /// An improvement must exceed the tolerance, and any number is one on NaN.
  static BestRound after(const std::optional<BestRound>& best, BestRound latest, bool higher_is_better,
                         double tolerance) {
    if (!best || (is_nan(best->score) && !is_nan(latest.score))) return latest;
    const bool improves =
        higher_is_better ? latest.score > best->score + tolerance : latest.score < best->score - tolerance;
    return improves ? latest : *best;
  }

  bool outlasts(Index patience, Index rounds) const { return patience > 0 && rounds - 1 - round >= patience; }
};

inline void check_patience(Index rounds, double tolerance) {
  require(tolerance >= 0 && is_finite(tolerance), "early_stopping_tolerance=", tolerance,
          " is out of range: use 0 or more");
  require(rounds >= 0, "early_stopping_rounds=", rounds, " is out of range: use 1 or more, or 0 never to stop");
}

}  // namespace hedgerow::inline v1::detail
