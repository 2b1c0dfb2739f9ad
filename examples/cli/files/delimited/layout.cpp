#include "files/delimited/layout.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/ranks/agreement.hpp"
#include "files/ranks/input_file.hpp"
#include "files/text/cell.hpp"

namespace cli {
namespace {

constexpr std::size_t sample_rows = 200;
constexpr std::size_t sample_bytes = 1 << 20;
constexpr std::size_t fewest_sample_rows = 4;  // even of very long ones: a title, a header and some data

struct Row {
  const char* start;
  Scanner after;
  std::vector<std::string_view> cells;
};

/// The first rows as one delimiter cuts them.
struct Sample {
  char delimiter;
  std::string_view text;
  std::vector<Row> rows{};
  std::size_t usual_width = 1;
  std::size_t usual_rows = 0;  ///< Rows of that width. None if the delimiter does not usually occur.
};

Sample take_sample(std::string_view text, char delimiter) {
  Sample sample{delimiter, text};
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

/// Passes the comments at the top, but for the last, which may be a header as NumPy writes it.
std::string_view skip_comments(std::string_view text) {
  const auto is_comment = [](std::string_view line) {
    return line.starts_with('#') && (line.size() == 1 || line.find_first_of("# \t\r\n", 1) == 1);
  };
  for (Scanner next(text, ','); is_comment(text); text = next.rest()) {
    next.skip_line();
    if (!is_comment(next.rest())) break;
  }
  return text;
}

/// A first line such as "sep=;", which Excel obeys, declares the delimiter. Otherwise the right one gives the most rows
/// one width. A comma loses a tie, since it may be a decimal mark.
Sample take_best_sample(std::string_view text) {
  if (text.starts_with("sep=") && text.find_first_of(",;\t|") == 4 && text.find_first_of("\r\n") == 5) {
    Scanner scanner(text, text[4]);
    scanner.skip_line();
    return take_sample(skip_comments(scanner.rest()), text[4]);
  }
  text = skip_comments(text);
  Sample best = take_sample(text, ',');
  for (const char other : {';', '\t'}) {
    Sample sample = take_sample(text, other);
    if (sample.usual_rows > 0 && sample.usual_rows >= best.usual_rows) best = std::move(sample);
  }
  return best;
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

/// What the options and the model say of the header.
struct Expectation {
  std::vector<std::string> names;  ///< That it should hold, or lists of them joined by commas.
  bool likely = true;              ///< Settles a table of words alone, where nothing else sets a header apart.
  bool required = false;           ///< The model's names pass for data, so a wrong header would too.
};

Expectation expectation_of(const Request& request) {
  const DatasetSource& source = request.source;
  Expectation expected;
  if (request.schema != nullptr && !request.schema->feature_names.empty()) {
    const Schema& model = *request.schema;
    expected.names = model.feature_names;
    bool stands_out = false;
    for (std::size_t feature = 0; feature < expected.names.size(); ++feature) {
      const bool numeric = model.categories.empty() || model.categories[feature].empty();
      stands_out |= numeric && is_word(expected.names[feature]);
    }
    expected.required = !stands_out && std::ranges::any_of(expected.names, is_value);
  } else {
    // A model with no names leaves the options to decide, as they did for its training data.
    expected.names = source.ignore;
    expected.names.insert(expected.names.end(), source.categorical.begin(), source.categorical.end());
    const std::string label = source.label.substr(0, source.label.find(','));
    expected.likely = request.schema == nullptr && !(label.starts_with('f') && parse_whole(label.substr(1)));
  }
  for (const TargetOption& option : target_options) {
    if (names_a_column(source.*option.given)) expected.names.push_back(source.*option.given);
  }
  return expected;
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
bool looks_like_header(const Row& row, std::span<const Row> below, bool likely) {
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
  return likely && !values && !recurs && std::ranges::any_of(row.cells, is_word);
}

/// The fullest row that has the expected names and looks the part. Failing that, the last row that does either before
/// the table begins: a title is narrower than the table, or else mostly empty.
const Row* find_header(const Sample& sample, const Expectation& expected) {
  const std::span rows = sample.rows;
  const Row *named = nullptr, *at_top = nullptr;
  const auto filled = [](const Row& row) { return std::ranges::count_if(row.cells, is_filled); };
  bool begun = false;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Row& row = rows[index];
    if (row.cells.size() != sample.usual_width) continue;
    if (begun && ((named != nullptr && filled(row) <= filled(*named)) || std::ranges::any_of(row.cells, is_value)))
      continue;
    const bool has_names = holds_all(row, expected.names);
    const bool looks = (has_names || !begun) && looks_like_header(row, rows.subspan(index + 1), expected.likely);
    if (has_names && looks && (named == nullptr || filled(row) > filled(*named))) named = &row;
    const bool begins = !begun && 2 * filled(row) > std::ssize(row.cells);
    if (!begun && (has_names || looks || (begins && expected.required))) at_top = &row;
    begun |= begins;
  }
  return named != nullptr ? named : at_top;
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

/// Its extension is all that tells the readers apart.
bool looks_like_libsvm(const Row& row) {
  const std::string_view line = row.cells.front();
  const std::size_t space = line.find(' '), colon = line.find(':', space);
  if (row.cells.size() > 1 || colon == std::string_view::npos) return false;
  const std::string_view index = trim(line.substr(space, colon - space));
  return parse_cell(line.substr(0, space)).is_plain() && (index == "qid" || parse_whole(index));
}

Layout layout_of(const TextFile& file, const Sample& sample, const Row* header) {
  const Row& first = header != nullptr ? *header : sample.rows.front();
  file.check_row(first.start, first.after);
  if (first.cells.size() > max_columns) {
    refuse(file.place(first.start), "the row has more than the limit of ", max_columns,
           " columns; check the file's line ends");
  }
  if (const auto row = std::ranges::find_if(sample.rows, looks_like_libsvm); row != sample.rows.end()) {
    refuse(file.place(row->start), "the line looks like LibSVM; give the file the extension .svm");
  }
  Layout layout = {.delimiter = sample.delimiter, .width = first.cells.size(), .first_row = first.start};
  if (header != nullptr) {
    for (const std::string_view cell : header->cells) layout.header.push_back(file.name_in(cell));
    layout.warnings = doubts_about(*header, sample.rows, file);
  } else if (counts_from_zero(first)) {
    layout.warnings.push_back(
        join(file.place(first.start), ": 0, 1, 2, ... is taken as data; delete it if it is a header"));
  }
  // Editors leave empty lines at the end, and in a table of one column these would count as rows.
  const std::string_view body = header != nullptr ? header->after.rest() : sample.text;
  layout.body = body.substr(0, body.find_last_not_of(layout.width == 1 ? " \t\r\n" : " \r\n") + 1);
  if (const char* totals = find_totals(layout.body, sample)) {
    layout.warnings.push_back(
        join(file.place(totals), ": the last row looks like totals; delete it unless it is data"));
  }
  return layout;
}

Texts describe(const Layout& layout) {
  Texts texts = {join(count_of(static_cast<std::int64_t>(layout.width), "column"), " separated by ",
                      layout.delimiter == '\t' ? "tabs" : in_quotes({&layout.delimiter, 1})),
                 layout.header.empty() ? "no header" : "a header"};
  for (const std::string& name : layout.header) texts.push_back(join("\"", name, "\" as column ", texts.size() - 1));
  return texts;
}

}  // namespace

Layout find_layout(const Request& request, const TextFile& file) {
  const Peers& peers = request.peers();
  const Sample sample = take_best_sample(file.text());
  check_has_rows(request, std::ssize(sample.rows));
  const Row* header = find_header(sample, expectation_of(request));
  if (peers.size == 1 || is_shared(peers, request.source.path)) return layout_of(file, sample, header);

  // A few rows can mislead, so of the ranks' own files, the one with the longest sample says whether there is a header.
  const std::vector<std::size_t> lengths = gather(peers, sample.rows.size());
  const auto leader = std::ranges::max_element(lengths) - lengths.begin();
  Layout layout = sample.rows.empty() ? Layout() : layout_of(file, sample, header);
  const Layout leading = {.delimiter = gather(peers, layout.delimiter)[leader],
                          .width = gather(peers, layout.width)[leader],
                          .header = gather_texts(peers, leader == peers.rank ? layout.header : Texts())[leader],
                          .body = file.text().substr(0, 0)};
  const auto repeats_header = [&](const Row& row) {
    return std::ranges::equal(row.cells, leading.header, {}, cell_name);
  };
  if (sample.rows.empty()) {
    layout = leading;
  } else if (const auto same = std::ranges::find_if(sample.rows, repeats_header); same != sample.rows.end()) {
    layout = layout_of(file, sample, &*same);
  } else if (leading.header.empty() && header != nullptr && std::ranges::any_of(header->cells, is_value)) {
    layout = layout_of(file, sample, nullptr);
  }
  check_same_columns(peers, file.name(), describe(layout));
  for (const Texts& warnings : gather_texts(peers, std::exchange(layout.warnings, {}))) {
    layout.warnings.insert(layout.warnings.end(), warnings.begin(), warnings.end());
  }
  return layout;
}

}  // namespace cli
