// The CPU's form of a forest: nodes of 8 bytes, which test a row's keys, and groups of trees to go down side by side.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/model/detail/predict/walk.hpp>

namespace hedgerow::inline v1::detail {

/// A leaf is its own right child, and its slot holds the last key, which is below no bound. So a walk that has reached
/// one stays there, and several can go down together without a test for each.
struct alignas(8) CompactNode {
  static constexpr std::uint32_t leaf_slot = 0, categorical = 0x8000, most_in_group = 0x10000;

  std::uint32_t bound;
  std::uint16_t slot;   // from 1, with the flag `categorical`
  std::uint16_t right;  // counted from the group's first node

  /// Most trees have no categorical split, and need not look for one.
  template <bool Categorical>
  bool sends_left(const Key* keys, const std::uint32_t* sets) const {
    const Key key = keys[Categorical ? slot % categorical : slot];
    const std::uint32_t below = key < bound ? 1 : 0;
    if constexpr (Categorical) {
      // Both tests are made, a numeric split's on the empty set, since a branch would be mispredicted.
      const std::uint32_t by_set = slot / categorical, set = bound * by_set;
      const std::uint32_t outside = KeySet{sets + set}.holds(key) ? 0 : 1;
      return (outside & (by_set | below)) != 0;
    } else {
      return below != 0;
    }
  }
};

/// Down to this depth, asking whether all the walks have arrived costs more than it saves.
inline constexpr int unchecked_depth = 8;

/// Consecutive trees of one output. A spare lane walks the first tree again, under a number that is in no range.
template <int Lanes>
struct alignas(16) TreeGroup {
  std::int32_t numbers[Lanes] = {};
  std::uint16_t roots[Lanes] = {};
  Index first_node = 0;
  std::int32_t nodes = 0, output = 0, last_number = 0;
  std::int16_t depth = 0;
  bool categorical = false;

  bool meets(const TreeRange& range) const { return numbers[0] < range.end && last_number >= range.begin; }
};

template <int Lanes>
struct CompactView {
  std::span<const TreeGroup<Lanes>> groups;
  const CompactNode* nodes;  // numbered as the packed ones are
  std::span<const Slot> slots;
  const std::int32_t* ids;
  const std::uint32_t* sets;
};

/// Holds nothing for a forest that has too many slots or too large a tree, which the reference walk then takes.
template <Backend BackendT, int Lanes>
class CompactWalk : public ReferenceWalk<BackendT> {
 public:
  /// `most_slots` counts the leaves' slot too, and must not reach the flag `categorical`.
  CompactWalk(DeviceContext<BackendT>& context, const Packing& packing, Index most_slots)
      : ReferenceWalk<BackendT>(context, packing), groups_(context), nodes_(context), slots_(context) {
    const HostArray<Slot> slots = packing.slots();
    if (length(slots) >= most_slots) return;
    HostArray<TreeGroup<Lanes>> groups;
    HostArray<CompactNode> nodes;
    for (std::size_t t = 0, lane = 0; t < packing.trees.size(); ++t, ++lane) {
      const PackedTree& tree = packing.trees[t];
      const std::size_t size = packing.nodes_of(t).size();
      if (size > CompactNode::most_in_group || tree.number > INT32_MAX) return;
      if (t == 0 || lane == Lanes || groups.back().output != tree.output ||
          groups.back().nodes + size > CompactNode::most_in_group) {
        groups.push_back(TreeGroup<Lanes>{.first_node = tree.first_node, .output = tree.output});
        std::fill_n(groups.back().numbers, Lanes, -1);
        lane = 0;
      }
      groups.back().numbers[lane] = groups.back().last_number = static_cast<std::int32_t>(tree.number);
      groups.back().roots[lane] = static_cast<std::uint16_t>(groups.back().nodes);
      add_nodes(packing.nodes_of(t), slots, groups.back(), nodes);
    }
    groups_ = Buffer(context, groups);
    nodes_ = Buffer(context, nodes);
    slots_ = Buffer(context, slots);
  }

 protected:
  bool is_compact() const { return groups_.size() > 0; }
  CompactView<Lanes> view() const {
    return {groups_.span(), nodes_.data(), slots_.span(), this->packed().ids, this->packed().sets};
  }

 private:
  static void add_nodes(std::span<const PackedNode> tree, const HostArray<Slot>& slots, TreeGroup<Lanes>& group,
                        HostArray<CompactNode>& nodes) {
    HostArray<std::int16_t> depths(tree.size());
    for (Index at = 0; at < length(tree); ++at) {
      const PackedNode& node = tree[at];
      if (node.is_leaf()) {
        nodes.push_back({node.bound, CompactNode::leaf_slot, static_cast<std::uint16_t>(group.nodes + at)});
        continue;
      }
      Index slot = 1 + place_in(slots, node.slot);
      if (node.is_categorical()) slot += CompactNode::categorical;
      nodes.push_back(
          {node.bound, static_cast<std::uint16_t>(slot), static_cast<std::uint16_t>(group.nodes + node.right)});
      depths[node.right] = depths[node.right + 1] = static_cast<std::int16_t>(depths[at] + 1);
      group.categorical = group.categorical || node.is_categorical();
    }
    group.depth = max(group.depth, depths.back());
    group.nodes += static_cast<std::int32_t>(tree.size());
  }

  Buffer<TreeGroup<Lanes>, BackendT> groups_;
  Buffer<CompactNode, BackendT> nodes_;
  Buffer<Slot, BackendT> slots_;
};

}  // namespace hedgerow::inline v1::detail
