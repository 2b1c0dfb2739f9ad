// Moves the cuts between the ranks' shares of one file to where groups begin.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "files/dataset.hpp"

namespace cli {

/// Part of a file, in the format's own unit: bytes of text, or rows of an array.
struct Bounds {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::string_view of(std::string_view text) const { return text.substr(begin, end - begin); }
};

/// What the data file itself says of a row. A target's own file overrules it.
struct RowKeys {
  std::int64_t position = 0;  ///< Where the row begins, in the unit of Bounds.
  bool labelled = true;
  std::optional<std::int64_t> group{};
};

/// Each rank gives the group in which its share begins to the rank before it, and returns its new bounds.
/// The share has `rows` rows, and the file ends at `end`. `next_row` gives the share's rows in turn, and those after.
Bounds align_to_groups(const DatasetSource& source, std::int64_t rows, std::int64_t end,
                       const std::function<RowKeys()>& next_row);

}  // namespace cli
