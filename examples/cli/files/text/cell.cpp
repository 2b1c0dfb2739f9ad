#include "files/text/cell.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <string>

#include <hedgerow/core/messages.hpp>

#include "files/text/encoding.hpp"
#include "files/text/short_number.hpp"

namespace cli {
namespace {

constexpr Cell absent_cell = {Spelling::absent};
constexpr Cell word_cell = {Spelling::word};
constexpr Cell infinite_cell = {Spelling::infinite, INFINITY, INFINITY};
constexpr std::pair<std::string_view, Cell> keywords[] = {{"?", absent_cell},
                                                          {"na", absent_cell},
                                                          {"n/a", absent_cell},
                                                          {"#n/a", absent_cell},
                                                          {"<na>", absent_cell},
                                                          {"null", absent_cell},
                                                          {"true", {Spelling::boolean, 1, 1}},
                                                          {"false", {Spelling::boolean, 0, 0}}};

/// Takes text of this shape, in which 9 stands for any digit, off the front. Gives its digits as one number.
template <std::size_t size>
std::optional<int> take(std::string_view& text, const char (&shape)[size]) {
  if (text.size() < size - 1) return std::nullopt;
  int number = 0;
  for (std::size_t at = 0; at < size - 1; ++at) {
    if (shape[at] == '9' ? !is_digit(text[at]) : text[at] != shape[at]) return std::nullopt;
    if (shape[at] == '9') number = 10 * number + (text[at] - '0');
  }
  text.remove_prefix(size - 1);
  return number;
}

/// Digits with an optional decimal mark and exponent, inf or nan, and no sign.
Cell parse_magnitude(std::string_view text) {
  const std::size_t mark = text.find_first_of(".,");
  if (text.empty() || text.front() == '-') return word_cell;
  std::string with_point;
  if (mark != text.npos && text[mark] == ',') {
    with_point = text;
    with_point[mark] = '.';
  }
  const std::string_view digits = with_point.empty() ? text : with_point;
  const char* start = std::to_address(digits.begin());
  const char* end = start + digits.size();

  const std::size_t after = text.find_first_of("eE") == text.npos ? text.size() - mark - 1 : 0;
  Cell cell = {mark == text.npos ? Spelling::whole : spelling_of_fraction(text[0], mark, text[mark], after)};
  const auto [stop, fault] = std::from_chars(start, end, cell.exact);
  if (stop != end) return word_cell;
  // from_chars reports underflow and overflow alike.
  if (fault != std::errc{}) cell.exact = text.find('-') == text.npos ? INFINITY : 0;
  if (std::from_chars(start, end, cell.value).ec != std::errc{}) cell.value = cell.exact > 1 ? INFINITY : 0;
  return std::isnan(cell.value) ? absent_cell : std::isinf(cell.value) ? infinite_cell : cell;
}

Cell parse_number(std::string_view text) {
  const bool negative = take(text, "-") || take(text, "−");
  if (!negative) take(text, "+");
  const Cell cell = parse_magnitude(text);
  return negative && !std::isnan(cell.value) ? Cell{cell.spelling, -cell.value, -cell.exact} : cell;
}

/// From 1230 for 12:30. NaN if no clock shows it.
double seconds_of(std::optional<int> clock) {
  const int hours = clock.value_or(2400) / 100, minutes = clock.value_or(0) % 100;
  return hours < 24 && minutes < 60 ? 3600.0 * hours + 60 * minutes : NAN;
}

/// 2024-01-31, 2024-01-31 12:30 or 2024-01-31T12:30:05.25+01:00, as days since 1970. A time with no zone is UTC.
/// GLib's parser takes 5 times as long, and that of the `date` library over 20 times.
[[gnu::flatten]] Cell parse_date(std::string_view text) {
  const std::optional<int> digits = take(text, "9999-99-99");
  if (!digits) return word_cell;
  const auto date = std::chrono::year(*digits / 10'000) / (*digits / 100 % 100) / (*digits % 100);
  double seconds = 0;
  if (take(text, "T") || take(text, " ")) {
    seconds = seconds_of(take(text, "99:99"));
    if (const std::optional<int> second = take(text, ":99")) seconds += *second <= 60 ? *second : double{NAN};
    double unit = 0.1;
    for (auto digit = take(text, ".9"); digit; digit = take(text, "9"), unit /= 10) seconds += unit * *digit;
    const int ahead = take(text, "+") ? 1 : take(text, "-") ? -1 : 0;
    if (ahead == 0) take(text, "Z");
    if (ahead != 0) {
      const int hours = take(text, "99").value_or(24);
      seconds -=
          ahead * seconds_of(100 * hours + (text.size() == 2 ? take(text, "99") : take(text, ":99")).value_or(0));
    }
  }
  if (!text.empty() || !date.ok() || std::isnan(seconds)) return word_cell;
  const double days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) + seconds / 86'400;
  return {Spelling::date, static_cast<float>(days), days};
}

/// In UTF-8, currency signs and other symbols begin with the bytes C2 and E2.
bool begins_letter(unsigned char byte) {
  return (to_lower(static_cast<char>(byte)) >= 'a' && to_lower(static_cast<char>(byte)) <= 'z') ||
         (byte > 0xC2 && byte != 0xE2);
}

}  // namespace

Cell parse_cell(std::string_view text) {
  if (text.empty()) return absent_cell;
  if (const auto [cell, length] = parse_short_number(text, true); length == text.size()) return cell;
  if (const Cell date = parse_date(text); date.spelling != Spelling::word) return date;
  for (const auto& [keyword, cell] : keywords) {
    if (equal_ignoring_case(text, keyword)) return cell;
  }
  return parse_number(text);
}

std::optional<std::int64_t> parse_whole(std::string_view text) {
  if (text.ends_with(".0")) text.remove_suffix(2);  // as pandas writes whole numbers once one is missing
  if (text.starts_with('-')) return hedgerow::parse_number<std::int64_t>(text);
  take(text, "+");
  return hedgerow::parse_number<std::uint64_t>(text);
}

// FNV-1a. Unlike a code, a hash needs no table, so there may be any number of groups and threads need not confer.
std::int64_t group_id_of(std::string_view name) {
  std::uint64_t hash = 0xCBF2'9CE4'8422'2325;
  for (const unsigned char byte : name) hash = (hash ^ byte) * 0x100'0000'01B3;
  return static_cast<std::int64_t>(hash);
}

Likeness likeness_to_number(std::string_view word) {
  // Digits that follow a letter, as in A12, id_12 and SKU-12, are part of a name.
  std::size_t start = 0;
  bool lettered = false;
  for (bool in_name = false; start < word.size() && (in_name || !is_digit(word[start])); ++start) {
    const bool joins =
        is_digit(word[start]) || word[start] == '_' || word[start] == '-' || (word[start] & 0xC0) == 0x80;
    in_name = begins_letter(word[start]) || (in_name && joins);
    lettered |= in_name;
  }
  if (start == word.size()) return Likeness::name;

  const std::string_view rest(std::find_if_not(word.begin() + start, word.end(), is_digit), word.end());
  const bool unit = !rest.empty() && begins_letter(rest.front());
  const bool code = unit && std::ranges::any_of(rest, is_digit);
  const bool dash = rest.size() > 1 && rest.rfind('-') == 0;  // a last dash is a minus sign, and two make a date
  const bool interval = word.find_first_of("([") == 0 && rest.find(", ") != rest.npos;
  if (code || dash || interval || rest == "+" || word.find_first_of("<>=") != word.npos) return Likeness::name;
  if (!lettered) return unit ? Likeness::quantity : Likeness::number;
  return rest.size() > 1 && rest.find_first_of(".,") == 0 && is_digit(rest[1]) ? Likeness::quantity
                                                                               : Likeness::numbered;
}

}  // namespace cli
