// Finds the delimiter, the header and the data of delimited text from its first rows.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "files/columns/columns.hpp"
#include "files/text/text_file.hpp"

namespace cli {

struct Layout {
  char delimiter = ',';
  std::size_t width = 0;
  std::vector<std::string> header{};  ///< Empty if there is none.
  const char* first_row = nullptr;    ///< The row that set the width: the header, if there is one.
  std::string_view body{};            ///< From the first line of data to the end of the last.
  std::vector<std::string> warnings{};
};

/// The layout of this rank's file, with the warnings of all. All ranks call it. Refuses files whose columns differ.
Layout find_layout(const Request& request, const TextFile& file);

}  // namespace cli
