// The text of a data file, and the places in it that messages name.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "files/delimited/scanner.hpp"
#include "files/limits.hpp"

namespace cli {

/// Views `bytes` past any byte-order mark, or owns their recoding if they are UTF-16. Otherwise only the distinct
/// names in a file are recoded.
class TextFile {
 public:
  TextFile(std::string name, std::string_view bytes);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }

  /// Counts from the top each time. Only messages need lines, so the parser is spared keeping track of them.
  std::int64_t line(const char* position) const;
  std::int64_t line(std::string_view part) const { return line(std::to_address(part.begin())); }

  /// "sales.csv, line 7"
  std::string place(const char* position) const;
  std::string place(std::string_view part) const { return place(std::to_address(part.begin())); }

  /// As cell_name, but refuses one that a NUL would cut short.
  std::string name_in(std::string_view cell) const;

  /// Refuses the row from `start` to the scanner's position if it has a broken quote or is too long.
  void check_row(const char* start, const Scanner& scanner) const;

  void check_length(std::string_view row) const;

 private:
  void check_no_nul(std::string_view part) const;

  std::string name_;
  std::optional<std::string> recoded_;
  std::string_view text_;
};

/// Whether check_row would pass the row. On short rows the call costs as much as several cells, and this spares it.
inline bool is_sound_row(const char* start, const Scanner& scanner) {
  return scanner.broken_quote() == nullptr && std::cmp_less_equal(scanner.position() - start, max_row_bytes);
}

}  // namespace cli
