// The histograms of a level and of the one above it, within a budget.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/data/detail/column_subset.hpp>
#include <hedgerow/tree/histogram_builder.hpp>
#include <hedgerow/tree/row_partitioner.hpp>

namespace hedgerow::inline v1::detail {

/// The lighter child of each split is built from rows, and its sibling derived. A level that does not fit in the budget
/// is taken in batches instead, with every histogram built from rows.
template <Backend B, int N>
class LevelHistograms {
 public:
  LevelHistograms(const Team<B>& team, Index budget)
      : budget_(budget),
        alone_(team.alone()),
        builder_(team.context(), team.collective()),
        columns_(team.context()),
        current_(team.context()),
        above_(team.context()) {}

  /// `features` are the tree's, of which each node may use `per_node`.
  void begin_tree(const BinnedMatrix<B>& bins, std::span<const std::int32_t> features, Index per_node) {
    columns_.select(bins, features);
    // Subtraction needs all of the parent's features, but reads about a quarter of the rows, in a tuned loop. So a
    // node's own features must be far fewer to be quicker, and fetching a row costs about two. They never are if rows
    // are sparse, and so read whole, or if twice the histograms would be sent.
    constexpr Index fewer = B::memory == Memory::host ? 10 : 128;
    listing_ = (per_node + 2) * fewer <= length(features) && alone_ &&
               std::ranges::none_of(columns_.pages(), &PageView::sparse);
    parents_ = {};
  }

  const LayoutView& layout() const { return columns_.layout(); }

  /// How many nodes' histograms fit in half of the budget. The other half is for their parents'.
  Index batch_nodes() const { return greater<Index>(1, budget_ / 2 / (layout().cells * Index{sizeof(Totals<N>)})); }

  /// Moves to the children of a level of `size` nodes, and returns how many of them will be built from rows.
  Index descend(Index size, std::span<const std::int32_t> parents) {
    const bool subtracting = !listing_ && greater(size, 2 * length(parents)) <= batch_nodes();
    parents_ = subtracting ? parents : std::span<const std::int32_t>();
    current_.swap(above_);
    return subtracting ? length(parents) : 2 * length(parents);
  }

  /// Collective. The histograms of a batch of the level's nodes.
  std::span<const Totals<N>> build(std::span<RowPartitioner<B>> partitioners, std::span<const Quantised<N>> values,
                                   Index first_node, Index nodes, const FeatureLists& lists) {
    const Index from_rows = nodes - length(parents_);
    current_.resize(nodes * layout().cells);
    const auto built = current_.span().first(from_rows * layout().cells);
    builder_.clear(built);
    for (std::size_t p = 0; p < partitioners.size(); ++p) {
      const PageView& page = columns_.pages()[p];
      builder_.add(page, values.first(page.rows), partitioners[p].rows().slice(first_node, from_rows), built,
                   listing_ ? lists : FeatureLists{});
      values = values.subspan(page.rows);
    }
    builder_.merge_ranks(built);
    builder_.subtract(above_.span(), parents_, built, current_.span().subspan(built.size()));
    return current_.span();
  }

 private:
  Index budget_;
  bool alone_, listing_ = false;
  HistogramBuilder<B, N> builder_;
  ColumnSubset<B> columns_;
  Buffer<Totals<N>, B> current_, above_;
  std::span<const std::int32_t> parents_;  // empty unless the second half of the level is derived from the first
};

}  // namespace hedgerow::inline v1::detail
