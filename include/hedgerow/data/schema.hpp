// What is known of the features besides their values.
#pragma once

#include <string>
#include <vector>

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1 {

/// For each feature the names of its categories, whose places are their codes; none for a numeric feature. The whole is
/// empty if all features are numeric.
using Categories = std::vector<std::vector<std::string>>;

/// What a feature's categories were named by in the data. An integer's name is its decimal text.
enum class CategoryType {
  text,  ///< Any UTF-8.
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
};

/// What all ranks know of the features.
struct Schema {
  Index features = 0;
  std::vector<std::string> feature_names = {};  ///< Empty if the features have none.
  Categories categories = {};

  /// For each feature its number of categories, or 0.
  std::vector<int> levels() const {
    std::vector<int> counts(features);
    for (std::size_t feature = 0; feature < categories.size(); ++feature)
      counts[feature] = static_cast<int>(categories[feature].size());
    return counts;
  }
};

}  // namespace hedgerow::inline v1
