// Adding up the vectors of the leaves that some rows have reached.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/model/detail/predict/packed_trees.hpp>

namespace hedgerow::inline v1::detail {

/// Where a tree's values are. Each node from its first leaf on has one, or a padded vector.
struct alignas(16) LeafTable {
  Index first;
  std::int32_t first_leaf, nodes;
  int output;  // as in a PackedTree

  /// The place among those nodes of a leaf that a walk has found.
  HEDGEROW_HOST_DEVICE std::int32_t place_of(float leaf) const { return static_cast<std::int32_t>(leaf) - first_leaf; }
};

template <int Count>
struct alignas(16) Floats {
  float of[Count];
};

struct LeafVectorWork {
  std::span<const LeafTable> trees;
  const float* values;
  Index largest_table;       // the most nodes in any, or 0 unless all have vectors
  MatrixView<float> leaves;  // a column for each tree, which is aligned and has room for 8 more rows
  InputView start;
  MatrixView<float> margins;
};

/// Gives the rows that only fill up the last item a leaf that exists. An item is a tree.
struct PadLeaves {
  LeafVectorWork work;
  Index padded_rows;

  HEDGEROW_HOST_DEVICE void operator()(Index tree) const {
    for (Index row = work.leaves.rows; row < padded_rows; ++row) work.leaves(row, tree) = work.leaves(0, tree);
  }
};

/// An item is so many rows and outputs, whose sums stay in registers. A GPU's neighbouring threads take the same rows,
/// and so read one vector.
template <Memory Place>
struct SumLeafVectors : LeafVectorWork {
  static constexpr bool vectorises = true;
  static constexpr int rows = Place == Memory::host ? 4 : 8, width = Place == Memory::host ? 16 : 4;

  HEDGEROW_HOST_DEVICE Index vector_parts() const { return divide_up(margins.columns, width); }
  Index items() const { return divide_up(margins.rows, rows) * vector_parts(); }

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index parts = vector_parts(), first_row = item / parts * rows, part = item % parts;
    const auto is_inside = [&](int r, int k) {
      return first_row + r < margins.rows && part * width + k < margins.columns;
    };
    float sums[rows][width];
    for (int r = 0; r < rows; ++r) {
      for (int k = 0; k < width; ++k) sums[r][k] = is_inside(r, k) ? start(first_row + r, part * width + k) : 0;
    }
    for (Index tree = 0; tree < length(trees); ++tree) {
      const LeafTable table = trees[tree];
      const auto found = *reinterpret_cast<const Floats<rows>*>(&leaves(first_row, tree));
      fetch_soon(&leaves(first_row, min(tree + 4, length(trees) - 1)));
      if (table.output == PackedTree::every_output) {
        const auto* vectors = reinterpret_cast<const Floats<width>*>(values + table.first) + part;
        for (int r = 0; r < rows; ++r) {
          const Floats<width> vector = vectors[table.place_of(found.of[r]) * parts];
          for (int k = 0; k < width; ++k) sums[r][k] += vector.of[k];
        }
      } else if (table.output / width == part) {
        for (int r = 0; r < rows; ++r) {  // adding -0 changes no sum
          const float value = values[table.first + table.place_of(found.of[r])];
          for (int k = 0; k < width; ++k) sums[r][k] += k == table.output % width ? value : -0.0F;
        }
      }
    }
    for (int r = 0; r < rows; ++r) {
      for (int k = 0; k < width; ++k) {
        if (is_inside(r, k)) margins(first_row + r, part * width + k) = sums[r][k];
      }
    }
  }
};

template <class BackendT>
struct ReferenceLeafVectorLoop {
  using Sum = SumLeafVectors<BackendT::memory>;

  static void run(DeviceContext<BackendT>& context, const LeafVectorWork& work) {
    const Index trees = length(work.trees), rows = work.margins.rows;
    if (rows % Sum::rows != 0) context.for_each(trees, PadLeaves{work, round_up(rows, Sum::rows)});
    const Sum sum{work};
    context.for_each(sum.items(), sum, divide_up(Tuning::simple_items_per_task, trees + 1));
  }
};

template <class BackendT>
struct port::LeafVectorLoop : ReferenceLeafVectorLoop<BackendT> {};

}  // namespace hedgerow::inline v1::detail
