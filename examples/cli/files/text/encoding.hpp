// Turns bytes into UTF-8, and compares text without the locale.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace cli {

/// Any bytes are text: UTF-8 if they can be, else Windows-1252, else Latin-1. A NUL may end it.
std::string to_utf8(std::string_view bytes);

/// The bytes begin with a byte-order mark. Gives nothing if they are damaged.
std::optional<std::string> from_utf16(std::string_view bytes);

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_space(char letter) { return letter == ' ' || letter == '\t'; }

constexpr char to_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

inline std::string to_lower(std::string text) {
  for (char& letter : text) letter = to_lower(letter);
  return text;
}

constexpr bool equal_ignoring_case(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, [](char left, char right) { return to_lower(left) == right; });
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace cli
