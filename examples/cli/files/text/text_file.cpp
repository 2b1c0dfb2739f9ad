#include "files/text/text_file.hpp"

#include <utility>

#include "files/limits.hpp"
#include "files/messages.hpp"

namespace cli {

TextFile::TextFile(std::string name, std::string_view bytes) : name_(std::move(name)), text_(bytes) {
  if (text_.starts_with("\x93NUMPY")) refuse(name_, "this is an NPY file; give it the extension .npy");
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    recoded_ = from_utf16(bytes);
    if (!recoded_) refuse(name_, "the UTF-16 text is damaged or cut short; save the file again, best as UTF-8");
    text_ = *recoded_;
  }
  check_no_nul(text_.substr(0, 1024));  // archives, workbooks and Parquet files all have one near their start
  constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
  if (text_.starts_with(utf8_mark)) text_.remove_prefix(utf8_mark.size());
}

std::string TextFile::name_in(std::string_view cell) const {
  check_no_nul(cell);
  return cell_name(cell);
}

void TextFile::check_no_nul(std::string_view part) const {
  if (const std::size_t at = part.find('\0'); at != std::string_view::npos)
    refuse(place(&part[at]), "a NUL byte shows that this is not plain text; unpack the file or save it as UTF-8 text");
}

std::int64_t TextFile::line(const char* position) const {
  std::int64_t line = 1;
  char previous = 0;
  for (const char letter : text_.substr(0, position - text_.data())) {
    if (letter == '\r' || (letter == '\n' && previous != '\r')) ++line;
    previous = letter;
  }
  return line;
}

std::string TextFile::place(const char* position) const { return join(name_, ", line ", line(position)); }

void TextFile::check_row(const char* start, const Scanner& scanner) const {
  if (const char* quote = scanner.broken_quote()) {
    refuse(place(quote), "the quote that opens ", in_quotes({quote + 1, scanner.position()}),
           " does not close at the end of a cell; close it, and double any quote inside the cell");
  }
  check_length({start, scanner.position()});
}

void TextFile::check_length(std::string_view row) const {
  if (row.size() > max_row_bytes) {
    refuse(place(row), "the row is longer than the limit of ", max_row_bytes >> 20,
           " MiB; check the file's line ends, or save the table as .npy");
  }
}

}  // namespace cli
