#include "files/delimited/row_parser.hpp"

#include <bit>
#include <optional>

#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/text/short_number.hpp"

namespace cli {
namespace {

/// A group or a row id, which never passes through a float, or nothing if it is missing. A group may be any text.
[[gnu::noinline]] std::optional<std::int64_t> read_id(const TextFile& file, const Column& column,
                                                      std::string_view cell) {
  const std::string_view text = cell_text(cell);
  if (const std::optional<std::int64_t> id = parse_whole(text)) return id;
  if (parse_cell(text).spelling == Spelling::absent) return std::nullopt;
  if (column.role != Role::group) {
    refuse(column.cell_place(file.place(cell)), in_quotes(text),
           " is not an integer of 64 bits; number the rows, in digits alone");
  }
  return group_id_of(text);
}

[[gnu::noinline]] float add_name(const TextFile& file, const Column& column, std::string_view cell,
                                 Findings& findings) {
  // This only stops a hopeless column early. The exact count comes later, when spellings of a name are merged.
  const bool hopeless = findings.ranks.names().size() > 4 * max_names(column) && column.known_names == nullptr;
  if (hopeless) refuse_too_many_names(file.place(cell), column);
  return std::bit_cast<float>(findings.ranks.add(cell));
}

[[gnu::noinline]] void watch(const Cell& cell, std::string_view text, const Column& column, std::int64_t row,
                             Findings& findings, NarrowingLog& log) {
  if (column.logged) log.add(row, column.position, cell, text);
  if (!column.logged) findings.wide = is_wide(cell, text);
  if (findings.wide) findings.quiet_length = SIZE_MAX;
}

/// Takes the next cell only if it is a short number, bare or in quotes.
bool take_short_number(Scanner& scanner, bool comma_allowed, const Column& column, std::int64_t row, Findings& findings,
                       NarrowingLog& log) {
  if (column.content == Content::names) return false;
  std::string_view rest = scanner.rest();
  const bool quoted = rest.starts_with('"');
  if (quoted) rest.remove_prefix(1);
  const auto [cell, length] = parse_short_number(rest, quoted || comma_allowed);
  if (length == 0 || (quoted && !rest.substr(length).starts_with('"'))) return false;
  if (!scanner.skip_cell_of(quoted ? length + 2 : length)) return false;
  column.at(row) = cell.value;
  findings.census.add(cell.spelling, rest.substr(0, length));
  if (length > findings.quiet_length) watch(Cell(cell), rest.substr(0, length), column, row, findings, log);
  return true;
}

[[gnu::noinline]] void read_cell(const TextFile& file, std::string_view cell, const Column& column, std::int64_t row,
                                 Findings& findings, NarrowingLog& log) {
  const std::string_view text = cell_text(cell);
  if (text.empty()) {
    column.at(row) = missing;
  } else if (const std::optional<std::uint32_t> rank = findings.ranks.find(cell)) {
    // Most words are repeats, and finding one is quicker than ruling out all else that it might be.
    if (column.content != Content::names) findings.census.add(Spelling::word, text);
    column.at(row) = std::bit_cast<float>(*rank);
  } else if (column.content == Content::names) {
    column.at(row) = add_name(file, column, cell, findings);
  } else {
    const Cell parsed = parse_cell(text);
    findings.census.add(parsed.spelling, text);
    if (findings.quiet_length != SIZE_MAX) watch(parsed, text, column, row, findings, log);
    const bool is_name = parsed.spelling == Spelling::word && column.content == Content::either;
    column.at(row) = is_name ? add_name(file, column, cell, findings) : parsed.value;
  }
}

/// Passes what is left of the row at `start`, of which `cells` have been read, and refuses it if it is unsound.
[[gnu::noinline]] Scanner finish_row(const TextFile& file, const Layout& layout, const char* start, Scanner scanner,
                                     std::size_t cells) {
  for (; cells == 0 || scanner.in_row(); ++cells) scanner.next_cell();
  file.check_row(start, scanner);
  if (cells == layout.width) return scanner;
  refuse(file.place(start), "the row has ", count_of(static_cast<std::int64_t>(cells), "cell"), " but line ",
         file.line(layout.first_row), " has ", layout.width,
         "; give every row the same number, quote a cell that holds the delimiter, and delete any title or comment");
}

/// The scanner goes by value, and all but the slow paths are inlined, so that it stays in registers.
[[gnu::flatten]] Scanner parse_row(const TextFile& file, const Layout& layout, std::span<const Column> columns,
                                   Findings* findings, NarrowingLog& log, std::int64_t row, Scanner scanner) {
  const char* start = scanner.position();
  const bool comma_allowed = layout.delimiter != ',';
  std::size_t index = 0;
  do {
    const Column& column = columns[index];
    if (column.cells == nullptr) {
      const std::string_view cell = scanner.next_cell();
      if (column.ids) column.ids[row] = read_id(file, column, cell);
      continue;
    }
    if (take_short_number(scanner, comma_allowed, column, row, findings[index], log)) continue;
    read_cell(file, scanner.next_cell(), column, row, findings[index], log);
  } while (++index < columns.size() && scanner.in_row());
  const bool complete = index == columns.size() && !scanner.in_row();
  return complete && is_sound_row(start, scanner) ? scanner : finish_row(file, layout, start, scanner, index);
}

}  // namespace

std::vector<Findings> parse_rows(const TextFile& file, const Layout& layout, std::span<const Column> columns,
                                 const Share& share, Skip skip, NarrowingLog& log) {
  std::vector<Findings> findings(columns.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].watched) findings[index].quiet_length = columns[index].logged ? 0 : short_length;
  }
  Scanner scanner(share.text, layout.delimiter);
  for (std::int64_t row = share.first_row; scanner.find_row(skip); ++row) {
    scanner = parse_row(file, layout, columns, findings.data(), log, row, scanner);
  }
  return findings;
}

void check_rows(const TextFile& file, const Layout& layout, std::string_view text, std::int64_t rows, Skip skip) {
  for (Scanner scanner(text, layout.delimiter); rows > 0 && scanner.find_row(skip); --rows) {
    scanner = finish_row(file, layout, scanner.position(), scanner, 0);
  }
}

RowKeys take_keys(const TextFile& file, const Layout& layout, std::span<const Column> columns, Scanner& scanner) {
  RowKeys keys = {.position = scanner.position() - layout.body.data()};
  Scanner cells = scanner;
  for (const Column& column : columns) {
    const std::string_view cell = cells.next_cell();
    if (column.role == Role::group) keys.group = read_id(file, column, cell);
    if (column.role == Role::label && counts_as_missing(cell_name(cell), column)) keys.labelled = false;
    if (!cells.in_row()) break;
  }
  scanner.skip_row();
  return keys;
}

}  // namespace cli
