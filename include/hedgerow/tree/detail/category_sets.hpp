// Bringing the category sets of a tree's splits to the host, a level at a time.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/keyed.hpp>
#include <hedgerow/core/detail/span.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

/// As bits, the sets of a deep tree could take far more memory than the few codes in each.
class CategorySets {
 public:
  /// `bits` has `words` words for each node of the level that begins at `first_id`.
  void add_level(Index first_id, Span<const std::uint32_t> bits, Index words) {
    for (Index at = 0; at < length(bits); ++at) {
      for (std::uint32_t word = bits[at]; word != 0; word &= word - 1) {
        members_.push_back({first_id + at / words, at % words * 32 + std::countr_zero(word)});
      }
    }
  }

  Tree attach_to(std::vector<TreeNode> nodes) const {
    Tree tree{.nodes = std::move(nodes)};
    std::vector<std::int32_t> set;
    for (std::size_t at = 0; at < members_.size(); ++at) {
      const auto [id, code] = members_[at];
      set.push_back(static_cast<std::int32_t>(code));
      if (at + 1 < members_.size() && members_[at + 1].key == id) continue;
      tree.nodes[id].categories = static_cast<std::int32_t>(tree.category_sets.size());
      tree.category_sets.push_back(set);
      set.clear();
    }
    return tree;
  }

 private:
  HostArray<Keyed> members_;  // a node's id, and one of its codes
};

}  // namespace hedgerow::inline v1::detail
