// What must hold of the names of features and categories.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/data/cuts.hpp>
#include <hedgerow/data/detail/input/name_order.hpp>
#include <hedgerow/data/schema.hpp>

namespace hedgerow::inline v1::detail {

/// Of one feature. A float must hold each code, and the one after the last.
inline constexpr Index most_categories = (1 << 24) - 1;

inline void check_distinct(std::span<const std::string> names, std::string_view owner) {
  const NameOrder order(names);
  std::string repeated;
  for (Index rank = 0; rank < order.size(); ++rank) {
    if (order.repeats(rank) && !order.repeats(rank - 1))
      repeated += join(repeated.empty() ? "'" : ", as do two called '", names[order[rank]], "'");
  }
  require(repeated.empty(), owner, " have the same name, ", repeated, ": rename one");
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
    require(length(categories[feature]) <= most_categories, name, " has ", categories[feature].size(),
            " categories, and the most is ", most_categories, ": merge the rare ones, or leave it out");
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

inline bool spells_integer(std::string_view name, CategoryType type) {
  const auto number = parse_number<Index>(name);
  if (!number || join(*number) != name || (type == CategoryType::uint64 && *number < 0)) return false;
  return with_integer_of(type, [&]<class Integer>(Integer) { return static_cast<Integer>(*number) == *number; });
}

inline void check_category_types(std::span<const CategoryType> types, const Categories& categories,
                                 std::span<const std::string> feature_names) {
  require(types.empty() || types.size() == categories.size(), "there are ", categories.size(),
          " lists of categories but ", types.size(), " types for them");
  for (Index feature = 0; feature < length(types); ++feature) {
    const CategoryType type = types[feature];
    if (type == CategoryType::text) continue;
    const std::string owner = describe_feature(feature, feature_names);
    for (const std::string& name : categories[feature]) {
      require(spells_integer(name, type), owner, " has the category '", name,
              "', which is not an integer of its type: make the type text");
    }
  }
}

}  // namespace hedgerow::inline v1::detail
