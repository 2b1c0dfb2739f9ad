// Completes and checks the labels and all else that is not a feature, whatever the file's format.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "files/columns/columns.hpp"

namespace cli {

/// The file and the line or index of a row, for messages.
using RowPlace = std::function<std::string(std::int64_t row)>;

/// Loads the targets that have files of their own, refuses bad ones, and drops unlabelled rows if asked to.
/// All ranks call it, and it sets their totals.
void finish_targets(const Request& request, std::vector<Column> columns, const RowPlace& place, Dataset& dataset);

}  // namespace cli
