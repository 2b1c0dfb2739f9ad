// Margins from a forest with vector leaves. Each tree is walked once, to find a batch of rows' leaves, whose vectors
// are then added up.
#pragma once

#include <cstdint>
#include <vector>

#include <hedgerow/model/detail/predict/leaf_vectors.hpp>
#include <hedgerow/model/detail/predict/walk.hpp>

namespace hedgerow::inline v1::detail {

/// It holds nothing unless some of the trees have vector leaves.
template <Backend BackendT>
class VectorWalk {
 public:
  /// Blocks.
  VectorWalk(DeviceContext<BackendT>& context, const Forest& forest, const Packing& packing) : context_(&context) {
    if (packing.vectors.empty()) return;
    HostArray<LeafTable> tables;
    std::vector<float> values;
    bool all_have_vectors = true;
    for (const Tree& tree : forest.trees) {
      tables.push_back(add_table(tree, values));
      all_have_vectors = all_have_vectors && !tree.vector_values.empty();
      largest_table_ = all_have_vectors ? max<Index>(largest_table_, tables.back().nodes) : 0;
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
    // The padding keeps the trees' columns out of one cache set, and leaves the room that LeafVectorWork promises.
    const Index stride = round_up(step, 32) + (BackendT::memory == Memory::host ? 16 : 32);
    Buffer<float, BackendT> found(*context_, trees * stride);
    for (Index first = 0; first < work.out.rows; first += step) {
      const Index rows = min(step, work.out.rows - first);
      const MatrixView<float> leaves{found.data(), rows, trees, 1, stride, BackendT::memory};
      const MatrixView<float> margins = work.out.slice(first, rows);
      if (trees > 0) walk.run(WalkWork{work.features.slice(first, rows), work.range, leaves, true});
      LeafVectorLoop<BackendT>::run(
          *context_, LeafVectorWork{tables_.span().subspan(work.range.begin, trees), values_.data(), largest_table_,
                                    leaves, work.start.slice(first, rows), margins});
      if (work.transform != Transform::identity)
        context_->for_each(rows, TransformRow{work.transform, margins, margins},
                           divide_up(Tuning::simple_items_per_task, margins.columns));
    }
  }

 private:
  static LeafTable add_table(const Tree& tree, std::vector<float>& values) {
    constexpr Index width = SumLeafVectors<BackendT::memory>::width;
    const Index size = length(tree.nodes), outputs = length(tree.vector_values) / size,
                padded = round_up(outputs, width);
    // A walk gives each leaf's number as a float.
    require(size <= Index{1} << 24, "a tree has ", size, " nodes, but with vector leaves the most is 2^24");
    std::int32_t first_leaf = 0;
    while (!tree.nodes[first_leaf].is_leaf()) ++first_leaf;
    const LeafTable table{length(values), first_leaf, static_cast<std::int32_t>(size - first_leaf),
                          outputs == 0 ? tree.output : PackedTree::every_output};
    values.resize(table.first + (outputs == 0 ? round_up(table.nodes, width) : table.nodes * padded));
    for (Index at = 0; at < table.nodes; ++at) {
      if (outputs == 0) values[table.first + at] = tree.weight * tree.nodes[first_leaf + at].value;
      for (Index k = 0; k < outputs; ++k)
        values[table.first + at * padded + k] = tree.weight * tree.vector_values[(first_leaf + at) * outputs + k];
    }
    return table;
  }

  DeviceContext<BackendT>* context_;
  Buffer<LeafTable, BackendT> tables_{*context_};
  Buffer<float, BackendT> values_{*context_};
  Index largest_table_ = 0;
};

}  // namespace hedgerow::inline v1::detail
