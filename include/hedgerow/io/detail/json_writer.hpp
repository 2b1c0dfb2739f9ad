// Writing JSON that means the same to XGBoost as to a strict parser. nlohmann-json cannot print packed numbers.
#pragma once

#include <algorithm>
#include <charconv>
#include <string>

#include <hedgerow/core/real.hpp>
#include <hedgerow/io/detail/json.hpp>

namespace hedgerow::inline v1::detail {

inline constexpr std::size_t longest_number = 24;

/// XGBoost needs a point or an exponent in a float. Only statistics, such as gains, can be other than finite here.
template <class Number>
char* print_number(Number number, char* first) {
  if constexpr (std::integral<Number>) {
    return std::to_chars(first, first + longest_number, number).ptr;
  } else {
    const float finite = is_nan(number) ? 0 : std::clamp(static_cast<float>(number), -largest_float, largest_float);
    if (std::bit_cast<std::uint32_t>(finite) == 0) return std::copy_n("0.0", 3, first);  // as half of all gains are
    char* end = std::to_chars(first, first + longest_number, finite).ptr;
    const bool whole = std::none_of(first, end, [](char letter) { return letter == '.' || letter == 'e'; });
    return whole ? std::copy_n(".0", 2, end) : end;
  }
}

inline void write_json_numbers(const Json::binary_t& bytes, std::string& out) {
  with_number_of(marker_of(bytes), [&]<class Number>(Number) {
    const std::size_t start = out.size();
    out.resize(start + bytes.size() / sizeof(Number) * (longest_number + 1));
    char* next = out.data() + start;
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(Number)) {
      if (at > 0) *next++ = ',';
      next = print_number(load_big_endian<Number>(bytes.data() + at), next);
    }
    out.resize(next - out.data());
  });
}

/// Strict JSON must escape every control character, and XGBoost decodes only three of those escapes.
inline void write_json_text(const std::string& text, std::string& out) {
  check_utf8(text);
  const std::string quoted = Json(text).dump();
  for (const unsigned char letter : text) {
    require(letter >= ' ' || letter == '\n' || letter == '\r' || letter == '\t', "the text ", quoted,
            " has a control character that XGBoost cannot read from JSON: remove it, or save the model as .ubj");
  }
  out += quoted;
}

inline void write_json(const Json& value, std::string& out) {
  if (value.is_string()) return write_json_text(value.get_ref<const std::string&>(), out);
  if (value.is_number()) {
    char digits[longest_number];
    out.append(digits, value.is_number_float() ? print_number(value.get<float>(), digits)
                                               : print_number(value.get<std::int64_t>(), digits));
    return;
  }
  out += value.is_object() ? '{' : '[';
  if (value.is_binary()) {
    write_json_numbers(value.get_binary(), out);
  } else {
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (item != value.begin()) out += ',';
      if (value.is_object()) {
        write_json_text(item.key(), out);
        out += ':';
      }
      write_json(*item, out);
    }
  }
  out += value.is_object() ? '}' : ']';
}

}  // namespace hedgerow::inline v1::detail
