#include "files/layout.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "files/cell.hpp"
#include "files/columns.hpp"
#include "files/limits.hpp"
#include "files/messages.hpp"

namespace cli {
namespace {

constexpr std::size_t sample_rows = 200;
constexpr std::size_t sample_bytes = 1 << 20;
constexpr std::size_t fewest_sample_rows = 4;  // even of very long ones: a title, a header and some data
constexpr std::size_t most_title_rows = 30;

struct Row {
  const char* start;
  Scanner after;
  std::vector<std::string_view> cells;
};

/// The first rows as one delimiter cuts them.
struct Sample {
  char delimiter;
  std::vector<Row> rows{};
  std::size_t usual_width = 1;
  std::size_t usual_rows = 0;  ///< Rows of that width. None if the delimiter does not usually occur.
};

Sample take_sample(std::string_view text, char delimiter) {
  Sample sample{delimiter};
  std::map<std::size_t, std::size_t> rows_of_width;
  Scanner scanner(text, delimiter);
  while (sample.rows.size() < sample_rows && scanner.find_row(Skip::rows_of_empty_cells)) {
    const char* start = scanner.position();
    if (start - text.data() > std::ptrdiff_t{sample_bytes} && sample.rows.size() >= fewest_sample_rows) break;
    std::vector<std::string_view> cells;
    do {
      const std::string_view cell = scanner.next_cell();
      if (cells.size() <= max_columns) cells.push_back(cell);
    } while (scanner.in_row());
    ++rows_of_width[cells.size()];
    sample.rows.push_back({start, scanner, std::move(cells)});
  }
  for (const auto& [width, rows] : rows_of_width) {
    if (rows < sample.usual_rows) continue;
    sample.usual_width = width;
    sample.usual_rows = rows;
  }
  if (sample.usual_width == 1) sample.usual_rows = 0;
  return sample;
}

/// The right delimiter gives the most rows one width. A comma loses a tie, since it may be a decimal mark.
Sample take_best_sample(std::string_view text) {
  Sample best = take_sample(text, ',');
  for (const char delimiter : {';', '\t'}) {
    Sample sample = take_sample(text, delimiter);
    if (sample.usual_rows > 0 && sample.usual_rows >= best.usual_rows) best = std::move(sample);
  }
  return best;
}

/// Takes a first line such as "sep=;", which Excel obeys, off the text.
std::optional<char> take_declared_delimiter(std::string_view& text) {
  if (!text.starts_with("sep=") || text.find_first_of(",;\t|") != 4 || text.find_first_of("\r\n") != 5) return {};
  const char delimiter = text[4];
  Scanner scanner(text, delimiter);
  scanner.skip_line();
  text = scanner.rest();
  return delimiter;
}

bool is_word(std::string_view cell) { return parse_cell(cell_text(cell)).spelling == Spelling::word; }

bool is_value(std::string_view cell) {
  const Spelling spelling = parse_cell(cell_text(cell)).spelling;
  return spelling != Spelling::word && spelling != Spelling::absent;
}

bool is_filled(std::string_view cell) { return !cell_text(cell).empty(); }

template <class Test>
std::ptrdiff_t count_in_column(std::span<const Row> rows, std::size_t column, Test test) {
  return std::ranges::count_if(rows,
                               [&](const Row& row) { return column < row.cells.size() && test(row.cells[column]); });
}

bool holds_all(const Row& row, const std::vector<std::string>& names) {
  if (names.empty()) return false;
  std::set<std::string> held;
  for (const std::string_view cell : row.cells) held.insert(to_lower(cell_name(cell)));
  const auto is_held = [&](const std::string& name) { return held.contains(to_lower(std::string(trim(name)))); };
  return std::ranges::all_of(
      names, [&](const std::string& list) { return std::ranges::all_of(split_names(list, is_held), is_held); });
}

/// A header has a word above a column of values. In a table of words alone, its words do not come again.
bool looks_like_header(const Row& row, std::span<const Row> below, const HeaderHints& hints) {
  bool values = std::ranges::any_of(row.cells, is_value);
  bool recurs = false;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const std::string_view cell = row.cells[column];
    const bool above_values = count_in_column(below, column, is_value) > count_in_column(below, column, is_word);
    values |= above_values;
    if (!is_word(cell)) continue;
    if (above_values) return true;
    recurs |= count_in_column(below, column, [&](std::string_view other) { return other == cell; }) > 0;
  }
  return hints.header_likely && !values && !recurs && std::ranges::any_of(row.cells, is_word);
}

/// A title is narrower than the table, or else padded with empty cells, so the header is normally the first full row.
/// A later row is taken only if it has the expected names and nothing about it suggests data.
const Row* find_header(const Sample& sample, const HeaderHints& hints) {
  const std::span rows = sample.rows;
  const Row* header = nullptr;
  bool past_full_row = false, named = false;
  for (std::size_t index = 0; index < rows.size() && index <= most_title_rows; ++index) {
    const Row& row = rows[index];
    if (row.cells.size() != sample.usual_width) continue;
    const auto plausible = [&] { return looks_like_header(row, rows.subspan(index + 1), hints); };
    if (past_full_row) {
      if (std::ranges::none_of(row.cells, is_value) && holds_all(row, hints.names) && plausible()) return &row;
      continue;
    }
    // A title may repeat the names, so even a row that has them yields to a later one that has them and looks the part.
    const bool has_names = holds_all(row, hints.names);
    if (named ? has_names && plausible() : has_names || plausible()) header = &row;
    named |= has_names;
    past_full_row = 2 * std::ranges::count_if(row.cells, is_filled) > std::ssize(row.cells);
    if (named && past_full_row) break;
  }
  return header;
}

/// Where the table's other files have no header, a row with a value is data even if it has a word above numbers.
const Row* find_expected_header(const Sample& sample, const HeaderHints& hints, const Dialect& expected) {
  if (expected.header.empty()) {
    const Row* header = find_header(sample, hints);
    return header != nullptr && std::ranges::none_of(header->cells, is_value) ? header : nullptr;
  }
  const auto found = std::ranges::find_if(
      sample.rows, [&](const Row& row) { return std::ranges::equal(row.cells, expected.header, {}, cell_name); });
  return found == sample.rows.end() ? find_header(sample, hints) : &*found;
}

/// Editors leave empty lines at the end, and in a table of one column these would count as rows.
std::string_view trim_end(std::string_view text, std::size_t width) {
  return text.substr(0, text.find_last_not_of(width == 1 ? " \t\r\n" : " \r\n") + 1);
}

/// Says aloud each guess that could have cost a row or a column of data.
std::vector<std::string> doubts_about(const Row& header, std::span<const Row> rows, const TextFile& file) {
  std::vector<std::string> doubts;
  const std::string place = file.place(header.start);
  const std::ptrdiff_t above = &header - rows.data();
  if (above > 0) doubts.push_back(join(place, ": taken as the header, skipping ", count_of(above, "row"), " above it"));
  if (const auto value = std::ranges::find_if(header.cells, is_value); value != header.cells.end()) {
    doubts.push_back(join(place, ": taken as the header, although ", in_quotes(cell_text(*value)), " could be data"));
  }
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    if (is_filled(header.cells[column]) || count_in_column(rows.subspan(above), column, is_filled) == 0) continue;
    doubts.push_back(join(place, ": column ", column + 1, " has no name, so it is left out; name it to use it"));
  }
  return doubts;
}

bool counts_from_zero(const Row& row) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (cell_text(row.cells[column]) != join(column)) return false;
  }
  return row.cells.size() > 2;
}

/// The start of the last line, if it begins with "Total" as no sampled row does. Otherwise null.
const char* find_totals(std::string_view body, const Sample& sample) {
  const std::string_view last_line = body.substr(body.find_last_of("\r\n") + 1);
  const auto is_total = [](std::string_view cell) {
    const std::string name = to_lower(cell_name(cell));
    return name == "total" || name == "totals" || name == "grand total";
  };
  const auto earlier_total = [&](const Row& row) { return row.start != last_line.data() && is_total(row.cells[0]); };
  const bool totals = is_total(Scanner(last_line, sample.delimiter).next_cell());
  return totals && std::ranges::none_of(sample.rows, earlier_total) ? last_line.data() : nullptr;
}

}  // namespace

Layout find_layout(const TextFile& file, const HeaderHints& hints, const Dialect* expected) {
  std::string_view text = file.text();
  std::optional<char> delimiter = take_declared_delimiter(text);
  if (!delimiter && expected != nullptr) delimiter = expected->delimiter;
  const Sample sample = delimiter ? take_sample(text, *delimiter) : take_best_sample(text);
  if (sample.rows.empty()) {
    const Dialect dialect = expected != nullptr ? *expected : Dialect();
    return {dialect, Scanner(text, dialect.delimiter).position(), trim_end(text, dialect.width), 0, {}};
  }

  const Row* header = expected != nullptr ? find_expected_header(sample, hints, *expected) : find_header(sample, hints);
  const Row& first = header != nullptr ? *header : sample.rows.front();
  file.check_row(first.start, first.after);
  if (first.cells.size() > max_columns) {
    refuse(file.place(first.start), "the row has more than the limit of ", max_columns,
           " columns; check the file's line ends");
  }

  Layout layout;
  layout.delimiter = sample.delimiter;
  layout.width = first.cells.size();
  layout.first_row = first.start;
  layout.sampled_rows = sample.rows.size();
  if (header != nullptr) {
    for (const std::string_view cell : header->cells) layout.header.push_back(cell_name(cell));
    layout.warnings = doubts_about(*header, sample.rows, file);
    text = header->after.rest();
  } else if (counts_from_zero(first)) {
    layout.warnings.push_back(
        join(file.place(first.start), ": 0, 1, 2, ... is taken as data; delete it if it is a header"));
  }
  layout.body = trim_end(text, layout.width);
  if (const char* totals = find_totals(layout.body, sample)) {
    layout.warnings.push_back(
        join(file.place(totals), ": the last row looks like totals; delete it unless it is data"));
  }
  return layout;
}

}  // namespace cli
