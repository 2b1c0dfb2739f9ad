// What is known of the features besides their values.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/core/text.hpp>
#include <hedgerow/data/cuts.hpp>

namespace hedgerow::inline v1 {

/// For each feature the names of its categories, whose places are their codes; none for a numeric feature. The whole is
/// empty if all features are numeric.
using Categories = std::vector<std::vector<std::string>>;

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

namespace detail {

inline void check_distinct(std::span<const std::string> names, std::string_view owner) {
  std::set<std::string_view> seen;
  for (const std::string& name : names)
    require(seen.insert(name).second, owner, " have the same name, '", name, "': rename one");
}

inline void check_schema(Index features, std::span<const std::string> names, const Categories& categories) {
  require(features > 0, "there are no features");
  require(features <= Cuts::most_features, "there are ", features, " features: the most is ", Cuts::most_features);
  require(names.empty() || length(names) == features, "there are ", features, " features but ", names.size(),
          " feature names");
  require(categories.empty() || length(categories) == features, "there are ", features, " features but ",
          categories.size(), " lists of categories");
  check_distinct(names, "two features");
  for (Index feature = 0; feature < length(categories); ++feature) {
    if (categories[feature].empty()) continue;
    const std::string name = describe_feature(feature, names);
    require(length(categories[feature]) <= Cuts::most_bins, name, " has ", categories[feature].size(),
            " categories, and the most is ", Cuts::most_bins, ": merge the rare ones, or leave it out");
    check_distinct(categories[feature], join("two categories of ", name));
  }
}

}  // namespace detail
}  // namespace hedgerow::inline v1
