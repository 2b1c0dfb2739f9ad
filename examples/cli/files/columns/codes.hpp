// Gives category and class names their codes, whatever the file's format.
#pragma once

#include <string>
#include <vector>

#include "files/columns/columns.hpp"

namespace cli {

/// The names that the ranks found in one column. All ranks hold the same list, so they judge and code it alike. They
/// make it, and ask it for places, together.
class FoundNames {
 public:
  /// The file and row where this rank found one of its own names.
  using OwnPlace = std::function<std::string(std::size_t)>;

  /// `own` is in the order of the file, and may have a name more than once.
  FoundNames(const Peers& peers, const std::vector<std::string>& own, OwnPlace own_place);

  /// Each name once, in the order of the file.
  const std::vector<std::string>& names() const { return names_; }

  /// Where each of this rank's own names is in names().
  const std::vector<std::size_t>& own_indices() const { return own_indices_; }

  /// The file and row where one of names() was first found.
  std::string place(std::size_t index) const;

  /// The same, but returns only on the rank that found the name, which must then refuse it.
  std::string place_to_refuse(std::size_t index) const;

 private:
  struct Origin {
    int rank;
    std::size_t index;  ///< Among the distinct names of that rank.
  };

  const Peers& peers_;
  OwnPlace own_place_;
  std::vector<std::string> names_;
  std::vector<Origin> origins_;
  std::vector<std::size_t> own_indices_;
  std::vector<std::size_t> first_sights_;  ///< Where each distinct name of this rank first comes among its own.
};

/// The code of each of this rank's own names, or NaN for one that counts as missing. Names that the dataset's schema
/// lacks are added to it.
std::vector<float> code_names(const FoundNames& found, const Column& column, Use use, Dataset& dataset);

/// The text that a number would have in a CSV file, so that every format gives one model.
std::string name_of_number(double value);

/// Whether a name is one of the words for a missing cell, such as NA, and not one of the column's known names.
bool counts_as_missing(const std::string& name, const Column& column);

std::size_t max_names(const Column& column);

[[noreturn]] void refuse_too_many_names(const std::string& place, const Column& column);

/// Removes the categories that neither the model nor a row on any rank has, and closes up the codes.
/// A column that no row fills keeps them all.
void forget_unused_categories(const Request& request, Dataset& dataset);

}  // namespace cli
