// The words for the parts of a forest, which all its views share. Every result is safe to print.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "views/visits.hpp"

namespace cli {

using hedgerow::join;

/// To four significant digits, or to the unit where it has more.
std::string rounded(double number);

/// The first `most` of `count` items, joined by commas, and the number of the others.
template <class ItemAt>
std::string listed(hedgerow::Index count, hedgerow::Index most, ItemAt item_at) {
  std::string list;
  for (hedgerow::Index at = 0; at < std::min(count, most); ++at) list += join(at == 0 ? "" : ", ", item_at(at));
  return count <= most ? list : join(list, " and ", count - most, " more");
}

/// Such as "yes" or "no or missing": which rows go from a node's parent to it.
std::string answer_of(const Visit& visit);

/// Such as "gain 7.5, cover 10".
std::string statistics_of(const hedgerow::TreeNode& node);

struct Labels {
  const hedgerow::Forest& forest;
  std::vector<std::string> class_names;

  /// Its name, or one such as f3.
  std::string feature(hedgerow::Index number) const;

  /// Its name, or a code such as #3.
  std::string category(hedgerow::Index feature, hedgerow::Index code) const;

  /// Such as "Tree 4: round 2 of 5, output 1".
  std::string tree(hedgerow::Index number) const;

  /// A split's question or a leaf's values, with numbers that parse back exactly. A list gives its first `most` items.
  std::string node(const hedgerow::Tree& tree, hedgerow::Index number, hedgerow::Index most) const;
};

}  // namespace cli
