#include "files/row_parser.hpp"

#include <bit>
#include <optional>

#include "files/ids.hpp"
#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/short_number.hpp"

namespace cli {
namespace {

[[gnu::noinline]] float add_name(const TextFile& file, const Column& column, std::string_view cell,
                                 Findings& findings) {
  // This only stops a hopeless column early. The exact count comes later, when spellings of a name are merged.
  const bool hopeless = findings.ranks.names().size() > 4 * max_levels && column.known_names == nullptr;
  if (hopeless) refuse_too_many_names(file.place(cell), column);
  return std::bit_cast<float>(findings.ranks.add(cell));
}

/// Takes the next cell only if it is a short number, bare or in quotes.
std::optional<float> take_short_number(Scanner& scanner, bool comma_allowed, const Column& column, Census& census) {
  if (column.content == Content::names) return std::nullopt;
  std::string_view rest = scanner.rest();
  const bool quoted = rest.starts_with('"');
  if (quoted) rest.remove_prefix(1);
  const auto [cell, length] = parse_short_number(rest, quoted || comma_allowed);
  if (length == 0 || (quoted && !rest.substr(length).starts_with('"'))) return std::nullopt;
  if (!scanner.skip_cell_of(quoted ? length + 2 : length)) return std::nullopt;
  census.add(cell.spelling, rest.substr(0, length));
  return cell.value;
}

[[gnu::noinline]] float read_cell(const TextFile& file, const Column& column, std::string_view cell,
                                  Findings& findings) {
  const std::string_view text = cell_text(cell);
  if (text.empty()) return missing;
  // Most words are repeats, and finding one is quicker than ruling out all else that it might be.
  if (const std::optional<std::uint32_t> rank = findings.ranks.find(cell)) {
    if (column.content != Content::names) findings.census.add(Spelling::word, text);
    return std::bit_cast<float>(*rank);
  }
  if (column.content == Content::names) return add_name(file, column, cell, findings);
  const auto [spelling, value] = parse_cell(text);
  findings.census.add(spelling, text);
  const bool is_name = spelling == Spelling::word && column.content == Content::either;
  return is_name ? add_name(file, column, cell, findings) : value;
}

/// Passes what is left of the row at `start`, of which `cells` have been read, and refuses it if it is unsound.
[[gnu::noinline]] Scanner finish_row(const TextFile& file, const Layout& layout, const char* start, Scanner scanner,
                                     std::size_t cells) {
  for (; cells == 0 || scanner.in_row(); ++cells) scanner.next_cell();
  file.check_row(start, scanner);
  if (cells == layout.width) return scanner;
  refuse(file.place(start), "the row has ", count_of(static_cast<std::int64_t>(cells), "cell"), " but line ",
         file.line(layout.first_row), " has ", layout.width,
         "; give every row the same number, and put quotes around a cell that holds the delimiter");
}

/// The scanner goes by value, and all but the slow paths are inlined, so that it stays in registers.
[[gnu::flatten]] Scanner parse_row(const TextFile& file, const Layout& layout, std::span<const Column> columns,
                                   Findings* findings, std::int64_t row, Scanner scanner) {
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
    const std::optional<float> number = take_short_number(scanner, comma_allowed, column, findings[index].census);
    column.at(row) = number ? *number : read_cell(file, column, scanner.next_cell(), findings[index]);
  } while (++index < columns.size() && scanner.in_row());
  const bool complete = index == columns.size() && !scanner.in_row();
  return complete && is_sound_row(start, scanner) ? scanner : finish_row(file, layout, start, scanner, index);
}

}  // namespace

std::vector<Findings> parse_rows(const TextFile& file, const Layout& layout, std::span<const Column> columns,
                                 const Share& share, Skip skip) {
  std::vector<Findings> findings(columns.size());
  Scanner scanner(share.text, layout.delimiter);
  for (std::int64_t row = share.first_row; scanner.find_row(skip); ++row) {
    scanner = parse_row(file, layout, columns, findings.data(), row, scanner);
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
