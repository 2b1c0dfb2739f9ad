// Walks on the CPU.
//
// One walk is a chain of loads that each wait for the last, so eight run side by side: eight rows in one tree, or where
// rows are few or wide, one row in eight trees. The rows' keys are on the stack, so nothing is allocated.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include <hedgerow/backend/cpu/cpu.hpp>
#include <hedgerow/model/detail/compact_trees.hpp>

namespace hedgerow::inline v1::detail {

template <>
class Walk<Cpu> : CompactWalk<Cpu, 8> {
 public:
  Walk(DeviceContext<Cpu>& context, const Packing& packing) : CompactWalk(context, packing, tile_keys) {}

  void run(const WalkWork& work) const {
    if (!is_compact()) return PlainWalk::run(work);
    const View forest = view();
    const Index rows = work.out.rows,
                tile_rows = lanes * lesser(lane_keys / (length(forest.slots) + 1), most_lane_rows);
    const Index grain = divide_up(least_walks, lanes * greater<Index>(1, work.range.end - work.range.begin));
    context().backend().for_each_share(divide_up(rows, lanes), grain, [&](Share eights) {
      const Index end = lesser(rows, eights.end * lanes), tiled_end = tile_rows > 0 ? end - end % lanes : 0;
      Index row = eights.begin * lanes;
      for (; row < tiled_end; row = lesser(row + tile_rows, tiled_end))
        walk_tile(forest, work, row, lesser(tile_rows, tiled_end - row));
      for (; row < end; ++row) walk_row(forest, work, row);
    });
  }

 private:
  static constexpr int lanes = 8;
  static constexpr Index lane_keys = 1024 + 16;  // the padding keeps the lanes out of one cache set
  static constexpr Index tile_keys = lanes * lane_keys, most_lane_rows = 16;
  static constexpr Index least_walks = 4096;  // fewer are not worth handing to another core

  using View = CompactView<lanes>;
  using Group = TreeGroup<lanes>;

  /// Unrolled at any level of optimisation, which keeps the lanes in registers.
  template <class Step, int... Lane>
  [[gnu::always_inline]] static void each_lane(const Step& step, std::integer_sequence<int, Lane...>) {
    (step(Lane), ...);
  }
  static constexpr std::make_integer_sequence<int, lanes> all{};

  /// Takes each lane from `root_of(lane)` to `arrive(lane, leaf)`. The lanes' keys are `KeyStride` apart.
  template <bool Categorical, Index KeyStride, class RootOf, class Arrive>
  static void descend(const View& forest, const Group& group, const Key* keys, RootOf root_of, Arrive arrive) {
    const CompactNode* nodes = forest.nodes + group.first_node;
    std::size_t at[lanes];
    each_lane([&](int lane) { at[lane] = root_of(lane); }, all);
    const auto step = [&](int lane) __attribute__((always_inline)) {
      const auto key_in = [own = keys + lane * KeyStride](std::size_t slot) { return own[slot]; };
      const CompactNode& node = nodes[at[lane]];
      at[lane] = node.right + (node.sends_left<Categorical>(key_in, forest.sets) ? 1U : 0U);
    };
    for (int level = 1, depth = group.depth; level <= depth; ++level) {
      each_lane(step, all);
      if (level < unchecked_depth || level == depth) continue;
      std::uint32_t any_split = 0;
      each_lane([&](int lane) { any_split |= nodes[at[lane]].slot; }, all);
      if (any_split == CompactNode::leaf_slot) break;
    }
    each_lane([&](int lane) { arrive(lane, group.first_node + static_cast<Index>(at[lane])); }, all);
  }

  template <Index KeyStride, class RootOf, class Arrive>
  static void descend(const View& forest, const Group& group, const Key* keys, RootOf root_of, Arrive arrive) {
    if (group.categorical) return descend<true, KeyStride>(forest, group, keys, root_of, arrive);
    descend<false, KeyStride>(forest, group, keys, root_of, arrive);
  }

  static void read_keys(const View& forest, const WalkWork& work, Index row, Key* keys) {
    keys[CompactNode::leaf_slot] = last_key;
    work.features.read_keys(row, forest.slots, keys + 1, 1);
  }

  static float* cell_of(const WalkWork& work, const Group& group, int tree, Index row) {
    return &work.out(row, work.leaves ? group.numbers[tree] - work.range.begin : group.output);
  }

  static float updated(float cell, const View& forest, bool leaves, Index leaf) {
    return leaves ? static_cast<float>(forest.ids[leaf]) : cell + std::bit_cast<float>(forest.nodes[leaf].bound);
  }

  /// The keys are laid out [lane][the lane's rows][slot].
  static void walk_tile(const View& forest, const WalkWork& work, Index first_row, Index rows) {
    alignas(64) Key keys[tile_keys];
    const Index slots = length(forest.slots) + 1, stride = work.out.row_stride;
    for (Index row = 0; row < rows; ++row)
      read_keys(forest, work, first_row + row, keys + row % lanes * lane_keys + row / lanes * slots);
    for (const Group& group : forest.groups) {
      for (int tree = 0; tree < lanes; ++tree) {
        if (!holds_tree(work.range, group.numbers[tree])) continue;
        for (Index eight = 0; eight < rows / lanes; ++eight) {
          const auto arrive = [&forest, cells = cell_of(work, group, tree, first_row + eight * lanes), stride,
                               leaves = work.leaves](int lane, Index leaf) {
            cells[lane * stride] = updated(cells[lane * stride], forest, leaves, leaf);
          };
          descend<lane_keys>(
              forest, group, keys + eight * slots, [root = group.roots[tree]](int) { return root; }, arrive);
        }
      }
    }
  }

  static void walk_row(const View& forest, const WalkWork& work, Index row) {
    alignas(64) Key keys[tile_keys];
    read_keys(forest, work, row, keys);
    for (const Group& group : forest.groups) {
      if (!group.meets(work.range)) continue;
      Index leaves[lanes];
      descend<0>(
          forest, group, keys, [&](int tree) { return group.roots[tree]; },
          [&](int tree, Index leaf) { leaves[tree] = leaf; });
      for (int tree = 0; tree < lanes; ++tree) {
        if (!holds_tree(work.range, group.numbers[tree])) continue;
        float* cell = cell_of(work, group, tree, row);
        *cell = updated(*cell, forest, work.leaves, leaves[tree]);
      }
    }
  }
};

}  // namespace hedgerow::inline v1::detail
