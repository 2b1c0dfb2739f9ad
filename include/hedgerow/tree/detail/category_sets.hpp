// Bringing the category sets of a tree's splits to the host, a level at a time.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

/// As bits, the sets of a deep tree could take far more memory than the few codes in each.
class CategorySets {
 public:
  /// `bits` has `words` words for each node of the level that begins at `first_id`.
  void add_level(Index first_id, std::span<const std::uint32_t> bits, Index words) {
    for (Index at = 0; at < length(bits); ++at) {
      for (std::uint32_t word = bits[at]; word != 0; word &= word - 1) {
        if (ids_.empty() || ids_.back() != first_id + at / words) {
          ids_.push_back(first_id + at / words);
          sets_.emplace_back();
        }
        sets_.back().push_back(static_cast<std::int32_t>(at % words * 32 + std::countr_zero(word)));
      }
    }
  }

  Tree attach_to(std::vector<TreeNode> nodes) && {
    for (std::size_t set = 0; set < ids_.size(); ++set) nodes[ids_[set]].categories = static_cast<std::int32_t>(set);
    return Tree{.nodes = std::move(nodes), .category_sets = std::move(sets_)};
  }

 private:
  std::vector<Index> ids_;
  std::vector<std::vector<std::int32_t>> sets_;
};

}  // namespace hedgerow::inline v1::detail
