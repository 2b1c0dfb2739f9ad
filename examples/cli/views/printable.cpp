#include "views/printable.hpp"

#include <iostream>
#include <optional>

#include <utf8proc.h>

namespace cli {
namespace {

/// One character of UTF-8, or one byte that begins none and so has no code.
struct Letter {
  std::string_view bytes;
  std::optional<utf8proc_int32_t> code = {};
};

Letter take_letter(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  const Letter letter = size > 0 ? Letter{text.substr(0, size), code} : Letter{text.substr(0, 1)};
  text.remove_prefix(letter.bytes.size());
  return letter;
}

/// Controls, separators of lines, and formatting marks, which take no room or change the direction of writing.
bool is_hidden(utf8proc_int32_t code) {
  if (code == 0x200C || code == 0x200D) return false;  // the joiners are part of spelling, as in Persian and emoji
  if (code == 0xFFFE || code == 0xFFFF) return true;   // Graphviz would pass them on to XML, which forbids them
  const utf8proc_category_t category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP;
}

std::string hexadecimal(int number, int digits) {
  std::string text;
  while (digits-- > 0) text += "0123456789abcdef"[number >> 4 * digits & 0xF];
  return text;
}

std::string spell(const Letter& letter) {
  if (letter.code && !is_hidden(*letter.code)) return std::string(letter.bytes);
  if (letter.code == '\n') return "\\n";
  if (letter.code == '\t') return "\\t";
  if (letter.code > 0xFFFF) return "\\U" + hexadecimal(*letter.code, 8);
  if (letter.code >= 0x80) return "\\u" + hexadecimal(*letter.code, 4);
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
  while (!text.empty()) width += utf8proc_charwidth(take_letter(text).code.value_or('?'));
  return width;
}

}  // namespace cli
