// Margins under weights that change. Each row's leaf in each tree is kept, so that no tree is walked twice, and the
// margins are added up again in the order and with the rounding of a prediction.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/core/detail/function_ref.hpp>
#include <hedgerow/model/detail/predict/packed_trees.hpp>

namespace hedgerow::inline v1::detail {

/// The number of each row's leaf in one tree, as a column for each of the bytes that it needs.
struct LeafNumbers {
  std::uint8_t* columns;
  Index rows;
  int bytes;

  HEDGEROW_HOST_DEVICE void set(Index row, std::uint32_t number) const {
    for (int byte = 0; byte < bytes; ++byte) columns[byte * rows + row] = static_cast<std::uint8_t>(number >> 8 * byte);
  }

  HEDGEROW_HOST_DEVICE std::uint32_t operator[](Index row) const {
    std::uint32_t number = 0;
    for (int byte = 0; byte < bytes; ++byte) number |= std::uint32_t{columns[byte * rows + row]} << 8 * byte;
    return number;
  }
};

/// Trees whose leaves hold their numbers, and where each tree's are to be written.
struct NumberedTrees {
  PackedView forest;
  const LeafNumbers* numbers;
};

template <class Values>
struct WriteLeafNumbers {
  NumberedTrees trees;
  Values values;
  Index first_row;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const PackedView& forest = trees.forest;
    for (Index at = 0; at < length(forest.trees); ++at)
      trees.numbers[at].set(first_row + row, forest.nodes[forest.leaf_of(forest.trees[at], values, row)].bound);
  }
};

/// One tree's part in the margins of one output.
struct LeafTerm {
  LeafNumbers numbers;
  Index first_value;
};

/// An item is a stretch of rows of one output. A CPU reads each tree's numbers in long runs, and a GPU's threads do so
/// together.
template <Memory Place>
struct AddLeafTerms {
  static constexpr Index stretch = Place == Memory::host ? 2048 : 1;

  const LeafTerm* terms;
  const Index* starts;  // of each output's
  const float* values;
  const float* from;  // laid out as the margins
  MatrixView<float> margins;

  HEDGEROW_HOST_DEVICE Index stretches() const { return divide_up(margins.rows, stretch); }

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index output = item / stretches(), first = item % stretches() * stretch;
    const Index count = stretch == 1 ? 1 : min(Index{stretch}, margins.rows - first);
    float sums[stretch];
    for (Index at = 0; at < count; ++at) sums[at] = from[output * margins.rows + first + at];
    for (Index term = starts[output]; term < starts[output + 1]; ++term) {
      const LeafNumbers numbers = terms[term].numbers;
      const float* const leaves = values + terms[term].first_value;
      if (numbers.bytes == 1) {
        for (Index at = 0; at < count; ++at) sums[at] += leaves[numbers.columns[first + at]];
      } else {
        for (Index at = 0; at < count; ++at) sums[at] += leaves[numbers[first + at]];
      }
    }
    for (Index at = 0; at < count; ++at) margins(first + at, output) = sums[at];
  }
};

template <Backend BackendT>
class KeptLeaves {
 public:
  /// The margins are those before the first tree, with a contiguous column for each output. It borrows them.
  KeptLeaves(DeviceContext<BackendT>& context, MatrixView<float> margins)
      : context_(&context), margins_(margins), first_margins_(context, margins.rows * margins.columns) {
    context.copy(margins.data, first_margins_.size(), first_margins_.data());
    for (Index output = 0; output < margins.columns; ++output) outputs_.emplace_back();
  }

  /// Appends trees, which the margins do not yet count. `walk` runs WriteLeafNumbers on all the rows. Blocks.
  void add(std::span<const Tree> trees, const Categories& categories, FunctionRef<const NumberedTrees&> walk) {
    Packing packing(trees, categories);
    HostArray<LeafNumbers> numbers;
    for (Index at = 0; at < length(packing.trees); ++at) {
      const PackedTree packed = packing.trees[at];
      const Tree& tree = trees[packed.number];
      HostArray<Index> leaves;
      for (Index node = packed.first_node; node < packed.first_node + length(packing.nodes_of(at)); ++node) {
        if (!packing.nodes[node].is_leaf()) continue;
        packing.nodes[node].bound = static_cast<std::uint32_t>(leaves.size());
        leaves.push_back(packing.ids[node]);
      }
      numbers.push_back(make_room(length(leaves)));
      const bool is_scalar = tree.vector_values.empty();
      for (Index output = max(packed.output, 0); output < (is_scalar ? packed.output + 1 : margins_.columns);
           ++output) {
        KeptTree& kept = outputs_[output].emplace_back(KeptTree{trees_ + packed.number, numbers.back(), {}});
        for (const Index leaf : leaves)
          kept.leaves.push_back(is_scalar ? tree.nodes[leaf].value
                                          : tree.vector_values[leaf * margins_.columns + output]);
      }
    }
    trees_ += length(trees);
    const PackedTrees<BackendT> packed(*context_, packing);
    const Buffer<LeafNumbers, BackendT> places(*context_, numbers);
    walk(NumberedTrees{packed.view(), places.data()});
    context_->synchronize();
  }

  /// The weights that the margins have.
  const std::vector<float>& weights() const { return weights_; }

  /// Gives the margins these weights, one for each tree. If the earlier ones still hold, only the rest are added.
  void weigh(std::span<const float> weights) {
    if (!std::equal(weights_.begin(), weights_.end(), weights.begin())) weights_.clear();
    if (weights_.size() == weights.size()) return;
    HostArray<LeafTerm> terms;
    HostArray<Index> starts(1);
    std::vector<float> values;
    for (const HostArray<KeptTree>& trees : outputs_) {
      for (const KeptTree& tree : trees) {
        const float weight = weights[tree.number];
        if (tree.number < length(weights_) || weight == 0) continue;
        terms.push_back(LeafTerm{tree.numbers, length(values)});
        values.insert(values.end(), tree.leaves.begin(), tree.leaves.end());
        for (Index at = terms.back().first_value; at < length(values); ++at) values[at] *= weight;
      }
      starts.push_back(length(terms));
    }
    const Buffer<LeafTerm, BackendT> own_terms(*context_, terms);
    const Buffer<Index, BackendT> own_starts(*context_, starts);
    const Buffer<float, BackendT> own_values(*context_, values);
    using Add = AddLeafTerms<BackendT::memory>;
    const Add add{own_terms.data(), own_starts.data(), own_values.data(),
                  weights_.empty() ? first_margins_.data() : margins_.data, margins_};
    const Index work = min(Index{Add::stretch}, margins_.rows) * length(terms) / margins_.columns;
    context_->for_each(add.stretches() * margins_.columns, add, divide_up(Tuning::simple_items_per_task, work + 1));
    weights_.assign(weights.begin(), weights.end());
  }

 private:
  struct KeptTree {
    Index number;
    LeafNumbers numbers;
    std::vector<float> leaves;  // without the weight
  };

  LeafNumbers make_room(Index leaves) {
    int bytes = 1;
    while ((leaves - 1) >> 8 * bytes != 0) ++bytes;
    return {columns_.emplace_back(*context_, bytes * margins_.rows).data(), margins_.rows, bytes};
  }

  DeviceContext<BackendT>* context_;
  MatrixView<float> margins_;
  Buffer<float, BackendT> first_margins_;
  Index trees_ = 0;
  HostArray<HostArray<KeptTree>> outputs_;
  HostArray<Buffer<std::uint8_t, BackendT>> columns_;
  std::vector<float> weights_;
};

}  // namespace hedgerow::inline v1::detail
