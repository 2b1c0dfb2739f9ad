// A second form of the groups whose trees are nearly full, in which a CPU need not load where a node's children are.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/model/detail/predict/compact_trees.hpp>

namespace hedgerow::inline v1::detail {

/// The roots are at `Lanes` and after, and the right and left children of node n at 2n and 2n + 1. An early leaf is
/// repeated down to the group's depth, where the bounds are the leaves' values.
struct PaddedGroup {
  const std::uint32_t* bounds = nullptr;  // null if the group has no such form
  const std::uint16_t* slots = nullptr;
};

template <int Lanes>
class PaddedTrees {
 public:
  PaddedTrees(DeviceContext<Cpu>& context, const CompactView<Lanes>& forest) : bounds_(context), slots_(context) {
    Index splits = 0;
    for (const TreeGroup<Lanes>& group : forest.groups) splits += splits_of(group);
    bounds_.reset(2 * splits);
    slots_.reset(splits);
    splits = 0;
    for (const TreeGroup<Lanes>& group : forest.groups) {
      groups_.push_back(
          pad(group, forest.nodes + group.first_node, bounds_.data() + 2 * splits, slots_.data() + splits));
      splits += splits_of(group);
    }
  }

  const PaddedGroup& operator[](std::size_t group) const { return groups_[group]; }

 private:
  /// 0 where padding would take several times the memory of the trees.
  static Index splits_of(const TreeGroup<Lanes>& group) {
    const Index splits = Index{Lanes} << min<int>(group.depth, 32);
    return group.categorical || splits > Index{2} * group.nodes + 512 ? 0 : splits;
  }

  static PaddedGroup pad(const TreeGroup<Lanes>& group, const CompactNode* nodes, std::uint32_t* bounds,
                         std::uint16_t* slots) {
    const Index splits = splits_of(group);
    if (splits == 0) return {};
    HostArray<CompactNode> heap(2 * splits);
    for (int lane = 0; lane < Lanes; ++lane) heap[Lanes + lane] = nodes[group.roots[lane]];
    for (Index at = Lanes; at < splits; ++at) {
      slots[at] = heap[at].slot;
      heap[2 * at] = nodes[heap[at].right];
      heap[2 * at + 1] = nodes[heap[at].right + (heap[at].slot == CompactNode::leaf_slot ? 0 : 1)];
    }
    for (Index at = Lanes; at < 2 * splits; ++at) bounds[at] = heap[at].bound;
    return {bounds, slots};
  }

  HostArray<PaddedGroup> groups_;
  Buffer<std::uint32_t, Cpu> bounds_;
  Buffer<std::uint16_t, Cpu> slots_;
};

}  // namespace hedgerow::inline v1::detail
