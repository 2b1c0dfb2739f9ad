// Writes results as delimited text.
#include <charconv>
#include <cmath>
#include <string>

#include "files/text/cell.hpp"
#include "files/writers/writers.hpp"

namespace cli {
namespace {

void append_float(std::string& text, float value) {
  // The shortest form of 100000 is 1e+05, which a reader of integers refuses.
  const bool whole = value == std::trunc(value) && std::abs(value) < 1e16F;
  char digits[32];
  char* end = digits + sizeof digits;
  const auto result =
      whole ? std::to_chars(digits, end, value, std::chars_format::fixed) : std::to_chars(digits, end, value);
  text.append(digits, result.ptr);
}

/// A spreadsheet runs a cell that begins like a formula, even in quotes. An apostrophe before it keeps it text.
bool passes_for_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first == text.npos || std::string_view("=+-@\t\r\n").find(text[first]) == text.npos) return false;
  const Spelling spelling = parse_cell(text).spelling;
  return spelling < Spelling::whole || spelling > Spelling::doubtful_comma;
}

/// In quotes where it would otherwise not be read back as one cell.
void append_text(std::string& text, std::string_view cell) {
  const bool quoted = cell.find_first_of(",;\t\r\n\"") != cell.npos;
  text.append(quoted ? 1 : 0, '"');
  text.append(passes_for_formula(cell) ? 1 : 0, '\'');
  for (const char letter : cell) text.append(letter == '"' ? 2 : 1, letter);
  text.append(quoted ? 1 : 0, '"');
}

class TextWriter final : public Writer {
 public:
  TextWriter(std::ostream& stream, const Results& results, char delimiter)
      : stream_(&stream), results_(&results), delimiter_(delimiter) {
    if (!results.header) return;
    for (const KeptColumn& kept : results.kept) add_text(kept.name);
    for (const std::string& name : results.names) add_text(name);
    block_.back() = '\n';
  }

  void add(std::int64_t first, std::span<const float> cells, std::int64_t columns) override {
    constexpr std::size_t block_bytes = 1 << 16;
    for (std::int64_t row = 0; row < std::ssize(cells) / columns && *stream_; ++row) {
      for (const KeptColumn& kept : results_->kept) add_text(kept.cells[first + row]);
      for (const float cell : cells.subspan(row * columns, columns)) add_result(cell);
      block_.back() = '\n';
      if (block_.size() >= block_bytes) pass_on();
    }
    pass_on();
  }

 private:
  void add_text(std::string_view cell) {
    append_text(block_, cell);
    block_ += delimiter_;
  }

  void add_result(float cell) {
    if (results_->classes.empty()) {
      append_float(block_, cell);
    } else if (const std::string& name = results_->classes[static_cast<std::size_t>(cell)]; name.empty()) {
      block_ += R"("")";  // since an empty line is no row
    } else {
      append_text(block_, name);
    }
    block_ += delimiter_;
  }

  void pass_on() {
    *stream_ << block_;
    block_.clear();
  }

  std::ostream* stream_;
  const Results* results_;
  char delimiter_;
  std::string block_;
};

}  // namespace

std::unique_ptr<Writer> text_writer(std::ostream& stream, const Results& results, char delimiter) {
  return std::make_unique<TextWriter>(stream, results, delimiter);
}

}  // namespace cli
