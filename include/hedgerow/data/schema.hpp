// What is known of the features besides their values.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/data/cuts.hpp>

namespace hedgerow::inline v1 {

/// For each feature the names of its categories, whose places are their codes; none for a numeric feature. The whole is
/// empty if all features are numeric.
using Categories = std::vector<std::vector<std::string>>;

/// What a feature's categories were named by in the data. An integer's name is its decimal text.
enum class CategoryType {
  text,    ///< Any UTF-8.
  int8,    ///< Signed, of 8 bits.
  uint8,   ///< Unsigned, of 8 bits.
  int16,   ///< Signed, of 16 bits.
  uint16,  ///< Unsigned, of 16 bits.
  int32,   ///< Signed, of 32 bits.
  uint32,  ///< Unsigned, of 32 bits.
  int64,   ///< Signed, of 64 bits.
  uint64,  ///< Unsigned, of 64 bits.
};

/// What all ranks know of the features.
struct Schema {
  Index features = 0;                           ///< How many there are.
  std::vector<std::string> feature_names = {};  ///< Empty if the features have none.
  Categories categories = {};                   ///< Of those that are categorical.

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

/// Calls `visit` with a zero of a type other than text. A uint64 is signed, as no model file holds a larger one.
template <class Visit>
auto with_integer_of(CategoryType type, Visit visit) {
  if (type == CategoryType::int8) return visit(std::int8_t{});
  if (type == CategoryType::uint8) return visit(std::uint8_t{});
  if (type == CategoryType::int16) return visit(std::int16_t{});
  if (type == CategoryType::uint16) return visit(std::uint16_t{});
  if (type == CategoryType::int32) return visit(std::int32_t{});
  if (type == CategoryType::uint32) return visit(std::uint32_t{});
  return visit(std::int64_t{});
}

struct SpellsInteger {
  std::string_view name;

  template <class Integer>
  bool operator()(Integer) const {
    const auto number = parse_number<Integer>(name);
    return number && join(*number) == name;
  }
};

inline void check_category_types(std::span<const CategoryType> types, const Categories& categories,
                                 std::span<const std::string> feature_names) {
  require(types.empty() || types.size() == categories.size(), "there are ", categories.size(),
          " lists of categories but ", types.size(), " types for them");
  for (Index feature = 0; feature < length(types); ++feature) {
    const CategoryType type = types[feature];
    if (type == CategoryType::text) continue;
    const std::string owner = describe_feature(feature, feature_names);
    for (const std::string& name : categories[feature]) {
      require(with_integer_of(type, SpellsInteger{name}) && (type != CategoryType::uint64 || !name.starts_with('-')),
              owner, " has the category '", name, "', which is not an integer of its type: make the type text");
    }
  }
}

}  // namespace detail
}  // namespace hedgerow::inline v1
