// From a value's key to its counter, through the cells of the sketch's earlier passes.
#pragma once

#include <cstdint>

#include <hedgerow/core/detail/indices.hpp>
#include <hedgerow/core/detail/keys.hpp>

namespace hedgerow::inline v1::detail {

/// A cell of an earlier pass. If it was divided, a key's child is `offset + (key >> shift)`.
struct alignas(8) TrieNode {
  static constexpr std::uint32_t settled = ~0U;
  std::uint32_t shift = settled;
  std::uint32_t offset = 0;

  /// It is after this node, which is `at`, whatever the key.
  HEDGEROW_HOST_DEVICE std::uint32_t child(std::uint32_t at, Key key) const {
    return max(at + 1, offset + (key >> shift % 32));
  }
};

/// Its nodes are a root for each feature and then the counters of each pass that has ended. This pass's counters are
/// numbered as if they followed.
struct KeyTrie {
  TrieNode* nodes;
  std::uint32_t size;

  /// A key that earlier passes never saw ends in the wrong place, which the caller must allow for, but it does end.
  HEDGEROW_HOST_DEVICE std::uint32_t descend(Index root, Key key) const {
    auto at = static_cast<std::uint32_t>(root);
    while (at < size) {
      const TrieNode node = nodes[at];
      if (node.shift == TrieNode::settled) break;
      at = node.child(at, key);
    }
    return at;
  }

  /// It is beyond all counters if the key's cell is settled.
  HEDGEROW_HOST_DEVICE std::uint32_t counter_of(Index root, Key key) const { return descend(root, key) - size; }

  /// Gives the settled cell whose lowest key is `min` a counter for each value of `key >> shift`.
  HEDGEROW_HOST_DEVICE void divide(Index root, Key min, std::uint32_t shift, std::uint32_t first_counter) const {
    nodes[descend(root, min)] = TrieNode{shift, size + first_counter - (min >> shift)};
  }
};

}  // namespace hedgerow::inline v1::detail
