#include "files/delimited/scanner.hpp"

namespace cli {

bool Scanner::skip_if_blank(Skip skip) {
  Scanner ahead = *this;
  do {
    const std::string_view cell = ahead.next_cell();
    const bool blank = skip == Skip::blank_lines ? cell.empty() && !ahead.in_row() : cell_text(cell).empty();
    if (!blank) return false;
  } while (ahead.in_row());
  position_ = ahead.position_;
  return true;
}

std::string cell_name(std::string_view cell) {
  const bool quoted = cell.starts_with('"');
  std::string name;
  for (std::string_view rest = cell_text(cell); !rest.empty(); rest.remove_prefix(1)) {
    if (quoted && (rest.starts_with("\"\"") || rest.starts_with("\r\n"))) rest.remove_prefix(1);
    name += rest.front();
  }
  return to_utf8(name);
}

}  // namespace cli
