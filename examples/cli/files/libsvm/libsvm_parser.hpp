// Turns lines of LibSVM, "label qid:7 index:value index:value # comment", into compressed rows.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "files/columns/narrowing.hpp"
#include "files/delimited/census.hpp"
#include "files/text/text_file.hpp"

namespace cli {

inline constexpr std::int64_t no_group = -1;

/// What a run of whole lines holds. Whether the rows agree on having labels and groups is judged once all are seen.
struct LibsvmRows {
  SparseMatrix matrix;               ///< `columns` is one more than the highest index written, kept or not.
  std::vector<float> labels;         ///< NaN for a row that has none.
  std::vector<std::int64_t> groups;  ///< `no_group` for a row that has none.
  Sighting surplus;                  ///< The entries left out for their high index. `first` is the row of the first.
  bool gave_up = false;              ///< At a wide value, as the watch asked.
};

/// What to do about values that may merge as floats.
struct WideWatch {
  bool gives_up = false;        ///< At the first.
  NarrowingLog* log = nullptr;  ///< Is shown every value.
  std::int64_t first_row = 0;
};

/// Takes lines from the front of `text` until one has more than spaces and a comment, and gives what it has.
/// Gives nothing when no row is left. Refuses a line that is too long.
std::string_view take_libsvm_row(const TextFile& file, std::string_view& text);

/// Parses part of the file's text, keeping the entries whose index is below `kept_columns`.
LibsvmRows parse_libsvm_rows(const TextFile& file, std::string_view text, std::int64_t kept_columns,
                             const WideWatch& watch = {});

}  // namespace cli
