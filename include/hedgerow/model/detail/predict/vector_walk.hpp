// Margins from a forest with vector leaves. Each tree is walked once, to find a batch of rows' leaves. Their vectors
// are then added up for a few rows and outputs at a time, whose sums stay in registers.
#pragma once

#include <cstdint>

#include <hedgerow/model/detail/predict/walk.hpp>

namespace hedgerow::inline v1::detail {

/// Where a tree's values are. Each of its nodes has one, or a padded vector.
struct alignas(16) LeafTable {
  Index first;
  int output;  // as in a PackedTree
};

/// An item is so many rows and outputs. A GPU's neighbouring threads take the same rows, and so read one vector.
template <Memory Place>
struct SumLeafVectors {
  static constexpr bool vectorises = true;
  static constexpr int rows = Place == Memory::host ? 4 : 8, width = Place == Memory::host ? 16 : 4;

  template <int Count>
  struct alignas(16) Floats {
    float of[Count];
  };

  std::span<const LeafTable> trees;
  const float* values;
  const float* leaves;  // for each tree, a column of a whole number of items' rows
  Index leaf_stride;
  InputView start;
  MatrixView<float> margins;

  HEDGEROW_HOST_DEVICE Index vector_parts() const { return divide_up(margins.columns, width); }
  Index items() const { return divide_up(margins.rows, rows) * vector_parts(); }

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const auto parts = static_cast<std::int32_t>(vector_parts());
    const Index first_row = item / parts * rows, part = item % parts;
    const auto is_inside = [&](int r, int k) {
      return first_row + r < margins.rows && part * width + k < margins.columns;
    };
    float sums[rows][width];
    for (int r = 0; r < rows; ++r) {
      for (int k = 0; k < width; ++k) sums[r][k] = is_inside(r, k) ? start(first_row + r, part * width + k) : 0;
    }
    // A GPU waits for the next tree's leaves and this one's vectors together.
    const Index last = length(trees) - 1;
    const auto column = [&](Index tree) { return leaves + min(tree, last) * leaf_stride + first_row; };
    Floats<rows> next{};
    LeafTable next_table{};
    if (last >= 0) next = *reinterpret_cast<const Floats<rows>*>(column(0)), next_table = trees[0];
    for (Index tree = 0; tree <= last; ++tree) {
      const Floats<rows> found = next;
      const LeafTable table = next_table;
      next = *reinterpret_cast<const Floats<rows>*>(column(tree + 1));
      next_table = trees[min(tree + 1, last)];
      fetch_soon(column(tree + 6));
      if (table.output == PackedTree::every_output) {
        const auto* vectors = reinterpret_cast<const Floats<width>*>(values + table.first) + part;
        for (int r = 0; r < rows; ++r) {
          const Floats<width> vector = vectors[Index{static_cast<std::int32_t>(found.of[r])} * parts];
          for (int k = 0; k < width; ++k) sums[r][k] += vector.of[k];
        }
      } else if (table.output / width == part) {
        for (int r = 0; r < rows; ++r) {  // adding -0 changes no sum
          const float value = values[table.first + static_cast<std::int32_t>(found.of[r])];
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

/// Gives the rows that only fill up the last item a node that exists. An item is a tree.
struct PadLeaves {
  MatrixView<float> leaves;
  Index padded_rows;

  HEDGEROW_HOST_DEVICE void operator()(Index tree) const {
    for (Index row = leaves.rows; row < padded_rows; ++row) leaves(row, tree) = 0;
  }
};

/// It holds nothing unless some of the trees have vector leaves.
template <Backend BackendT>
class VectorWalk {
  using Sum = SumLeafVectors<BackendT::memory>;

 public:
  /// Blocks.
  VectorWalk(DeviceContext<BackendT>& context, const Forest& forest, const Packing& packing) : context_(&context) {
    if (packing.vectors.empty()) return;
    const Index outputs = forest.outputs(), padded = round_up(outputs, Sum::width);
    HostArray<LeafTable> tables;
    std::vector<float> values;
    for (const Tree& tree : forest.trees) {
      const Index first = length(values), size = length(tree.nodes);
      const bool is_scalar = tree.vector_values.empty();
      tables.push_back({first, is_scalar ? tree.output : PackedTree::every_output});
      values.resize(first + (is_scalar ? round_up(size, Sum::width) : size * padded));
      for (Index node = 0; node < size; ++node) {
        if (is_scalar) values[first + node] = tree.weight * tree.nodes[node].value;
        for (Index k = 0; !is_scalar && k < outputs; ++k)
          values[first + node * padded + k] = tree.weight * tree.vector_values[node * outputs + k];
      }
    }
    tables_ = Buffer(context, tables);
    values_ = Buffer(context, values);
  }

  bool is_needed() const { return tables_.size() > 0; }

  /// `walk` finds the leaves.
  void run(const Walk<BackendT>& walk, const WalkWork& work) const {
    const Index trees = work.range.end - work.range.begin;
    const Index cells = BackendT::memory == Memory::host ? Tuning::cpu_batch_leaves : Tuning::gpu_batch_leaves;
    const Index most_rows = max(cells / max<Index>(trees, 1), Tuning::least_batch_rows);
    const Index step = divide_up(work.out.rows, max<Index>(1, divide_up(work.out.rows, most_rows)));
    const Index stride = round_up(step, 32) + 16;  // an odd number of cache lines
    Buffer<float, BackendT> found(*context_, trees * stride);
    for (Index first = 0; first < work.out.rows; first += step) {
      const Index rows = min(step, work.out.rows - first);
      const MatrixView<float> leaves{found.data(), rows, trees, 1, stride, BackendT::memory};
      if (trees > 0) walk.run(WalkWork{work.features.slice(first, rows), work.range, leaves, true});
      if (rows % Sum::rows != 0) context_->for_each(trees, PadLeaves{leaves, round_up(rows, Sum::rows)});
      const Sum sum{tables_.span().subspan(work.range.begin, trees),
                    values_.data(),
                    found.data(),
                    stride,
                    work.start.slice(first, rows),
                    work.out.slice(first, rows)};
      context_->for_each(sum.items(), sum, divide_up(Tuning::simple_items_per_task, trees + 1));
      if (work.transform != Transform::identity)
        context_->for_each(rows, TransformRow{work.transform, sum.margins, sum.margins},
                           divide_up(Tuning::simple_items_per_task, work.out.columns));
    }
  }

 private:
  DeviceContext<BackendT>* context_;
  Buffer<LeafTable, BackendT> tables_{*context_};
  Buffer<float, BackendT> values_{*context_};
};

}  // namespace hedgerow::inline v1::detail
