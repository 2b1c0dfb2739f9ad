// Gives category and class names their codes, whatever the file's format.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "files/columns.hpp"

namespace cli {

/// The names found in one column, in the order of the file. A name may come more than once.
struct FoundNames {
  std::vector<std::string> names;
  std::function<std::string(std::size_t)> place;  ///< The file and row where each was found.
};

/// The code of each name, or NaN for one that counts as missing. If the column has no known names, they are learnt
/// and stored in the dataset's schema.
std::vector<float> code_names(const FoundNames& found, const Column& column, Dataset& dataset);

[[noreturn]] void refuse_too_many_names(const std::string& place, const Column& column);

/// Removes the categories that no row has, and closes up the codes. A column that no row fills keeps them all.
void forget_unused_categories(Dataset& dataset);

}  // namespace cli
