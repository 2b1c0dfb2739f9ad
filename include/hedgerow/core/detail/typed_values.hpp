// The values of parameters, read from the text that people type and that model files hold.
#pragma once

#include <algorithm>
#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/core/named_values.hpp>

namespace hedgerow::inline v1::detail {

inline std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// The items of "a,b" or "a, b,". A comma within brackets divides nothing, so an item may itself be a list.
inline HostArray<std::string_view> list_items(std::string_view text) {
  HostArray<std::string_view> items;
  int depth = 0;
  std::size_t begin = 0;
  text = trimmed(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[' || text[at] == '(') ++depth;
    if (text[at] == ']' || text[at] == ')') --depth;
    if (text[at] != ',' || depth != 0) continue;
    items.push_back(trimmed(text.substr(begin, at - begin)));
    begin = at + 1;
  }
  if (begin < text.size()) items.push_back(trimmed(text.substr(begin)));
  return items;
}

inline std::optional<std::string_view> inside_brackets(std::string_view text) {
  const bool bracketed =
      (text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')'));
  return bracketed ? std::optional(text.substr(1, text.size() - 2)) : std::nullopt;
}

/// A parameter's text, which converts to the type of the field that it is read into.
struct TypedValue {
  std::string_view name, text;

  template <class Number>
    requires std::integral<Number> || std::floating_point<Number>
  void read(Number& field) const {
    const auto number = parse_number<Number>(text);
    require(number.has_value(), name, "='", text, "' is not ", std::integral<Number> ? "a whole number" : "a number",
            " in range");
    field = *number;
  }

  void read(bool& field) const {
    const std::string word = lower_case(text);
    field = word == "1" || word == "true";
    require(field || word == "0" || word == "false", name, "='", text, "' is neither true nor false");
  }

  /// `names` are those of the enumerators, in order.
  template <class Choice>
    requires std::is_enum_v<Choice>
  void read(Choice& field, std::span<const std::string_view> names) const {
    const auto found = std::find(names.begin(), names.end(), text);
    require(found != names.end(), name, "='", text, "' is not one of ", comma_separated(names));
    field = static_cast<Choice>(found - names.begin());
  }

  void read(std::string& field) const { field = text; }

  template <class ValueT>
  void read(std::optional<ValueT>& field) const {
    ValueT value{};
    read(value);
    field = value;
  }

  /// The brackets around a list of numbers may be left out. Those of a list of lists may not.
  template <class ValueT>
  void read(std::vector<ValueT>& field) const {
    constexpr bool nested = !std::integral<ValueT> && !std::floating_point<ValueT>;
    const auto inside = list_items(text).size() == 1 ? inside_brackets(trimmed(text)) : std::nullopt;
    std::vector<ValueT> items;
    for (const std::string_view item : list_items(inside.value_or(text))) {
      require(!nested || (inside && inside_brackets(item)), name, "='", text,
              "' is not a list of lists: write it as in [[0,1],[2,3]]");
      TypedValue{name, item}.read(items.emplace_back());
    }
    field = std::move(items);
  }
};

/// The text that TypedValue reads back exactly.
template <class ValueT>
std::string list_text(const std::vector<ValueT>& items) {
  std::string text = "[";
  for (const ValueT& item : items) {
    if (text.size() > 1) text += ',';
    if constexpr (std::integral<ValueT> || std::floating_point<ValueT>) {
      text += join(item);
    } else {
      text += list_text(item);
    }
  }
  text += ']';
  return text;
}

/// Remembers which values were asked for, so that none is ignored.
class ValueReader {
 public:
  explicit ValueReader(const NamedValues& values) : values_(&values) {}

  /// Leaves the field as it is if there is no such value.
  template <class ValueT>
  void read(std::string_view name, ValueT& field) {
    for (const auto& [given, text] : *values_) {
      if (given != name) continue;
      TypedValue{name, text}.read(field);
      read_.push_back(given);
    }
  }

  bool was_read(std::string_view name) const { return std::find(read_.begin(), read_.end(), name) != read_.end(); }

 private:
  const NamedValues* values_;
  HostArray<std::string_view> read_;
};

}  // namespace hedgerow::inline v1::detail
