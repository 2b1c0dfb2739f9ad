// The nodes that a tree's root reaches. Any others were deleted, and hold stale values.
#pragma once

#include <cstdint>
#include <vector>

#include <hedgerow/model/forest.hpp>

namespace cli {

struct Visit {
  std::int32_t node = 0;
  std::int32_t parent = hedgerow::TreeNode::none;
  std::int32_t depth = 0;
  bool yes = false;      ///< Whether it takes the values below its parent's threshold, or in its parent's set.
  bool missing = false;  ///< Whether it takes its parent's missing values.
};

/// Depth first, with yes before no. The tree must have been checked.
inline std::vector<Visit> visits_of(const hedgerow::Tree& tree) {
  std::vector<Visit> visits;
  for (std::vector<Visit> pending(1); !pending.empty();) {
    const Visit visit = visits.emplace_back(pending.back());
    pending.pop_back();
    const hedgerow::TreeNode& node = tree.nodes[visit.node];
    if (node.is_leaf()) continue;
    for (const bool yes : {false, true}) {
      const bool left = yes != node.is_categorical();
      pending.push_back(Visit{.node = left ? node.left : node.right,
                              .parent = visit.node,
                              .depth = visit.depth + 1,
                              .yes = yes,
                              .missing = left == node.missing_left});
    }
  }
  return visits;
}

}  // namespace cli
