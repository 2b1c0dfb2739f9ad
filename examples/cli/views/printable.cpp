#include "views/printable.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <iostream>
#include <optional>
#include <span>

namespace cli {
namespace {

struct Codes {
  char32_t first, last;
};

/// Controls, marks that take no room or change the direction of writing, line separators, and what XML forbids.
constexpr auto hidden = std::to_array<Codes>({{0, 0x1F},
                                              {0x7F, 0x9F},
                                              {0x61C, 0x61C},
                                              {0x200B, 0x200B},
                                              {0x200E, 0x200F},
                                              {0x2028, 0x202E},
                                              {0x2060, 0x206F},
                                              {0xFEFF, 0xFEFF},
                                              {0xFFF9, 0xFFFB},
                                              {0xFFFE, 0xFFFF}});

constexpr auto accents = std::to_array<Codes>({{0x300, 0x36F}});

/// East Asian scripts and emoji.
constexpr auto wide = std::to_array<Codes>({{0x2E80, 0xA4CF}, {0xAC00, 0xD7A3}, {0xFF01, 0xFF60}, {0x1F300, 0x3FFFD}});

/// One character of UTF-8, or one byte that begins none and so has no code.
struct Letter {
  std::string_view bytes;
  std::optional<char32_t> code = {};

  bool is_in(std::span<const Codes> ranges) const {
    return std::ranges::any_of(ranges, [&](Codes range) { return code >= range.first && code <= range.last; });
  }
};

Letter first_letter(std::string_view text) {
  const Letter stray{text.substr(0, 1)};
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t size = std::countl_one(lead);
  if (size == 0) return {stray.bytes, lead};
  if (size == 1 || size > 4 || size > text.size()) return stray;
  char32_t code = lead & (0x7F >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return stray;
    code = code << 6 | (byte & 0x3F);
  }
  const bool overlong = code < (size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000);
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return overlong || surrogate || code > 0x10FFFF ? stray : Letter{text.substr(0, size), code};
}

Letter take_letter(std::string_view& text) {
  const Letter letter = first_letter(text);
  text.remove_prefix(letter.bytes.size());
  return letter;
}

std::string hexadecimal(char32_t number, int digits) {
  std::string text;
  while (digits-- > 0) text += "0123456789abcdef"[number >> 4 * digits & 0xF];
  return text;
}

std::string spell(const Letter& letter) {
  if (letter.code && !letter.is_in(hidden)) return std::string(letter.bytes);
  if (letter.code == '\n') return "\\n";
  if (letter.code == '\t') return "\\t";
  if (letter.code >= 0x80U) return "\\u" + hexadecimal(*letter.code, 4);
  return "\\x" + hexadecimal(letter.bytes[0], 2);
}

/// Puts a backslash before each of `reserved`.
std::string spell_beginning(std::string_view text, std::string_view reserved) {
  constexpr std::size_t most_bytes = 200;
  std::string result;
  while (!text.empty() && result.size() < most_bytes) {
    if (reserved.find(text[0]) != std::string_view::npos) result += '\\';
    result += spell(take_letter(text));
  }
  return text.empty() ? result : result + "...";
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Letter letter = take_letter(text);
    result += letter.code == '\n' ? "\n" : spell(letter);
  }
  return result;
}

void say(std::string_view line) { std::cerr << printable(line) + '\n'; }

void warn(std::string_view message) { say("hedgerow: warning: " + std::string(message)); }

std::string abridged(std::string_view text) { return spell_beginning(text, ""); }

std::string as_name(std::string_view text) {
  const std::string name = spell_beginning(text, R"("\)");
  const bool plain = !name.empty() && name.find_first_of(R"( \,#<>=()[]{})") == std::string::npos;
  return plain ? name : '"' + name + '"';
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Letter letter = take_letter(text);
    width += letter.is_in(wide) ? 2 : letter.is_in(accents) ? 0 : 1;
  }
  return width;
}

}  // namespace cli
