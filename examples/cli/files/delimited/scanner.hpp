// Cuts delimited text into rows and cells. This is the only code that knows the rules for quotes and line ends.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "files/text/encoding.hpp"

namespace cli {

/// The number of bytes before the first of `marks`, or before the end. A vectorised search for each mark beats one that
/// goes byte by byte. The window bounds the search for an absent mark.
inline std::size_t length_before(std::string_view text, std::initializer_list<char> marks) {
  constexpr std::size_t window = 512;
  for (std::size_t passed = 0;; passed += window) {
    std::string_view plain = text.substr(passed, window);
    for (const char mark : marks) plain = plain.substr(0, plain.find(mark));
    if (plain.size() < window) return passed + plain.size();
  }
}

/// The lines that are passed over instead of being counted as rows.
enum class Skip { nothing, blank_lines, rows_of_empty_cells };

/// A cursor over text. It follows RFC 4180, but also allows spaces around a cell, a quote inside an unquoted cell, and
/// any mix of LF, CRLF and CR. It never throws, so it can be started at a guess.
class Scanner {
 public:
  Scanner(std::string_view text, char delimiter)
      : position_(text.data()), end_(text.data() + text.size()), delimiter_(delimiter) {}

  const char* position() const { return position_; }
  std::string_view rest() const { return {position_, end_}; }

  /// Whether the last cell read is followed by another in its row.
  bool in_row() const { return in_row_; }

  /// The first quote that was never closed, or that closed before the end of its cell. Null if there was none.
  const char* broken_quote() const { return broken_quote_; }

  /// Moves to the start of a row, and says whether there is one.
  bool find_row(Skip skip) {
    while (position_ != end_) {
      if (skip == Skip::nothing || !might_be_blank() || !skip_if_blank(skip)) return true;
    }
    return false;
  }

  /// Whether the next row is one that `skip` would pass over.
  bool at_blank(Skip skip) const { return might_be_blank() && Scanner(*this).skip_if_blank(skip); }

  /// The next cell as written, with its quotes.
  std::string_view next_cell() {
    skip_spaces();
    const char* start = position_;
    if (at('"')) skip_quoted();
    const char* stop = position_;
    while (stop != end_ && !ends_cell(*stop)) ++stop;
    end_cell_at(stop);
    return {start, stop};
  }

  /// For a caller that has read `length` bytes of rest() itself: passes them if they are the whole of a cell.
  bool skip_cell_of(std::size_t length) {
    const char* stop = position_ + length;
    if (stop != end_ && !ends_cell(*stop)) return false;
    end_cell_at(stop);
    return true;
  }

  /// Passes a row, without looking for its cells unless it has a quote.
  void skip_row() {
    const char* stop = position_ + length_before(rest(), {'\n', '\r', '"'});
    if (stop != end_ && *stop == '"') {
      do next_cell();
      while (in_row_);
    } else {
      position_ = stop;
      skip_line_end();
    }
  }

  /// Passes the next line end, even one inside quotes.
  void skip_line() {
    position_ = std::find_if(position_, end_, ends_line);
    skip_line_end();
  }

 private:
  static bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }
  bool ends_cell(char letter) const { return letter == delimiter_ || ends_line(letter); }
  /// Spaces and line ends sort below the quote.
  bool might_be_blank() const { return *position_ <= '"' || *position_ == delimiter_; }
  bool at(char letter) const { return position_ != end_ && *position_ == letter; }

  bool skip(char letter) {
    if (!at(letter)) return false;
    ++position_;
    return true;
  }

  void skip_spaces() {
    while (at(' ') || (at('\t') && delimiter_ != '\t')) ++position_;
  }

  void skip_line_end() {
    skip('\r');
    skip('\n');
  }

  void end_cell_at(const char* stop) {
    position_ = stop;
    in_row_ = skip(delimiter_);
    if (!in_row_) skip_line_end();
  }

  void skip_quoted() {
    const char* opening = position_++;
    bool closed = false;
    do {
      while (position_ != end_ && *position_ != '"') ++position_;
      closed = skip('"');
    } while (skip('"'));  // a doubled quote stands for itself
    skip_spaces();
    const bool intact = closed && (position_ == end_ || ends_cell(*position_));
    if (!intact && broken_quote_ == nullptr) broken_quote_ = opening;
  }

  bool skip_if_blank(Skip skip);

  const char* position_;
  const char* end_;
  const char* broken_quote_ = nullptr;
  char delimiter_;
  bool in_row_ = false;
};

/// A cell without the quotes and spaces around it.
constexpr std::string_view cell_text(std::string_view cell) {
  cell = trim(cell);
  const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return quoted ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

/// A cell as the name of a column, category or class: UTF-8, with doubled quotes made single and CRLF made LF.
std::string cell_name(std::string_view cell);

}  // namespace cli
