// Walks on the CPU.
//
// One walk is a chain of loads that each wait for the last, so eight run side by side: eight rows in one tree, or where
// rows are few or wide, one row in eight trees. The rows' keys are on the stack, so nothing is allocated.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/model/detail/predict/padded_trees.hpp>
#include <hedgerow/model/detail/predict/row_keys.hpp>

namespace hedgerow::inline v1::detail {

inline constexpr int cpu_lanes = 8;

/// Unrolled by hand, which keeps the lanes in registers.
template <class Step>
void each_lane(const Step& step) {
  static_assert(cpu_lanes == 8);
  step(0), step(1), step(2), step(3), step(4), step(5), step(6), step(7);
}

/// The way down a PaddedGroup, in which a child's place is computed. In this and in ByLinks, `update` gives a cell of
/// the output the effect of a leaf.
struct ByPlace {
  static constexpr bool may_end_early = false;
  PaddedGroup nodes;

  std::size_t root(int tree) const { return cpu_lanes + tree; }
  void update(float& cell, std::size_t leaf) const { cell += std::bit_cast<float>(nodes.bounds[leaf]); }

  std::size_t next(std::size_t at, const Key* keys) const {
    const Key &key = keys[nodes.slots[at]], bound = nodes.bounds[at];
#ifdef HEDGEROW_DETAIL_X86
    // Compilers take twice the instructions for this, and a quarter longer.
    asm("cmp {%2, %1|%1, %2}; adc %0, %0" : "+r"(at) : "m"(key), "r"(bound) : "cc");
    return at;
#else
    return 2 * at + (key < bound ? 1 : 0);
#endif
  }
};

/// The way down any other group, in which a child's place is loaded from its parent.
template <bool Categorical>
struct ByLinks {
  static constexpr bool may_end_early = true;
  const CompactNode* nodes;
  const std::uint16_t* roots;
  const std::uint32_t* sets;
  const std::int32_t* ids;  // null unless the leaves' numbers are wanted

  std::size_t root(int tree) const { return roots[tree]; }
  void update(float& cell, std::size_t leaf) const {
    cell = ids != nullptr ? static_cast<float>(ids[leaf]) : cell + std::bit_cast<float>(nodes[leaf].bound);
  }

  std::size_t next(std::size_t at, const Key* keys) const {
    return nodes[at].right + (nodes[at].sends_left<Categorical>(keys, sets) ? 1U : 0U);
  }
};

/// Moves the lanes from their roots to their leaves. Their keys are `KeyStride` apart.
template <Index KeyStride, class Way>
void descend(const Way& way, int depth, const Key* keys, std::size_t (&at)[cpu_lanes]) {
  const auto step = [&](int lane) { at[lane] = way.next(at[lane], keys + lane * KeyStride); };
  if (depth == 0) return;
  each_lane(step);  // apart from the others, since rows in one tree share the loads of its root
  for (int level = 1; level < depth; ++level) {
    if constexpr (Way::may_end_early) {
      std::uint32_t any_split = 0;
      if (level >= unchecked_depth) each_lane([&](int lane) { any_split |= way.nodes[at[lane]].slot; });
      if (level >= unchecked_depth && any_split == CompactNode::leaf_slot) return;
    }
    each_lane(step);
  }
}

template <std::same_as<Cpu> BackendT>
class Walk<BackendT> : CompactWalk<Cpu, cpu_lanes> {
 public:
  Walk(DeviceContext<Cpu>& context, const Packing& packing)
      : CompactWalk(context, packing, tile_keys), forest_(view()), padded_(context, forest_), keys_(forest_.slots) {}

  void run(const WalkWork& work) const {
    if (!is_compact()) return ReferenceWalk::run(work);
    const Index rows = work.out.rows, tile_rows = lanes * min(lane_keys / keys_.width(), most_lane_rows);
    const Index grain = divide_up(least_walks, lanes * max<Index>(1, work.range.end - work.range.begin));
    const auto walk = [&](Share eights) {
      const Index end = min(rows, eights.end * lanes), tiled_end = tile_rows > 0 ? end - end % lanes : 0;
      Index row = eights.begin * lanes;
      for (; row < tiled_end; row = min(row + tile_rows, tiled_end))
        walk_tile(work, row, min(tile_rows, tiled_end - row));
      for (; row < end; ++row) walk_row(work, row);
    };
    set_margins(work);
    context().backend().for_each_share(divide_up(rows, lanes), walk, grain);
    transform_margins(work);
  }

 private:
  static constexpr int lanes = cpu_lanes;
  static constexpr Index lane_keys = 1024 + 16;  // the padding keeps the lanes out of one cache set
  static constexpr Index tile_keys = lanes * lane_keys, most_lane_rows = 16;
  static constexpr Index least_walks = 4096;  // fewer are not worth handing to another core

  using Group = TreeGroup<lanes>;

  /// Calls `visit(group, way)` on each group that has trees of the range.
  template <class Visit>
  void for_each_group(const WalkWork& work, const Visit& visit) const {
    for (std::size_t number = 0; number < forest_.groups.size(); ++number) {
      const Group& group = forest_.groups[number];
      if (!group.meets(work.range)) continue;
      const CompactNode* nodes = forest_.nodes + group.first_node;
      const std::int32_t* ids = work.leaves ? forest_.ids + group.first_node : nullptr;
      if (group.categorical) {
        visit(group, ByLinks<true>{nodes, group.roots, forest_.sets, ids});
      } else if (work.leaves || padded_[number].bounds == nullptr) {
        visit(group, ByLinks<false>{nodes, group.roots, forest_.sets, ids});
      } else {
        visit(group, ByPlace{padded_[number]});
      }
    }
  }

  static float& cell_of(const WalkWork& work, const Group& group, int tree, Index row) {
    return work.out(row, work.leaves ? group.numbers[tree] - work.range.begin : group.output);
  }

  /// The keys are laid out [lane][the lane's rows][slot].
  void walk_tile(const WalkWork& work, Index first_row, Index rows) const {
    alignas(64) Key keys[tile_keys];
    for (Index row = 0; row < rows; ++row)
      keys_.read(work.features, first_row + row, keys + row % lanes * lane_keys + row / lanes * keys_.width());
    for_each_group(work, [&](const Group& group, auto way) {
      for (int tree = 0; tree < lanes; ++tree) {
        if (!holds_tree(work.range, group.numbers[tree])) continue;
        walk_rows(way, tree, group.depth, keys, {&cell_of(work, group, tree, first_row), rows, 1, work.out.row_stride});
      }
    });
  }

  /// It stays a function of its own so that the lanes get all the registers.
  template <class Way>
  [[gnu::flatten, gnu::noinline]] void walk_rows(const Way way, int tree, int depth, const Key* keys,
                                                 MatrixView<float> out) const {
    for (float* cell = out.data; out.rows > 0; out.rows -= lanes, keys += keys_.width()) {
      std::size_t at[lanes];
      each_lane([&](int lane) { at[lane] = way.root(tree); });
      descend<lane_keys>(way, depth, keys, at);
      each_lane([&](int lane) { way.update(*cell, at[lane]), cell += out.row_stride; });
    }
  }

  void walk_row(const WalkWork& work, Index row) const {
    alignas(64) Key keys[tile_keys];
    keys_.read(work.features, row, keys);
    for_each_group(work, [&](const Group& group, const auto way) __attribute__((flatten)) {
      std::size_t at[lanes];
      each_lane([&](int tree) { at[tree] = way.root(tree); });
      descend<0>(way, group.depth, keys, at);
      float* cell = nullptr;
      float value = 0;  // so that a margin does not pass through memory for each tree
      each_lane([&](int tree) {
        if (!holds_tree(work.range, group.numbers[tree])) return;
        if (cell == nullptr || work.leaves) value = *(cell = &cell_of(work, group, tree, row));
        way.update(value, at[tree]);
        *cell = value;
      });
    });
  }

  CompactView<lanes> forest_;
  PaddedTrees<lanes> padded_;
  RowKeys keys_;
};

}  // namespace hedgerow::inline v1::detail
