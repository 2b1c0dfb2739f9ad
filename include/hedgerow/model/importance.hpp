// How much a forest's splits rely on each feature.
#pragma once

#include <map>
#include <span>

#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/model/detail/node_order.hpp>

namespace hedgerow::inline v1 {

/// Of the splits on one feature. XGBoost calls the count "weight", and the means "gain" and "cover".
struct Importance {
  Index count = 0;
  /// Sums over the feature's splits.
  double total_gain = 0;
  double total_cover = 0;

  /// 0 if there are none.
  double mean_gain() const { return count == 0 ? 0 : total_gain / static_cast<double>(count); }
  double mean_cover() const { return count == 0 ? 0 : total_cover / static_cast<double>(count); }
  bool operator==(const Importance&) const = default;
};

/// By feature, for those that some split of the `best_rounds` uses. As in XGBoost, the trees' weights play no part.
inline std::map<Index, Importance> feature_importance(const Forest& forest) {
  detail::check_forest(forest);
  std::map<Index, Importance> features;
  for (const Tree& tree : std::span<const Tree>(forest.trees).subspan(0, detail::best_trees(forest))) {
    for (const std::int32_t at : detail::reachable_nodes(tree)) {
      const TreeNode& node = tree.nodes[at];
      if (node.is_leaf()) continue;
      Importance& importance = features[node.feature];
      ++importance.count;
      importance.total_gain += node.gain;
      importance.total_cover += node.cover;
    }
  }
  return features;
}

}  // namespace hedgerow::inline v1
