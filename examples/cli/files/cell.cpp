#include "files/cell.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "files/encoding.hpp"
#include "files/iso_date.hpp"
#include "files/short_number.hpp"

namespace cli {
namespace {

constexpr Cell absent_cell = {Spelling::absent, missing};
constexpr Cell word_cell = {Spelling::word, missing};
constexpr Cell infinite_cell = {Spelling::infinite, std::numeric_limits<float>::infinity()};
constexpr std::string_view absent_keywords[] = {"?", "na", "n/a", "#n/a", "<na>", "null"};
constexpr std::string_view typographic_minus = "\xE2\x88\x92";

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Digits with an optional point and exponent, and no sign.
Cell parse_decimal(std::string_view text) {
  const char* start = text.data();
  const char* end = start + text.size();
  float value = 0;
  const auto [stop, fault] = std::from_chars(start, end, value);
  if (stop != end) return word_cell;
  if (fault == std::errc::result_out_of_range) {
    // from_chars reports underflow and overflow alike, and a wider type tells them apart.
    long double wide = 0;
    if (std::from_chars(start, end, wide).ec != std::errc{} || wide > 1) return infinite_cell;
    value = static_cast<float>(wide);
  }
  return {std::ranges::find(text, '.') == text.end() ? Spelling::whole : Spelling::point, value};
}

Cell parse_decimal_comma(std::string_view text, std::size_t comma) {
  std::string with_point(text);
  with_point[comma] = '.';
  Cell cell = parse_decimal(with_point);
  if (cell.spelling == Spelling::point) cell.spelling = comma_spelling(text, comma);
  return cell;
}

Cell parse_magnitude(std::string_view text) {
  if (text.empty()) return word_cell;
  if (!is_digit(text.front()) && text.front() != '.' && text.front() != ',') {
    if (equal_ignoring_case(text, "inf") || equal_ignoring_case(text, "infinity")) return infinite_cell;
    return equal_ignoring_case(text, "nan") ? absent_cell : word_cell;
  }
  const Cell cell = parse_decimal(text);
  if (cell.spelling != Spelling::word) return cell;
  const std::size_t comma = text.find(',');
  return comma == std::string_view::npos ? word_cell : parse_decimal_comma(text, comma);
}

Cell parse_number(std::string_view text) {
  const bool negative = remove_prefix(text, "-") || remove_prefix(text, typographic_minus);
  if (!negative) remove_prefix(text, "+");
  Cell cell = parse_magnitude(text);
  if (negative && !std::isnan(cell.value)) cell.value = -cell.value;
  return cell;
}

Cell parse_keyword(std::string_view text) {
  for (const std::string_view keyword : absent_keywords) {
    if (equal_ignoring_case(text, keyword)) return absent_cell;
  }
  if (equal_ignoring_case(text, "true")) return {Spelling::boolean, 1};
  if (equal_ignoring_case(text, "false")) return {Spelling::boolean, 0};
  return word_cell;
}

}  // namespace

Cell parse_cell(std::string_view text) {
  if (text.empty()) return absent_cell;
  if (const auto [cell, length] = parse_short_number(text, true); length == text.size()) return cell;
  if (const Cell number = parse_number(text); number.spelling != Spelling::word) return number;
  if (const std::optional<double> days = parse_iso_date(text)) return {Spelling::date, static_cast<float>(*days)};
  return parse_keyword(text);
}

bool resembles_number(std::string_view word) {
  bool adorned = word.ends_with(')') && remove_prefix(word, "(");
  for (const std::string_view prefix : {"-", "$", "€", "£", "¥"}) adorned |= remove_prefix(word, prefix);
  word = trim(word);
  if (word.empty() || !is_digit(word.front())) return false;

  const std::string_view rest(std::ranges::find_if_not(word, is_digit), word.end());
  if (adorned || rest.empty()) return true;
  // A lone dash between two numbers makes a range. A last one is a minus sign, and two make a date.
  if (rest.front() == '-') return rest.size() == 1 || rest.find('-', 1) != std::string_view::npos;
  const bool symbol = static_cast<unsigned char>(rest.front()) >= 0x80;
  return symbol || rest.find_first_of(".,/:'%$ ") == 0;
}

}  // namespace cli
