// Finds the delimiter, the header and the data of delimited text from its first rows.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "files/text_file.hpp"

namespace cli {

/// What the caller knows of the header.
struct HeaderHints {
  std::vector<std::string> names;  ///< Names that it should hold, or lists of them joined by commas.
  bool header_likely = true;       ///< Settles a table of words alone, where nothing else sets a header apart.
};

struct Layout {
  char delimiter = ',';
  std::size_t width = 0;
  const char* first_row = nullptr;  ///< The row that set the width: the header, if there is one.
  std::vector<std::string> header;  ///< Empty if there is none.
  std::string_view body;            ///< From the first line of data to the end of the last.
  std::vector<std::string> warnings;
};

Layout find_layout(const TextFile& file, const HeaderHints& hints);

}  // namespace cli
