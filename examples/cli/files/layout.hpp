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

/// What all the files of one table have in common.
struct Dialect {
  char delimiter = ',';
  std::size_t width = 0;              ///< 0 if the file has no rows.
  std::vector<std::string> header{};  ///< Empty if there is none.

  bool operator==(const Dialect&) const = default;
};

struct Layout : Dialect {
  const char* first_row = nullptr;  ///< The row that set the width: the header, if there is one.
  std::string_view body;            ///< From the first line of data to the end of the last.
  std::size_t sampled_rows = 0;     ///< How many rows the findings rest on.
  std::vector<std::string> warnings;
};

/// `expected` is the dialect of another file of the same table. It settles what this file's rows leave in doubt.
Layout find_layout(const TextFile& file, const HeaderHints& hints, const Dialect* expected = nullptr);

}  // namespace cli
