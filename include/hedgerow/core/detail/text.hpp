// Reading names that people typed, and wording that several messages share.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/core/detail/indices.hpp>
#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1::detail {

inline std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return result;
}

/// The fewest insertions, deletions and replacements that turn one text into the other.
inline Index edit_distance(std::string_view from, std::string_view to) {
  std::vector<Index> row(to.size() + 1);
  for (Index i = 0; i < length(row); ++i) row[i] = i;
  for (const char letter : from) {
    Index diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const Index replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = min(replaced, min(row[i], row[i - 1]) + 1);
    }
  }
  return row.back();
}

inline std::string_view nearest_name(std::string_view typed, std::span<const std::string_view> names) {
  const std::string lower = lower_case(typed);
  std::string_view nearest = names[0];
  for (const auto name : names) nearest = edit_distance(lower, name) < edit_distance(lower, nearest) ? name : nearest;
  return nearest;
}

inline void append(std::vector<std::string>& texts, const std::vector<std::string>& more) {
  for (const std::string& text : more) texts.push_back(text);
}

inline std::string comma_separated(std::span<const std::string_view> names) {
  std::string list;
  for (const std::string_view name : names) list += join(list.empty() ? "" : ", ", name);
  return list;
}

inline std::string infinite_value(std::string_view feature, Index row) {
  return join(feature, " in row ", row,
              " (counting from 0) is infinite or beyond the range of float: use NaN for a missing value, or clip it");
}

inline std::string not_a_category(std::string_view feature, Index row, float value, Index codes) {
  return join(feature, " in row ", row, " (counting from 0) is ", value,
              ", which is not one of its categories: use whole codes from 0 to ", codes - 1,
              ", or NaN for a missing one");
}

}  // namespace hedgerow::inline v1::detail
