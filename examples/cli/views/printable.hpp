// Showing text that others wrote, so that it cannot act on a terminal or pass for our own.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cli {

/// Valid UTF-8. Line feeds stay; other controls and invisible marks become \x1b or \u202e, and stray bytes \xff.
std::string printable(std::string_view text);

/// Writes a line to standard error, made printable.
void say(std::string_view line);
void warn(std::string_view message);

/// As `printable`, but on one line, and cut short with "..." if it is very long.
std::string abridged(std::string_view text);

/// As `abridged`, and unless it is a plain word, in quotes, with a backslash before its own quotes and backslashes.
std::string as_name(std::string_view text);

/// About how many columns of a terminal a printable text takes.
std::size_t width_of(std::string_view text);

}  // namespace cli
