#include "files/libsvm/libsvm_parser.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include <hedgerow/core/messages.hpp>

#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/text/short_number.hpp"

namespace cli {
namespace {

constexpr std::string_view group_prefix = "qid:";

std::string_view first_word(std::string_view text) { return {text.begin(), std::ranges::find_if(text, is_space)}; }

/// Passes a word of `length` bytes and the spaces after it.
void skip_word(std::string_view& text, std::size_t length) {
  while (length < text.size() && is_space(text[length])) ++length;
  text.remove_prefix(length);
}

/// Digits alone. A number too large for the type gives nothing.
std::optional<std::int64_t> parse_count(std::string_view text) {
  if (text.empty() || !std::ranges::all_of(text, is_digit)) return std::nullopt;
  return hedgerow::parse_number<std::int64_t>(text);
}

class LibsvmParser {
 public:
  LibsvmParser(const TextFile& file, std::int64_t kept_columns, const WideWatch& watch)
      : file_(file), kept_columns_(kept_columns), watch_(watch) {}

  LibsvmRows parse(std::string_view text) && {
    // Each entry has a colon, so this spares the copies, and the doubled memory, of a vector that grows.
    const auto most_entries = static_cast<std::size_t>(std::ranges::count(text, ':'));
    rows_.matrix.indices.reserve(most_entries);
    rows_.matrix.values.reserve(most_entries);
    rows_.matrix.offsets.push_back(0);
    for (std::string_view row; !rows_.gave_up && !(row = take_libsvm_row(file_, text)).empty();) parse_row(row);
    return std::move(rows_);
  }

 private:
  struct Entry {
    std::int32_t index;
    float value;
  };

  void parse_row(std::string_view row) {
    std::string_view rest = row;
    rows_.labels.push_back(take_label(rest));
    rows_.groups.push_back(take_group(rest));
    entries_.clear();
    while (!rest.empty()) entries_.push_back(take_entry(rest));
    sort_entries(row);
    store_entries(row);
  }

  float take_label(std::string_view& rest) const {
    const std::string_view word = first_word(rest);
    if (word.find(':') != std::string_view::npos) return missing;
    skip_word(rest, word.size());
    return parse_number(word, "the label").value;
  }

  std::int64_t take_group(std::string_view& rest) const {
    if (!rest.starts_with(group_prefix)) return no_group;
    const std::string_view word = first_word(rest);
    const std::optional<std::int64_t> group = parse_count(word.substr(group_prefix.size()));
    if (!group) {
      refuse(file_.place(word), in_quotes(word), " does not name a group; give a whole number from 0 to 2^63 - 1");
    }
    skip_word(rest, word.size());
    return *group;
  }

  /// Most entries are a few digits, a colon and a short number, which are read in one pass over their bytes.
  Entry take_entry(std::string_view& rest) {
    constexpr std::size_t safe_digits = 7;
    static_assert(9'999'999 <= max_feature_index);
    std::int32_t index = 0;
    std::size_t colon = 0;
    for (; colon < std::min(rest.size(), safe_digits) && is_digit(rest[colon]); ++colon) {
      index = 10 * index + (rest[colon] - '0');
    }
    if (colon > 0 && colon < rest.size() && rest[colon] == ':') {
      const auto [cell, length] = parse_short_number(rest.substr(colon + 1), false);
      const std::size_t end = colon + 1 + length;
      if (length > 0 && (end == rest.size() || is_space(rest[end]))) {
        if (length > short_length || watch_.log != nullptr) watch(index, cell, rest.substr(colon + 1, length));
        skip_word(rest, end);
        return {index, cell.value};
      }
    }
    const std::string_view word = first_word(rest);
    skip_word(rest, word.size());
    return parse_entry(word);
  }

  [[gnu::noinline]] Entry parse_entry(std::string_view word) {
    if (word.starts_with(group_prefix)) {
      refuse(file_.place(word), in_quotes(word), " is out of place; give a row one qid, straight after its label");
    }
    const std::string_view digits(word.begin(), std::ranges::find_if_not(word, is_digit));
    const std::string_view rest = word.substr(digits.size());
    if (digits.empty() || !rest.starts_with(':') || rest.size() == 1) {
      refuse(file_.place(word), in_quotes(word),
             " is not an entry; write index:value with no space inside and a whole index of 0 or more, as in 3:0.5");
    }
    const std::optional<std::int64_t> index = parse_count(digits);
    if (!index || *index > max_feature_index) {
      refuse(file_.place(word), "the index ", in_quotes(digits), " is beyond the limit of ", max_feature_index,
             "; number the features from 0 or 1, or hash them into a smaller range");
    }
    const Cell cell = parse_number(rest.substr(1), "the value");
    if (cell.spelling == Spelling::infinite) {
      refuse(file_.place(word), "the value ", in_quotes(rest.substr(1)),
             " is infinite or beyond the range of a float; clip it to 3.4e38 or less");
    }
    watch(static_cast<std::int32_t>(*index), cell, rest.substr(1));
    return {static_cast<std::int32_t>(*index), cell.value};
  }

  [[gnu::noinline]] void watch(std::int32_t index, Cell cell, std::string_view text) {
    if (watch_.gives_up && is_wide(cell, text)) rows_.gave_up = true;
    if (watch_.log == nullptr || index >= kept_columns_) return;
    watch_.log->add(watch_.first_row + std::ssize(rows_.labels) - 1, index, cell, text);
  }

  /// Gives NaN for the words that mean a missing cell.
  Cell parse_number(std::string_view word, std::string_view noun) const {
    const Cell cell = parse_cell(word);
    if (cell.is_plain() || cell.spelling == Spelling::absent || cell.spelling == Spelling::infinite) return cell;
    refuse(file_.place(word), noun, " ", in_quotes(word),
           " is not a number; write one number, with a decimal point, or give a table the extension .csv");
  }

  void sort_entries(std::string_view row) {
    if (std::ranges::adjacent_find(entries_, std::greater_equal(), &Entry::index) == entries_.end()) return;
    std::ranges::sort(entries_, {}, &Entry::index);
    if (const auto twin = std::ranges::adjacent_find(entries_, {}, &Entry::index); twin != entries_.end()) {
      refuse(file_.place(row), "the index ", twin->index, " comes twice; keep one of its values, or add them up");
    }
  }

  void store_entries(std::string_view row) {
    SparseMatrix& matrix = rows_.matrix;
    for (const auto [index, value] : entries_) {
      if (index < kept_columns_) {
        matrix.indices.push_back(index);
        matrix.values.push_back(value);
      } else if (!std::isnan(value)) {
        rows_.surplus += {1, row};
      }
    }
    matrix.offsets.push_back(std::ssize(matrix.indices));
    if (!entries_.empty()) matrix.columns = std::max<std::int64_t>(matrix.columns, entries_.back().index + 1);
  }

  const TextFile& file_;
  std::int64_t kept_columns_;
  WideWatch watch_;
  std::vector<Entry> entries_;  ///< Of the current row.
  LibsvmRows rows_;
};

}  // namespace

std::string_view take_libsvm_row(const TextFile& file, std::string_view& text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, length_before(text, {'\n', '\r'}));
    file.check_length(line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));  // the LF of a CRLF then ends a blank line
    if (const std::string_view row = trim(line.substr(0, line.find('#'))); !row.empty()) return row;
  }
  return {};
}

LibsvmRows parse_libsvm_rows(const TextFile& file, std::string_view text, std::int64_t kept_columns,
                             const WideWatch& watch) {
  return LibsvmParser(file, kept_columns, watch).parse(text);
}

}  // namespace cli
