// A forest for programs that know features by number and categories by code.
#pragma once

#include <hedgerow/model/detail/predict/conditions.hpp>
#include <hedgerow/model/slice.hpp>

namespace hedgerow::inline v1 {

/// The rounds that predictions use, without the names of features and categories. It predicts the same from codes. The
/// one after a feature's last still stands for a name that the model lacks, since it is put in the sets that need it.
inline Forest without_names(const Forest& forest) {
  Forest coded = slice(forest, {});
  for (Tree& tree : coded.trees) {
    for (TreeNode& split : tree.nodes) {
      if (split.is_leaf() || !split.is_categorical() || coded.categories.empty()) continue;
      const Index levels = detail::length(coded.categories[split.feature]);
      std::vector<std::int32_t> codes = tree.category_sets[split.categories];  // which other splits may share
      if (codes.back() >= levels || !detail::unseen_goes_right(tree, split, levels)) continue;
      codes.push_back(static_cast<std::int32_t>(levels));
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
