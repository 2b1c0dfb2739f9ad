// Writing JSON that means the same to XGBoost as to a strict parser. nlohmann-json cannot print packed numbers.
#pragma once

#include <algorithm>
#include <charconv>
#include <ostream>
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

class JsonWriter {
 public:
  JsonWriter(const LazyDocument& document, std::ostream& out) : document_(document), out_(out) {}

  void write() && { write(document_.outline); }

 private:
  void write(const Json& value) {
    if (value.is_string()) return write_text(value.get_ref<const std::string&>());
    if (value.is_number_float()) return write_number(value.get<float>());
    if (value.is_number()) return write_number(value.get<std::int64_t>());
    if (value.is_object()) return write_object(value);
    out_ << '[';
    if (value.is_binary()) write_numbers(value.get_binary());
    if (value.is_array()) write_items(std::ssize(value), [&](Index at) -> const Json& { return value[at]; });
    if (value.is_null()) write_items(document_.items, document_.item);
    out_ << ']';
  }

  void write_object(const Json& object) {
    out_ << '{';
    for (auto item = object.begin(); item != object.end(); ++item) {
      if (item != object.begin()) out_ << ',';
      write_text(item.key());
      out_ << ':';
      write(*item);
    }
    out_ << '}';
  }

  template <class Item>
  void write_items(Index count, const Item& item) {
    for (Index at = 0; at < count; ++at) {
      if (at > 0) out_ << ',';
      write(item(at));
    }
  }

  /// Strict JSON must escape every control character, and XGBoost decodes only three of those escapes.
  void write_text(const std::string& text) {
    check_utf8(text);
    const std::string quoted = Json(text).dump();
    for (const unsigned char letter : text) {
      require(letter >= ' ' || letter == '\n' || letter == '\r' || letter == '\t', "the text ", quoted,
              " has a control character that XGBoost cannot read from JSON: remove it, or save the model as .ubj");
    }
    out_ << quoted;
  }

  template <class Number>
  void write_number(Number number) {
    char digits[longest_number];
    out_.write(digits, print_number(number, digits) - digits);
  }

  void write_numbers(const Json::binary_t& bytes) {
    with_number_of(marker_of(bytes), [&]<class Number>(Number) {
      digits_.resize(max(digits_.size(), bytes.size() / sizeof(Number) * (longest_number + 1)));
      char* next = digits_.data();
      for (std::size_t at = 0; at < bytes.size(); at += sizeof(Number)) {
        if (at > 0) *next++ = ',';
        next = print_number(load_big_endian<Number>(bytes.data() + at), next);
      }
      out_.write(digits_.data(), next - digits_.data());
    });
  }

  const LazyDocument& document_;
  std::ostream& out_;
  std::string digits_;
};

}  // namespace hedgerow::inline v1::detail
