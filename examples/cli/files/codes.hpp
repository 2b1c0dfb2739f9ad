// Gives category and class names their codes, whatever the file's format.
#pragma once

#include <string>
#include <vector>

#include "files/columns.hpp"
#include "files/found_names.hpp"

namespace cli {

/// The code of each of this rank's own names, or NaN for one that counts as missing. If the column has no known names,
/// they are learnt and stored in the dataset's schema.
std::vector<float> code_names(const FoundNames& found, const Column& column, Dataset& dataset);

/// Whether a name is one of the words for a missing cell, such as NA, and not one of the column's known names.
bool counts_as_missing(const std::string& name, const Column& column);

[[noreturn]] void refuse_too_many_names(const std::string& place, const Column& column);

/// Removes the categories that no row on any rank has, and closes up the codes.
/// A column that no row fills keeps them all.
void forget_unused_categories(const Peers& peers, Dataset& dataset);

}  // namespace cli
