// Turns rows of delimited text into cells of the dataset. This is where a read spends its time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "files/columns/name_ranks.hpp"
#include "files/columns/narrowing.hpp"
#include "files/delimited/census.hpp"
#include "files/delimited/layout.hpp"
#include "files/delimited/shares.hpp"
#include "files/ranks/group_bounds.hpp"

namespace cli {

/// What one share holds in one column.
struct Findings {
  std::size_t quiet_length = SIZE_MAX;  ///< Plain numbers up to this length need no watching.
  Census census;
  /// Each distinct cell that was read as a name, with its rank by first sight. True codes need every share's names,
  /// so until then the dataset holds the bits of the rank.
  NameRanks ranks;
  bool wide = false;  ///< Whether a watched column has a wide cell.
};

/// Fills the share's rows of each column that is not ignored. Refuses a row that is ragged or badly quoted.
std::vector<Findings> parse_rows(const TextFile& file, const Layout& layout, std::span<const Column> columns,
                                 const Share& share, Skip skip, NarrowingLog& log);

/// Makes the same refusals for the first `rows` rows of `text`, and stores nothing.
void check_rows(const TextFile& file, const Layout& layout, std::string_view text, std::int64_t rows, Skip skip);

/// Passes the row at the scanner, and reads only its group and whether it has its labels. Refuses nothing.
RowKeys take_keys(const TextFile& file, const Layout& layout, std::span<const Column> columns, Scanner& scanner);

}  // namespace cli
