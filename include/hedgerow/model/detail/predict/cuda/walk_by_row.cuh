// The GPU's walk for many narrow rows: a thread takes one row through all the trees, four side by side.
//
// Loads from shared memory set its speed. A block ranks its rows' values there, and then copies in one chunk of trees
// after another, so that a step down is two loads: a node, and the row's rank in that node's slot.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include <hedgerow/core/detail/tuning.hpp>
#include <hedgerow/model/detail/predict/cuda/launch_bounds.cuh>
#include <hedgerow/model/detail/predict/cuda/ranked_trees.hpp>
#include <hedgerow/model/detail/predict/cuda/row_ranks.cuh>
#include <hedgerow/model/detail/predict/walk.hpp>

namespace hedgerow::inline v1::detail {

struct RankedView {
  std::span<const std::int32_t> categorical;
  ChunkedView columns, trees;
  const std::int32_t* ids;  // null if the payloads are those numbers
  const std::uint32_t* sets;
  std::uint32_t chunk_bytes;  // of the largest
};

/// One row's walks through the groups of the chunk in shared memory.
struct GroupWalker {
  static constexpr int lanes = RankedGroup::lanes;

  SharedChunk chunk;
  RowRanks row;
  std::uint32_t category_slots;
  const std::uint32_t* sets;

  /// The place of the child that the row goes to.
  template <bool Categorical>
  __device__ std::uint32_t child(NodeByRank node, std::uint32_t payload) const {
    std::uint32_t rank = 0;
    if (Categorical && node.slot() < category_slots && !node.is_leaf()) {
      rank = KeySet{sets + chunk.load<std::uint32_t>(payload)}.holds(row.category(node.slot())) ? 0 : 1;
    } else {
      rank = row.rank(node.bits);
    }
    return RowRanks::dot_product(node.with_rank(rank), sizeof(NodeByRank) << 8, 0);  // the upper half, in bytes
  }

  /// Gives the places of the leaves that the row reaches from the group's roots.
  template <bool Categorical>
  __device__ void descend(const RankedGroup& group, std::uint32_t roots, std::uint32_t (&at)[lanes]) const {
    const auto first = chunk.load<std::array<NodeByRank, lanes>>(roots);
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane)
      at[lane] = child<Categorical>(first[lane], roots + lane * sizeof(NodeByRank) + group.to_payload);
#pragma unroll 1
    for (int level = 1; level < group.levels; ++level) {
#pragma unroll
      for (std::uint32_t& place : at)
        place = child<Categorical>(chunk.load<NodeByRank>(place), place + group.to_payload);
    }
    if (!group.deeper) return;
    // Threads that have arrived must stop loading, or their scattered leaves would compete for the banks.
#pragma unroll
    for (std::uint32_t& place : at) {
      for (auto node = chunk.load<NodeByRank>(place); !node.is_leaf(); node = chunk.load<NodeByRank>(place))
        place = child<Categorical>(node, place + group.to_payload);
    }
  }
};

/// The groups come output by output, so a margin stays in a register until it is whole.
struct RunningMargin {
  int output = -1;
  float value = 0;

  /// Stores the margin in hand, and takes up another unless `next` is -1.
  __device__ void turn_to(int next, const MatrixView<float>& margins, Index row) {
    if (next == output) return;
    if (output >= 0) margins(row, output) = value;
    if (next >= 0) value = margins(row, next);
    output = next;
  }
};

/// Only the `General` kernel can write leaves or follow categorical splits. The other needs fewer registers.
template <bool General>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(most_walk_threads, resident_walk_blocks)
    walk_by_row_kernel(RankedView forest, WalkWork work) {
  extern __shared__ uint4 chunk_and_ranks[];
  const SharedChunk shared{chunk_and_ranks};
  const auto category_slots = static_cast<std::uint32_t>(forest.categorical.size() * RankedColumns::slots_per_category);
  const GroupWalker walker{shared, RowRanks(shared, forest.chunk_bytes), category_slots, forest.sets};
  const bool active = thread_in_grid() < work.out.rows, adds = !General || !work.leaves;
  const Index row = active ? thread_in_grid() : work.out.rows - 1;
  if (active && adds) SetMargins{work.start, work.out}(row);
  walker.row.read(forest.categorical, forest.columns, work.features, row);

  const auto first_tree = static_cast<int>(work.range.begin), end_tree = static_cast<int>(work.range.end);
  RunningMargin margin;
  for (const Chunk chunk : forest.trees.chunks) {
    if (chunk.lowest >= end_tree || chunk.highest < first_tree) continue;
    shared.replace(forest.trees, chunk);
    for (std::uint32_t start = 0; start < chunk.bytes;) {
      const auto group = shared.load<RankedGroup>(start);
      std::uint32_t leaves[RankedGroup::lanes];
      if (General && group.categorical) {
        walker.descend<true>(group, start + sizeof group, leaves);
      } else {
        walker.descend<false>(group, start + sizeof group, leaves);
      }
      start += group.bytes;

      if (active && adds) margin.turn_to(group.output, work.out, row);
#pragma unroll
      for (int lane = 0; lane < RankedGroup::lanes; ++lane) {
        const std::int32_t number = group.numbers[lane];
        const std::uint32_t payload = leaves[lane] + group.to_payload;
        if (number < first_tree || number >= end_tree) continue;
        if (adds) {
          margin.value += shared.load<float>(payload);
        } else if (active && forest.ids == nullptr) {
          work.out(row, number - first_tree) = shared.load<float>(payload);
        } else if (active) {
          const std::int32_t id = forest.ids[chunk.first_word + payload / ChunkedTable::word_bytes];
          work.out(row, number - first_tree) = static_cast<float>(id);
        }
      }
    }
  }
  margin.turn_to(-1, work.out, row);
  if (active && work.transform != Transform::identity) TransformRow{work.transform, work.out, work.out}(row);
}

/// A forest in the form that the kernel takes, unless its rows or its trees are too large for shared memory.
class RowWalk {
 public:
  /// Blocks.
  RowWalk(DeviceContext<Cuda>& context, const Packing& packing)
      : categorical_(context), columns_(context), trees_(context), ids_(context) {
    if (!may_fit(packing)) return;
    const RankedColumns columns(packing);
    slots_ = max<Index>(1, columns.slots());
    if (slots_ > NodeByRank::most_slots) return;
    const Index shared_bytes = context.backend().shared_bytes();
    const Index most_bytes = min(Tuning::most_group_bytes, shared_bytes - slots_ * RowRanks::thread_multiple);
    const Index chunk_bytes = min(most_bytes, shared_bytes * Tuning::chunk_percent / 100);
    const RankedTrees trees(packing, columns, chunk_bytes, most_bytes);
    if (trees.table.chunks.empty()) return;
    const ChunkedTable thresholds = columns.table(chunk_bytes);
    categorical_ = Buffer(context, columns.categorical);
    columns_ = Table(context, thresholds);
    trees_ = Table(context, trees.table);
    if (packing.vectors.empty()) ids_ = Buffer(context, trees.ids);
    chunk_bytes_ = max(thresholds.largest_chunk, trees.table.largest_chunk);
  }

  bool fits() const { return trees_.chunks.size() > 0; }
  Index slots() const { return slots_; }

  /// The forest must fit.
  void run(Cuda& gpu, const PackedView& packed, const WalkWork& work) const {
    constexpr Index multiple = RowRanks::thread_multiple;
    const Index fitting = (gpu.shared_bytes() - chunk_bytes_) / slots_ / multiple * multiple;
    const Index even = round_up(divide_up(work.out.rows, gpu.properties().multiProcessorCount), multiple);
    const Index threads = std::min({fitting, even, Index{most_walk_threads}});
    const RankedView forest{categorical_.span(), columns_.view(), trees_.view(),
                            ids_.data(),         packed.sets,     static_cast<std::uint32_t>(chunk_bytes_)};
    const Cuda::Shape shape{divide_up(work.out.rows, threads), static_cast<int>(threads),
                            static_cast<std::size_t>(chunk_bytes_ + threads * slots_)};
    const bool general = work.leaves || categorical_.size() > 0;
    gpu.launch(shape, general ? walk_by_row_kernel<true> : walk_by_row_kernel<false>, forest, work);
  }

 private:
  static_assert(Tuning::most_group_bytes <= NodeByRank::most_chunk_bytes);

  struct Table {
    explicit Table(DeviceContext<Cuda>& context) : chunks(context), words(context) {}
    Table(DeviceContext<Cuda>& context, const ChunkedTable& table)
        : chunks(context, table.chunks), words(context, table.words) {}

    ChunkedView view() const { return {chunks.span(), words.data()}; }

    Buffer<Chunk, Cuda> chunks;
    Buffer<std::uint32_t, Cuda> words;
  };

  /// A quick test, which spares a forest of huge trees the sorting of its thresholds.
  static bool may_fit(const Packing& packing) {
    for (std::size_t t = 0; t < packing.trees.size(); ++t) {
      if (length(packing.nodes_of(t)) * ChunkedTable::word_bytes > Tuning::most_group_bytes) return false;
    }
    return length(packing.trees) <= INT32_MAX;
  }

  Buffer<std::int32_t, Cuda> categorical_;
  Table columns_, trees_;
  Buffer<std::int32_t, Cuda> ids_;
  Index slots_ = 0, chunk_bytes_ = 0;
};

}  // namespace hedgerow::inline v1::detail
