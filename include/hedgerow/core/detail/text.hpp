// Reading names and numbers that people typed.
#pragma once

#include <algorithm>
#include <charconv>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/core/config.hpp>
#include <hedgerow/core/errors.hpp>

namespace hedgerow::inline v1::detail {

/// The number, if the whole text is one. The locale has no say.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

inline std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return result;
}

/// The fewest insertions, deletions and replacements that turn one text into the other.
inline std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

inline std::string_view nearest_name(std::string_view typed, std::span<const std::string_view> names) {
  const std::string lower = lower_case(typed);
  return *std::ranges::min_element(names, {}, [&](std::string_view name) { return edit_distance(lower, name); });
}

inline std::string comma_separated(std::span<const std::string_view> names) {
  std::string list;
  for (const std::string_view name : names) list += join(list.empty() ? "" : ", ", name);
  return list;
}

/// "feature 3", or "feature 'speed'" where the features have names.
inline std::string describe_feature(Index feature, std::span<const std::string> names) {
  return feature < length(names) ? join("feature '", names[feature], "'") : join("feature ", feature);
}

inline std::string infinite_value(std::string_view feature, Index row) {
  return join(feature, " in row ", row,
              " (counting from 0) is infinite or beyond the range of float: use NaN for a missing value, or clip it");
}

}  // namespace hedgerow::inline v1::detail
