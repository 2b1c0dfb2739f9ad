// A forest for programs that know features by number and categories by code.
#pragma once

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include <hedgerow/model/detail/node_order.hpp>
#include <hedgerow/model/detail/predict/conditions.hpp>
#include <hedgerow/model/slice.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// A split's set of codes, with the code after the feature's last if unseen names go right. `levels` is the number of
/// the feature's categories. The result is empty if the split can stay as it is.
inline std::vector<std::int32_t> codes_going_right(const Tree& tree, const TreeNode& split, Index levels) {
  std::vector<std::int32_t> codes;
  if (levels == 0) return codes;
  if (split.is_categorical()) {
    if (tree.category_sets[split.categories].back() >= levels || !unseen_goes_right(tree, split, levels)) return codes;
    codes = tree.category_sets[split.categories];
    codes.push_back(static_cast<std::int32_t>(levels));
  } else if (split.threshold <= 0) {  // it asks only whether a value is present, which XGBoost cannot dump in this form
    codes.resize(levels + 1);
    std::iota(codes.begin(), codes.end(), 0);
  }
  return codes;
}

}  // namespace detail

/// The rounds that predictions use, without the names of features and categories. It predicts the same from codes. The
/// one after a feature's last still stands for a name that the model lacks, since it is put in the sets that need it.
inline Forest without_names(const Forest& forest) {
  Forest coded = slice(forest, {});
  for (Tree& tree : coded.trees) {
    for (const std::int32_t at : detail::reachable_nodes(tree)) {
      TreeNode& split = tree.nodes[at];
      if (split.is_leaf() || coded.categories.empty()) continue;
      const Index levels = detail::length(coded.categories[split.feature]);
      std::vector<std::int32_t> codes = detail::codes_going_right(tree, split, levels);
      if (codes.empty()) continue;
      split.threshold = 0;
      split.categories = static_cast<std::int32_t>(tree.category_sets.size());
      tree.category_sets.push_back(std::move(codes));
    }
  }
  coded.feature_names.clear();
  coded.categories.clear();
  coded.category_types.clear();
  coded.feature_types.reset();
  return coded;
}

}  // namespace hedgerow::inline v1
