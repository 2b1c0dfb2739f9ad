// The histograms of a level and of the one above it, within a budget.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/tree/detail/histogram/column_subset.hpp>
#include <hedgerow/tree/detail/histogram/listing_cost.hpp>
#include <hedgerow/tree/detail/rounding.hpp>
#include <hedgerow/tree/histogram_builder.hpp>
#include <hedgerow/tree/row_partitioner.hpp>

namespace hedgerow::inline v1::detail {

struct ShiftLeft {
  std::int64_t* sums;
  int bits;
  HEDGEROW_HOST_DEVICE void operator()(Index at) const { sums[at] *= std::int64_t{1} << bits; }
};

/// The lighter child of each split is built from rows, and its sibling derived. A level that does not fit in the budget
/// is taken in batches instead, with every histogram built from rows. So is one whose nodes list their features.
template <Backend B, int N>
class LevelHistograms {
 public:
  LevelHistograms(const Team<B>& team, Index budget)
      : budget_(budget),
        team_(team),
        builder_(team.context(), team.collective()),
        columns_(team.context()),
        current_(team.context()),
        above_(team.context()) {}

  /// Collective. `features` are the tree's, of which each node may use `per_node`.
  void begin_tree(const BinnedMatrix<B>& bins, std::span<const std::int32_t> features, Index per_node) {
    columns_.select(bins, features);
    listed_cells_ = per_node * layout().most_codes;
    may_list_ = 2 * listed_cells_ <= layout().cells;  // or it would send more than subtraction does
    if (may_list_) {
      const Index size = listing_size(columns_.pages(), layout(), per_node, HistogramCosts::in(B::memory));
      listing_size_ = team_.all_reduce(size, Reduction::max);  // the rank with the most rows sets the pace
    }
    listing_ = may_list_ && listing_size_ == 1;
    parents_ = {};
  }

  /// Whether the histograms hold only each node's own features. Once they do, so do those of all deeper levels.
  bool listing() const { return listing_; }
  const LayoutView& layout() const { return columns_.layout(); }

  Index bytes() const { return (current_.capacity() + above_.capacity()) * Index{sizeof(Totals<N>)}; }

  /// How many nodes' histograms fit in half of the budget. The other half is for their parents'.
  Index batch_nodes() const { return max<Index>(1, budget_ / 2 / (node_cells() * Index{sizeof(Totals<N>)})); }

  /// Moves to the children of a level of `size` nodes, and returns how many of them will be built from rows.
  Index descend(Index size, std::span<const std::int32_t> parents) {
    const bool fits = max(size, 2 * length(parents)) <= batch_nodes();
    listing_ = listing_ || (may_list_ && (!fits || 2 * length(parents) >= listing_size_));
    const bool subtracting = fits && !listing_;
    parents_ = subtracting ? parents : std::span<const std::int32_t>();
    current_.swap(above_);
    return subtracting ? length(parents) : 2 * length(parents);
  }

  /// Collective. The histograms of a batch of the level's nodes, but for those that are `pending`.
  std::span<const Totals<N>> build(std::span<RowPartitioner<B>> partitioners, std::span<const Quantised<N>> values,
                                   std::span<const LowWords<N>> low_words, Index first_node, Index nodes,
                                   const FeatureLists& lists) {
    const Index from_rows = nodes - length(parents_);
    current_.reset(nodes * node_cells());
    const auto built = current_.span().first(from_rows * node_cells());
    const auto add_rows = [&](const Quantised<N>* words, bool clearing) {
      for (std::size_t p = 0; p < partitioners.size(); ++p) {
        const PageView page = columns_.pages()[p];
        const NodeRows rows = partitioners[p].rows().slice(first_node, from_rows);
        const std::span<const Quantised<N>> of_page(std::exchange(words, words + page.rows), page.rows);
        if (clearing && p == 0) {
          builder_.build(page, of_page, rows, built, listing_ ? lists : FeatureLists{});
        } else {
          builder_.add(page, of_page, rows, built, listing_ ? lists : FeatureLists{});
        }
      }
    };
    if (partitioners.empty()) builder_.clear(built);
    add_rows(values.data(), true);
    for (const LowWords<N>& words : low_words) {
      team_.context().for_each(length(built) * N, ShiftLeft{flatten(built).data(), words.bits});
      add_rows(words.rows, false);
    }
    builder_.merge_ranks(built);
    return current_.span();
  }

  /// What the last `build` left to derive. `kept` says whether the level may have children.
  Subtraction<N> pending(bool kept) {
    if (parents_.empty()) return {};
    return {above_.data(), parents_.data(), current_.data() + current_.size() / 2, kept};
  }

 private:
  Index node_cells() const { return listing_ ? listed_cells_ : layout().cells; }

  Index budget_;
  Team<B> team_;
  Index listed_cells_ = 0, listing_size_ = 0;
  bool may_list_ = false, listing_ = false;
  HistogramBuilder<B, N> builder_;
  ColumnSubset<B> columns_;
  Buffer<Totals<N>, B> current_, above_;
  std::span<const std::int32_t> parents_;  // empty unless the second half of the level is derived from the first
};

}  // namespace hedgerow::inline v1::detail
