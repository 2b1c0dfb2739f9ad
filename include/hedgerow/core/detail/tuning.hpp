// The constants that choose between ways of doing the same work. They change the speed, and never a model.
//
// docs/benchmarks.md says how to measure them again. A size that is part of a loop's data layout, such as the width of
// a tile, stays beside that loop.
#pragma once

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1::detail {

/// What the steps of building a histogram cost, in additions of one feature of a row that is read whole.
struct HistogramCosts {
  double fetched_byte;    // of a row, to add only a few of its features
  double listed_feature;  // adding one of those
  double cell;            // clearing, sending and searching one
  double row = 8;
};

struct Tuning {
  // Loops of any kind.

  /// So many simple items take a few microseconds, which is about what handing them to another core costs.
  static constexpr Index simple_items_per_task = 4096;
  /// Several ranges for each CPU thread even out cores of unequal speed.
  static constexpr Index ranges_per_thread = 8;
  /// So many thread groups fill a GPU, and a prime number of them share out items whose cost goes in a cycle. A loop
  /// has more only while their scratch memory stays below `small_scratch`.
  static constexpr Index enough_groups = 263;
  static constexpr Index small_scratch = Index{1} << 21;  // in items of 8 bytes

  // Growing a tree.

  /// Up to this size, a lone GPU sizes a level as if every node had split, which is quicker than waiting for the count.
  /// At depth 8 the host then never waits within a tree.
  static constexpr Index most_padded_nodes = 128;
  /// The words of category sets that may gather in backend memory before the host fetches them.
  static constexpr Index most_set_words = Index{1} << 22;

  // Histograms.

  static constexpr HistogramCosts cpu_costs{0.15, 1.6, 4}, gpu_costs{0.7, 3, 12};
  /// A CPU task takes at least so many rows, since flushing its tile costs about as much as 300.
  static constexpr Index least_piece_rows = 4096;
  /// The most features of two bytes that one CPU task adds.
  static constexpr Index most_direct_features = 16;
  /// A stretch of short rows, with their gradients, should fit in this much of a CPU's last-level cache.
  static constexpr Index stretch_bytes = Index{4} << 20;
  /// With fewer features of two bytes, a GPU gathers their codes instead of reading whole rows.
  static constexpr Index fewest_wide_features = 4;
  /// Every tile of a sparse page reads all its entries. Beyond so many, atomics on the histogram itself are quicker.
  static constexpr Index most_sparse_tiles = 8;

  // The split search.

  /// So few codes do not repay a CPU's call to vector code.
  static constexpr int few_codes_for_vectors = 4;
  /// So few codes would leave most of a GPU's warp idle, so each feature gets one thread instead.
  static constexpr Index few_codes_for_warp = 16;
  /// A CPU searches so many cells in the time of a message. Ranks divide a larger batch among them.
  static constexpr Index cells_per_message = Index{1} << 15;

  // Partitioning.

  /// The least rows in a CPU's block.
  static constexpr Index least_block_rows = 2048;
  /// With more nodes, a GPU's tile has too few rows of each to repay grouping them.
  static constexpr Index most_grouped_nodes = 1024;
  /// A page whose rows are this short keeps a copy by column. On a wider one, partitioning is a small part of the work.
  static constexpr Index column_copy_row_bytes = 32;

  // Predicting on a GPU. The times are an H100's, with 100 trees of depth 8.

  /// Rows for each multiprocessor, from which the walk by rows is the quicker. On 28 features it takes 40 microseconds
  /// for up to 30,000 rows, where the walk by trees takes 27 for 10,000 and 46 for 30,000.
  static constexpr Index least_ranked_rows = 160;
  /// Ranking must also be repaid by the trees. The walks tie at about 150 features, which have 300 slots.
  static constexpr Index free_slots = 64, slots_per_tree = 2;
  /// The share of shared memory for a chunk of trees. It leaves room for two blocks of 28 features.
  static constexpr Index chunk_percent = 22;
  /// Every block copies every tree, which at depth 12 and about this size costs as much as the walk by trees does.
  static constexpr Index most_group_bytes = Index{64} << 10;
  /// The floats of rows and of leaves in a block of the walk by trees.
  static constexpr Index most_tile_cells = 8192, most_tile_leaves = 4096;
  /// Where two such blocks fit, wide rows get a tile of twice the size, so that more of them share each node that comes
  /// from the L2 cache. That saves 16 to 23% on 450 to 2,000 features.
  static constexpr Index shared_bytes_to_double_tiles = Index{160} << 10;
  /// The walks read so little of a wider row that copying it is no quicker.
  static constexpr Index copied_cells_per_tree = 64;
  /// A block has more than these few rows only if that leaves each multiprocessor so many blocks.
  static constexpr Index few_tile_rows = 8, tiles_per_multiprocessor = 4;
  /// For SHAP values, so many blocks of so many warps are 7% quicker than one block of 16 warps, where they fit.
  static constexpr Index shap_blocks = 3, shap_warps = 6;

  // Reporting.

  /// A GPU's stages are timed in one round of so many, since each reading of its clock delays the next kernel.
  /// A timed round of small trees takes 14% longer on an H100.
  static constexpr Index rounds_per_timing = 64;
};

}  // namespace hedgerow::inline v1::detail
