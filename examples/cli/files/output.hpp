// Writes predictions.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "files/dataset.hpp"

namespace cli {

/// All that is known of an output besides its numbers.
struct Results {
  std::int64_t rows = 0;
  std::vector<std::string> names{};    ///< Of the columns of numbers. Parquet and a header need them.
  std::span<const KeptColumn> kept{};  ///< They come before those.
  std::span<const std::string>
      classes{};        ///< If there are any, the numbers are their codes, and their names are written.
  bool whole = false;   ///< Whether the numbers are integers.
  bool header = false;  ///< Whether text has one.
};

using AddRows = std::function<void(std::span<const float> cells, std::int64_t columns)>;

/// Writes the row-major batches that `produce` adds, in the format of the path's extension, and otherwise as CSV. An
/// empty path means standard output. A failed write leaves an existing file as it was.
void write_results(const std::filesystem::path& path, const Results& results,
                   const std::function<void(const AddRows&)>& produce);

}  // namespace cli
