// The histograms of a level and of the one above it, within a budget.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/core/detail/members.hpp>
#include <hedgerow/tree/detail/histogram/listing_cost.hpp>
#include <hedgerow/tree/detail/rounding.hpp>
#include <hedgerow/tree/histogram_builder.hpp>

namespace hedgerow::inline v1::detail {

template <class Builder, int ChannelCount>
concept BuildsListedFeatures =
    requires(Builder builder, std::span<const Quantised<ChannelCount>> values, std::span<Totals<ChannelCount>> to) {
      builder.add(PageView{}, values, NodeRows{}, to, FeatureLists{});
    };

template <class Builder>
concept InheritsBuild = requires {
  { declaring_class(&Builder::build) } -> PointsToOtherThan<Builder>;
};

template <class Builder>
concept BuildsWithoutClearing = declares_build<Builder> && !InheritsBuild<Builder>;

/// Whether the builder's `subtract` is known to do what an evaluator could do in its place.
template <class Builder, class BackendT, int ChannelCount>
concept SubtractsPlainly = requires {
  { declaring_class(&Builder::subtract) } -> std::same_as<HistogramBuilder<BackendT, ChannelCount>*>;
};

struct ShiftLeft {
  std::int64_t* sums;
  int bits;
  HEDGEROW_HOST_DEVICE void operator()(Index at) const { sums[at] *= std::int64_t{1} << bits; }
};

/// The rows that a batch's histograms are built from.
template <int ChannelCount>
struct BatchRows {
  std::span<const NodeRows> of_pages;
  std::span<const Quantised<ChannelCount>> values;
  std::span<const LowWords<ChannelCount>> low_words;
};

/// The lighter child of each split is built from its rows, and its sibling is derived by subtraction. There are two
/// exceptions, in which every histogram is built from rows. A level that does not fit in the budget is taken in
/// batches. And once it is quicker, each node builds only the features of its own list.
template <Backend BackendT, int ChannelCount, class Builder>
class LevelHistograms {
 public:
  static constexpr bool subtracts_plainly = SubtractsPlainly<Builder, BackendT, ChannelCount>;

  LevelHistograms(const Team<BackendT>& team, Index budget, Builder builder)
      : budget_(budget),
        team_(team),
        builder_(std::move(builder)),
        columns_(team.context()),
        current_(team.context()),
        above_(team.context()) {}

  /// Collective. `features` are the tree's, of which each node may use `per_node`.
  void begin_tree(const AnyPages<BackendT>& pages, std::span<const std::int32_t> features, Index per_node) {
    columns_.select(pages.layout(), features);
    listed_cells_ = per_node * layout().most_codes;
    // With more cells than that, listing would send more to other ranks than subtraction does.
    may_list_ = BuildsListedFeatures<Builder, ChannelCount> && 2 * listed_cells_ <= layout().cells;
    // The rank with the most rows sets the pace.
    if (may_list_) listing_size_ = team_.all_reduce(listing_size(columns_, pages, per_node), Reduction::max);
    listing_ = may_list_ && listing_size_ == 1;
    parents_ = {};
  }

  /// Whether the histograms hold only each node's own features. Once they do, so do those of all deeper levels.
  bool listing() const { return listing_; }
  const LayoutView& layout() const { return columns_.layout(); }

  Index bytes() const { return (current_.capacity() + above_.capacity()) * Index{sizeof(Totals<ChannelCount>)}; }

  /// How many nodes' histograms fit in half of the budget. The other half is for their parents'.
  Index batch_nodes() const {
    return max<Index>(1, budget_ / 2 / (node_cells() * Index{sizeof(Totals<ChannelCount>)}));
  }

  /// How many of the level's last nodes are derived.
  Index derived_nodes() const { return length(parents_); }

  /// Moves to the children of a level of `size` nodes.
  void descend(Index size, std::span<const std::int32_t> parents) {
    const bool fits = max(size, 2 * length(parents)) <= batch_nodes();
    listing_ = listing_ || (may_list_ && (!fits || 2 * length(parents) >= listing_size_));
    parents_ = fits && !listing_ ? parents : std::span<const std::int32_t>();
    current_.swap(above_);
  }

  /// Collective. The histograms of a batch of so many nodes, but for those that are to be derived.
  std::span<const Totals<ChannelCount>> build(const AnyPages<BackendT>& pages, const BatchRows<ChannelCount>& rows,
                                              Index nodes, const FeatureLists& lists) {
    current_.reset(nodes * node_cells());
    const auto built = current_.span().first((nodes - derived_nodes()) * node_cells());
    bool is_clear = false;
    const auto add_pages = [&](std::span<const Quantised<ChannelCount>> values) {
      columns_.for_each_page(pages, [&](const PlacedPage& page) {
        add(page.view, page.part_of(values), rows.of_pages[page.number], built, lists, std::exchange(is_clear, true));
      });
    };
    add_pages(rows.values);
    if (!is_clear) builder_.clear(built);
    for (const LowWords<ChannelCount>& words : rows.low_words) {
      team_.context().for_each(length(built) * ChannelCount, ShiftLeft{flatten(built).data(), words.bits});
      add_pages({words.rows, rows.values.size()});
    }
    builder_.merge_ranks(built);
    return current_.span();
  }

  /// Completes what the last `build` left.
  void derive() {
    if (parents_.empty()) return;
    const Index half = current_.size() / 2;
    builder_.subtract(above_.span(), parents_, current_.span().first(half), current_.span().last(half));
  }

  /// Describes that work instead, for an evaluator to do. `kept` says whether the level may have children.
  Subtraction<ChannelCount> pending(bool kept) {
    return Subtraction<ChannelCount>{above_.data(), parents_.data(), current_.data() + current_.size() / 2, kept};
  }

 private:
  Index node_cells() const { return listing_ ? listed_cells_ : layout().cells; }

  void add(const PageView& page, std::span<const Quantised<ChannelCount>> values, const NodeRows& rows,
           std::span<Totals<ChannelCount>> histograms, [[maybe_unused]] const FeatureLists& lists, bool is_clear) {
    if constexpr (BuildsWithoutClearing<Builder>) {
      if (!is_clear && !listing_) return builder_.build(page, values, rows, histograms);
    }
    if (!is_clear) builder_.clear(histograms);
    if constexpr (BuildsListedFeatures<Builder, ChannelCount>) {
      if (listing_) return builder_.add(page, values, rows, histograms, lists);
    }
    builder_.add(page, values, rows, histograms);
  }

  Index budget_;
  Team<BackendT> team_;
  Index listed_cells_ = 0, listing_size_ = 0;
  bool may_list_ = false, listing_ = false;
  Builder builder_;
  ColumnSubset<BackendT> columns_;
  Buffer<Totals<ChannelCount>, BackendT> current_, above_;
  std::span<const std::int32_t> parents_;  // empty unless the second half of the level is derived from the first
};

}  // namespace hedgerow::inline v1::detail
