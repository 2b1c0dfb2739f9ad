// The fast path for the cells that make up most files. It finds the end of a number while reading it, so each byte is
// looked at once, and it is inline because a call costs as much as a short cell. fast_float takes 1.4 to 2.4 times as
// long for such cells. Longer ones go to std::from_chars.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "files/text/cell.hpp"
#include "files/text/encoding.hpp"

namespace cli {

struct ShortNumber {
  Cell cell{};
  std::size_t length = 0;  ///< 0 if the text does not begin with a short number.
};

/// How a number is spelt, given its first digit and the digits on each side of its point or comma.
constexpr Spelling spelling_of_fraction(char first, std::size_t before, char mark, std::size_t after) {
  // Leading zeros come in no order, so they take no branch.
  const int doubtful = after == 3 && before - 1 < 3 ? static_cast<int>(first != '0') : 0;
  return static_cast<Spelling>(static_cast<int>(mark == '.' ? Spelling::point : Spelling::comma) + doubtful);
}

/// Reads a leading number of up to 18 digits with no exponent, to the same float as std::from_chars gives.
inline ShortNumber parse_short_number(std::string_view text, bool comma_allowed) {
  static constexpr std::array powers_of_ten = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                               1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  std::size_t length = sign;
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    const std::size_t start = length;
    for (; length < text.size() && is_digit(text[length]); ++length) digits = 10 * digits + (text[length] - '0');
    return length - start;
  };

  const std::size_t before_mark = take_digits();
  std::size_t after_mark = 0;
  Spelling spelling = Spelling::whole;
  if (length < text.size() && (text[length] == '.' || (comma_allowed && text[length] == ','))) {
    const char mark = text[length++];
    after_mark = take_digits();
    spelling = spelling_of_fraction(text[sign], before_mark, mark, after_mark);
  }
  if (before_mark == 0 || before_mark + after_mark >= powers_of_ten.size()) return {};

  // The double is within two steps of the true value, so both round to one float unless it lies that near a tie.
  auto magnitude = static_cast<double>(static_cast<std::int64_t>(digits));
  if (after_mark > 0) magnitude /= powers_of_ten[after_mark];
  const auto bits = std::bit_cast<std::uint64_t>(magnitude);
  constexpr std::uint64_t tie = std::uint64_t{1} << 28;  // a double has 29 bits more than a float
  if ((bits - tie + 2) % (2 * tie) <= 4) return {};
  // Signs come in no order, so a branch on one would be mispredicted half the time.
  const auto exact = std::bit_cast<double>(bits | std::uint64_t{sign} << 63);
  return {{spelling, static_cast<float>(exact), exact}, length};
}

}  // namespace cli
