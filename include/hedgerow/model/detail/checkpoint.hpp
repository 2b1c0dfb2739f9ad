// A forest that has gone on past its best round.
//
// Dropout changes the weights of earlier trees, so such a forest needs two weights for each tree up to that round. The
// tree has the one of the best round, which predictions use. An attribute has the latest, from which a run resumes.
#pragma once

#include <span>
#include <vector>

#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

inline constexpr const char* latest_weights_attribute = "latest_weights";

/// Each tree's weight after the last round.
inline std::vector<float> latest_weights(const Forest& forest) {
  std::vector<float> weights;
  ValueReader(forest.attributes).read(latest_weights_attribute, weights);
  bool sound = weights.size() <= forest.trees.size();
  for (const float weight : weights) sound = sound && is_finite(weight);
  require(sound, "the model's attribute ", latest_weights_attribute, " must have a finite number for each of at most ",
          forest.trees.size(), " trees");
  while (weights.size() < forest.trees.size()) weights.push_back(forest.trees[weights.size()].weight);
  return weights;
}

/// Gives the trees their weights. If the forest has gone on past its best round, the trees up to that round get their
/// `best` weights, and the attribute keeps their `latest`. Otherwise `best` is not read.
inline void store_weights(std::span<const float> latest, std::span<const float> best, Forest& forest) {
  const Index held = forest.best_rounds() < forest.rounds() ? best_trees(forest) : 0;
  bool differ = false;
  for (Index tree = 0; tree < length(forest.trees); ++tree) {
    forest.trees[tree].weight = tree < held ? best[tree] : latest[tree];
    differ = differ || forest.trees[tree].weight != latest[tree];
  }
  forest.attributes.erase(latest_weights_attribute);
  if (differ) forest.attributes[latest_weights_attribute] = list_text(std::vector(latest.data(), latest.data() + held));
}

/// Forgets the best round, and leaves the weights that suit the first so many trees.
inline void forget_best_rounds(Forest& forest, Index trees) {
  const bool passes_best = trees > best_trees(forest) || trees == length(forest.trees);
  forest.attributes.erase(best_rounds_attribute);
  if (passes_best) store_weights(latest_weights(forest), {}, forest);
  forest.attributes.erase(latest_weights_attribute);
}

/// Drops the rounds that predictions do not use.
inline void keep_best_rounds(Forest& forest) {
  const Index rounds = forest.best_rounds(), trees = best_trees(forest);
  forget_best_rounds(forest, trees);
  forest.round_ends.resize(rounds);
  forest.trees.resize(trees);
}

}  // namespace hedgerow::inline v1::detail
