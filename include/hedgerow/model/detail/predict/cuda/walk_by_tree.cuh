// The GPU's walk for few rows, wide rows and huge trees: a block takes a few rows, and shares out their trees.
//
// The leaves meet in shared memory, where one thread adds up each margin in the order of the trees. The same kernel
// starts the margins and transforms them, since for a few rows a launch takes longer than the work.
#pragma once

#include <bit>

#include <hedgerow/core/detail/tuning.hpp>
#include <hedgerow/model/detail/predict/cuda/copied_rows.cuh>
#include <hedgerow/model/detail/predict/cuda/launch_bounds.cuh>

namespace hedgerow::inline v1::detail {

/// As CopiedRows, for any forest and any rows. It reads each feature when a split asks for it.
struct RowsInPlace {
  using Place = Index;
  static constexpr int lanes = 1;

  __device__ void copy(const WalkWork&, RowTeam, float*) const {}

  __device__ void descend(const PackedView& forest, const WalkWork& work, RowTeam team, const float*,
                          Place (&at)[lanes], float (&values)[lanes]) const {
    if (at[0] < 0) return;
    at[0] = forest.leaf_of(PackedTree{at[0], 0, 0}, work.features, team.row());
    values[0] = std::bit_cast<float>(forest.nodes[at[0]].bound);
  }
};

/// Consecutive trees, and room in shared memory for a row's leaves in them.
struct TreeBatch {
  const PackedTree* trees;
  int count;
  float* leaves;
  RowTeam team;

  __device__ float& leaf(int tree) const { return leaves[(tree << team.row_bits) + team.own_row()]; }

  /// Walks this thread's share of the trees. A tree outside the range gives -0, which changes no sum.
  template <class RowsT>
  __device__ void walk(const PackedView& forest, const WalkWork& work, const RowsT& rows, const float* tile) const {
    constexpr int lanes = RowsT::lanes;
    for (int first = team.member(); first < count; first += lanes * team.size()) {
      typename RowsT::Place at[lanes];
      float values[lanes] = {};
#pragma unroll
      for (int lane = 0, t = first; lane < lanes; ++lane, t += team.size()) {
        const PackedTree tree = trees[min(t, count - 1)];
        const bool wanted = t < count && holds_tree(work.range, tree.number);
        at[lane] = wanted ? static_cast<typename RowsT::Place>(tree.first_node) : -1;
      }
      rows.descend(forest, work, team, tile, at, values);
#pragma unroll
      for (int lane = 0, t = first; lane < lanes; ++lane, t += team.size()) {
        if (t < count) leaf(t) = at[lane] < 0 ? -0.0F : values[lane];
        if (work.leaves && at[lane] >= 0)
          work.out(team.row(), trees[t].number - work.range.begin) = static_cast<float>(forest.ids[at[lane]]);
      }
    }
  }

  /// Adds the leaves to this thread's share of the margins. The batch begins at the forest's tree `first`.
  __device__ void add_leaves(const Index* output_starts, Index first, const MatrixView<float>& margins) const {
    for (int k = trees[0].output + team.member(); k <= trees[count - 1].output; k += team.size()) {
      const auto begin = static_cast<int>(max<Index>(output_starts[k] - first, 0));
      const auto end = static_cast<int>(min<Index>(output_starts[k + 1] - first, count));
      float margin = margins(team.row(), k);
#pragma unroll 8
      for (int t = begin; t < end; ++t) margin += leaf(t);
      margins(team.row(), k) = margin;
    }
  }
};

/// `output_starts` has the first of each output's trees, and then the end.
template <class RowsT>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(most_walk_threads, resident_walk_blocks)
    walk_by_tree_kernel(PackedView forest, const Index* output_starts, WalkWork work, RowsT rows, RowTeam team,
                        int batch_trees) {
  extern __shared__ float leaves_and_rows[];
  float* tile = leaves_and_rows + (batch_trees << team.row_bits);
  const Index row = team.row();
  const bool active = row < work.out.rows, adds = active && !work.leaves;

  rows.copy(work, team, tile);
  for (Index k = team.member(); adds && k < work.out.columns; k += team.size()) work.out(row, k) = work.start(row, k);
  finish_copies();
  for (Index first = 0; first < length(forest.trees); first += batch_trees) {
    const auto count = static_cast<int>(min<Index>(batch_trees, length(forest.trees) - first));
    const TreeBatch batch{forest.trees.data() + first, count, leaves_and_rows, team};
    if (active) batch.walk(forest, work, rows, tile);
    __syncthreads();
    if (adds) batch.add_leaves(output_starts, first, work.out);
    __syncthreads();
  }
  if (active && team.member() == 0 && work.transform != Transform::identity)
    TransformRow{work.transform, work.out, work.out}(row);
}

class TreeWalk {
 public:
  /// Blocks.
  TreeWalk(DeviceContext<Cuda>& context, const Packing& packing) : TreeWalk(context, packing, FloatNodes(packing)) {}

  void run(Cuda& gpu, const PackedView& forest, const WalkWork& work) const {
    const Index trees = max<Index>(1, length(forest.trees)), stride = work.features.batch.columns | 1;
    const bool copied = nodes_.size() > 0 && repays_copying(work.features, trees);
    const Index multiprocessors = gpu.properties().multiProcessorCount;
    const int bits = row_bits(gpu, work, trees, copied);
    const Index blocks = divide_up(work.out.rows, Index{1} << bits);
    const bool doubled = copied && stride << bits > Tuning::most_tile_cells;
    const Index usual = max(doubled ? 2 * block_threads : block_threads, 2 << bits);
    // Where a multiprocessor has only one block, nothing but that block's size hides its latency.
    const Index enough = blocks <= multiprocessors ? most_walk_threads : usual;
    const Index threads = min(enough, round_up(trees << bits, warp_size));
    const Index batch_trees = min(trees, Tuning::most_tile_leaves >> bits);
    const Cuda::Shape shape{blocks, static_cast<int>(threads),
                            ((batch_trees + (copied ? stride : 0)) << bits) * sizeof(float)};
    const auto launch = [&]<class RowsT>(const RowsT& rows) {
      gpu.launch(shape, walk_by_tree_kernel<RowsT>, forest, output_starts_.data(), work, rows, RowTeam{bits},
                 static_cast<int>(batch_trees));
    };
    if (!copied) return launch(RowsInPlace{});
    const auto cells = static_cast<int>(stride);
    const bool by_column = work.features.is_by_column();
    if (categorical_) return launch(CopiedRows<true>{nodes_.data(), distance_shift_, cells, by_column});
    launch(CopiedRows<false>{nodes_.data(), distance_shift_, cells, by_column});
  }

 private:
  static_assert((Tuning::most_tile_cells + Tuning::most_tile_leaves) * sizeof(float) <= 48 << 10,
                "any card must hold a tile");

  TreeWalk(DeviceContext<Cuda>& context, const Packing& packing, const FloatNodes& form)
      : output_starts_(context, starts_of(packing)),
        nodes_(context, form.nodes),
        distance_shift_(form.distance_shift),
        categorical_(form.categorical) {}

  /// A table that is stored by column is read well only if a tile holds several rows.
  static bool repays_copying(const RowSource& features, Index trees) {
    const Index cells = features.batch.columns | 1, least_rows = features.is_by_column() ? Tuning::few_tile_rows : 1;
    return least_rows * cells <= Tuning::most_tile_cells && cells <= Tuning::copied_cells_per_tree * trees;
  }

  /// The rows of a block share the nodes that it loads, so it has as many as fit and still leave enough blocks. Whole
  /// rows that are read in place must fit in the cache instead, unless there are too few trees to occupy the block.
  static int row_bits(const Cuda& gpu, const WalkWork& work, Index trees, bool copied) {
    const Index multiprocessors = gpu.properties().multiProcessorCount;
    const bool may_double = copied && gpu.shared_bytes() >= Tuning::shared_bytes_to_double_tiles;
    const RowBatch& batch = work.features.batch;
    const bool whole_rows = !batch.is_sparse && !work.features.is_by_column();
    const auto suits = [&](Index rows) {
      const Index tiles = may_double && rows <= warp_size ? 2 : 1;
      const bool fits = rows * (batch.columns | 1) <= tiles * Tuning::most_tile_cells;
      const bool need_not_fit = !copied && (!whole_rows || rows * trees <= block_threads);
      const Index least_blocks =
          multiprocessors * (rows <= Tuning::few_tile_rows ? 1 : Tuning::tiles_per_multiprocessor);
      return (fits || need_not_fit) && rows <= block_threads && work.out.rows / rows >= least_blocks;
    };
    int bits = 0;
    while (suits(Index{2} << bits)) ++bits;
    return bits;
  }

  static HostArray<Index> starts_of(const Packing& packing) {
    HostArray<Index> starts;
    for (Index t = 0; t < length(packing.trees); ++t) {
      while (length(starts) <= packing.trees[t].output) starts.push_back(t);
    }
    starts.push_back(length(packing.trees));
    return starts;
  }

  Buffer<Index, Cuda> output_starts_;
  Buffer<FloatNode, Cuda> nodes_;
  int distance_shift_;
  bool categorical_;
};

}  // namespace hedgerow::inline v1::detail
