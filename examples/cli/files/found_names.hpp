// The category or class names that the ranks found in one column.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "files/peers.hpp"

namespace cli {

/// All ranks hold the same list, so they judge and code it alike. They make it, and ask it for places, together.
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

}  // namespace cli
