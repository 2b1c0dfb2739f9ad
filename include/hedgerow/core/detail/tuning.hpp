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
  /// A SYCL runtime makes a CPU's vectors of so many lanes of a work-group.
  static constexpr Index vector_lanes = 16;
  /// So many thread groups fill a GPU, and a prime number of them share out items whose cost goes in a cycle. A loop
  /// has more only while their scratch memory stays below `small_scratch`.
  static constexpr Index enough_groups = 263;
  static constexpr Index small_scratch = Index{1} << 21;  // in items of 8 bytes

  // Growing a tree.

  /// Up to this size, a lone GPU sizes a level as if every node had split, which is quicker than waiting for the count.
  /// At depth 8 the host then never waits within a tree.
  static constexpr Index most_padded_nodes = 128;
  /// So many of a round's trees share their launches. More would add little, and each takes about 15 bytes a row.
  static constexpr Index most_trees_together = 8;
  /// Trees with so many rows in all keep a GPU busy, so no more of them grow together.
  static constexpr Index most_rows_together = Index{1} << 24;
  /// The words of category sets that may gather in backend memory before the host fetches them.
  static constexpr Index most_set_words = Index{1} << 22;

  // Histograms.

  static constexpr HistogramCosts cpu_costs{0.15, 1.6, 4}, gpu_costs{0.7, 3, 12};
  /// A CPU task takes at least so many rows, since flushing its tile costs about as much as 300.
  static constexpr Index least_piece_rows = 4096;
  /// A group of one thread asks for a row so many places before it adds it.
  static constexpr Index rows_fetched_ahead = 16;
  /// The most features of two bytes that one CPU task adds.
  static constexpr Index most_direct_features = 16;
  /// A stretch of short rows, with their gradients, should fit in this much of a CPU's last-level cache.
  static constexpr Index stretch_bytes = Index{4} << 20;
  /// With fewer features of two bytes, a GPU gathers their codes instead of reading whole rows.
  static constexpr Index fewest_wide_features = 4;
  /// Every tile of a sparse page reads all its entries. Beyond so many, atomics on the histogram itself are quicker.
  static constexpr Index most_sparse_tiles = 8;
  /// A GPU builds and searches on chip from the root if the trees have as much as so many features of 256 codes.
  static constexpr Index least_fused_features = 240;
  /// Otherwise it does from the level in which a row's bytes, counted once for each node, reach the first of these, and
  /// the page has fewer bytes than the second for each cell of the level.
  static constexpr Index least_fused_level_bytes = 8192, row_bytes_per_stored_cell = 14;
  /// A processor searches a tile on chip in about the time that it takes to add so many rows to it.
  static constexpr Index rows_per_tile_search = 6144;
  /// Where a level's nodes have fewer rows on average, summing both children of each costs less than keeping its
  /// histogram for subtraction.
  static constexpr Index cpu_kept_rows = 192, gpu_kept_rows = 2048;
  /// A CPU searches a feature of two narrow nodes in about the time that it takes to add so many rows to it.
  static constexpr Index rows_per_feature_search = 300;
  /// Storing the histogram of a node with more rows adds too little to be worth avoiding.
  static constexpr Index most_measured_rows = 12288;
  /// A lone GPU copies a tree's sample of columns only if the copy's rows are at most this share of the page's, and the
  /// page has so many bytes. Otherwise summing every column is quicker.
  static constexpr double most_copied_share = 0.55;
  static constexpr Index least_copied_bytes = Index{16} << 20;

  // Searching a sparse page by column.

  /// It is done from the level whose nodes have so many cells in all for each entry,
  static constexpr double cpu_cells_per_entry = 2, gpu_cells_per_entry = 8;
  /// or from the root if one histogram has so many cells, since adding to them at random then waits for memory.
  static constexpr Index cpu_scanned_cells = Index{1} << 20, gpu_scanned_cells = Index{1} << 21;
  /// A tile takes 32 bytes an entry, in a CPU's second-level cache or in a GPU's shared memory.
  static constexpr Index cpu_tile_entries = 8192, gpu_tile_entries = 2304;
  static constexpr int tile_lanes = 256;
  /// Each group of a GPU learns for itself how good a split must be, so there are only enough to fill it.
  static constexpr Index tile_groups = 264;

  // The split search.

  /// So few codes do not repay a CPU's call to vector code.
  static constexpr int few_codes_for_vectors = 4;
  /// So few codes would leave most of a GPU's warp idle, so each feature gets one thread instead.
  static constexpr Index few_codes_for_warp = 16;
  /// That takes a launch, which only so many of them in a batch repay.
  static constexpr Index least_short_items = 4096;
  /// A lane of a thread group bounds so many thresholds at once. A longer run is seldom ruled out in a small node.
  static constexpr int codes_per_ceiling = 8;
  /// A CPU searches so many cells in the time of a message. Ranks divide a larger batch among them.
  static constexpr Index cells_per_message = Index{1} << 15;

  // Partitioning.

  /// Listing only the rows that have weight costs a GPU about as much as adding so many features of every row.
  static constexpr double least_skipped_features = 5;
  /// The least rows in a CPU's block.
  static constexpr Index least_block_rows = 2048;
  /// With more nodes, a GPU's tile has too few rows of each to repay grouping them.
  static constexpr Index most_grouped_nodes = 1024;
  /// With fewer rows, a GPU takes them in short tiles, so that all its processors have some.
  static constexpr Index least_rows_for_long_tiles = 700000;
  /// A page whose rows are this short keeps a copy by column.
  static constexpr Index column_copy_row_bytes = 32;
  /// A GPU keeps at most so many bytes of longer rows by column, if the page is too large to stay in its cache.
  static constexpr Index most_cached_columns = 96, least_cached_page_bytes = Index{8} << 20;

  // Predicting on a GPU. The times are an H100's, with 100 trees of depth 8.

  /// Rows for each multiprocessor, from which the walk by rows is the quicker. On 28 features it takes 40 microseconds
  /// for up to 30,000 rows, where the walk by trees takes 27 for 10,000 and 46 for 30,000.
  static constexpr Index least_ranked_rows = 160;
  /// That walk first replaces each value by its rank among the thresholds, which the trees must repay. The walks tie
  /// at about 150 features, which have 300 slots.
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

  // Predicting with vector leaves.

  /// A batch's leaves are found for all trees, and then read again. So many stay in a CPU's second-level caches, and
  /// fill a GPU. A batch has at least so many rows, which share the trees' way into the cache.
  static constexpr Index cpu_batch_leaves = Index{1} << 17, gpu_batch_leaves = Index{1} << 26, least_batch_rows = 512;
  /// A GPU's block copies the vectors to shared memory, 32 outputs at a time, if it has so many rows and outputs.
  static constexpr Index least_staged_rows = 256, least_staged_outputs = 13;
  /// A CPU finds the coefficients for the SHAP values of so many rows at once.
  static constexpr Index cpu_coefficient_rows = 128;

  // Reporting.

  /// A GPU's stages are timed in one round of so many, since each reading of its clock delays the next kernel.
  /// A timed round of small trees takes 14% longer on an H100.
  static constexpr Index rounds_per_timing = 64;

  // Learning to rank.

  /// While a row's group has on average at most so many rows, counting those before it is quicker than a radix sort.
  static constexpr Index cpu_counted_group = 64, gpu_counted_group = 350;
  /// One thread adds up so many of a group's places. More are left to a prefix sum over all the rows.
  static constexpr Index most_places_for_thread = 128;

  // Cutting again for each round.

  /// Hessians are constant or else change in nearly every round, so after so many changes running they go unchecked.
  static constexpr Index most_checked_changes = 3;

  // Paging.

  /// Each page adds to every histogram of a level, which takes an H100 a twentieth of the time that the bus needs for a
  /// page of this size. Pages are an eighth of the budget within these bounds, but a small table has up to 64.
  static constexpr Index gpu_page_bytes = Index{256} << 20, cpu_page_bytes = Index{64} << 20,
                         least_page_bytes = Index{16} << 20;
  /// An H100 reads 0.66 billion scattered codes a second from host memory, and 50 GB in order.
  static constexpr Index bytes_per_scattered_read = 75;

  // Uploading.

  /// A smaller copy from pageable memory does not repay starting threads.
  static constexpr Index least_staged_bytes = Index{2} << 20;
  /// A process that copies so much is likely to repay pinning the staging memory, which saves 0.1 ms a megabyte.
  static constexpr Index bytes_worth_pinning = Index{64} << 20;
  /// Checking so many doubles for narrowing takes one thread about as long as starting the others.
  static constexpr Index least_threaded_cells = Index{1} << 15;
};

}  // namespace hedgerow::inline v1::detail
