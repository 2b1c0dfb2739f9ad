// The histograms of a level and of the one above it, within a budget.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/core/detail/members.hpp>
#include <hedgerow/tree/detail/growth/several_trees.hpp>
#include <hedgerow/tree/detail/histogram/listing_cost.hpp>
#include <hedgerow/tree/detail/partition/page_needs.hpp>
#include <hedgerow/tree/detail/rounding.hpp>
#include <hedgerow/tree/histogram_builder.hpp>
#include <hedgerow/tree/split_evaluator.hpp>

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

template <class Builder>
concept BuildsPlanes = requires { &Builder::add_planes; };

/// Makes room in the sums for the next, lower words of the rows' values.
struct ShiftLeft {
  std::int64_t* sums;
  int bits;
  HEDGEROW_HOST_DEVICE void operator()(Index at) const { sums[at] *= std::int64_t{1} << bits; }
};

template <int ChannelCount>
struct ClearPart {
  std::span<Totals<ChannelCount>> cells;
  Index parts;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index part) const {
    for (Index at = part * ThreadGroup::lanes() + group.lane(); at < length(cells); at += parts * ThreadGroup::lanes())
      cells[at] = Totals<ChannelCount>{};
  }
};

/// The rows that a batch's histograms are built from.
template <int ChannelCount>
struct BatchRows {
  FunctionRef<bool, ListedVisitor> for_each_page;   // which is told whether only the listed rows are read
  std::span<const Quantised<ChannelCount>> values;  // for each tree or output in turn
  std::span<const LowWords<ChannelCount>> low_words;
  std::span<const Quantised<ChannelCount>> ones;  // for the plane that counts
};

/// The lighter child of each split is built from its rows, and its sibling is derived by subtraction. There are three
/// exceptions, in which every histogram is built from rows. A level that does not fit in the budget is taken in
/// batches. Once it is quicker, each node builds only the features of its own list. And where the evaluator builds the
/// histograms, which is called *fusing*, those of small nodes are not stored at all.
template <Backend BackendT, int ChannelCount, class Builder>
class LevelHistograms {
  static constexpr Index cell_bytes = sizeof(Totals<ChannelCount>);
  static constexpr bool is_default = std::same_as<Builder, HistogramBuilder<BackendT, ChannelCount>>;

 public:
  static constexpr bool subtracts_plainly = SubtractsPlainly<Builder, BackendT, ChannelCount>;

  LevelHistograms(const Team<BackendT>& team, Index budget, Builder builder)
      : budget_(budget),
        team_(team),
        builder_(std::move(builder)),
        columns_(team.context()),
        current_(team.context()),
        above_(team.context()) {}

  /// How many trees may grow together, if each has levels of up to so many nodes.
  Index most_trees(const LayoutView& whole, Index nodes) const {
    return takes_several_trees(builder_) ? budget_ / 2 / (whole.cells * cell_bytes) / nodes : 1;
  }

  /// Collective. `features` are the first tree's, or empty for all, of which each node may use `per_node`. `ask(page,
  /// own_bytes, cells)` sets the cells that the evaluator keeps of a node if it can fuse. A quarter of the budget is
  /// then its own.
  void begin_trees(const AnyPages<BackendT>& pages, std::span<const std::int32_t> features, Index per_node, Index trees,
                   Planes planes, FunctionRef<const PageView&, Index, Index&> ask) {
    parents_ = {};
    trees_ = trees;
    planes_ = planes;
    rows_ = trees * pages.rows();
    fused_cells_ = 0;
    const auto offer_to_fuse = [&] {
      if (planes.count() > 1) return;
      if (!is_default || !team_.alone() || !pages.all_resident() || pages.page_rows().size() != 1) return;
      columns_.for_each_page(pages, [&](const PlacedPage& page) { fused_page_ = page.view; });
      ask(fused_page_, budget_ / 4, fused_cells_);
    };

    // A sample of the features does not repay sorting a sparse page's columns again.
    columns_.select(pages.layout(), {});
    offer_to_fuse();
    fusing_ = fused_cells_ > 0 && fused_page_.sparse() && are_many_and_small(trees);
    may_list_ = listing_ = false;
    if (fusing_) return;

    const bool copies = trees == 1 && !features.empty() && is_worth_copying(pages, length(features));
    if (copies) columns_.select(pages.layout(), features);
    listed_cells_ = per_node * layout().most_codes;
    // With more cells than that, listing would send more to other ranks than subtraction does.
    may_list_ = BuildsListedFeatures<Builder, ChannelCount> && !planes.counted && 2 * listed_cells_ <= layout().cells;
    // The rank with the most rows sets the pace.
    if (may_list_) listing_size_ = trees * team_.all_reduce(listing_size(columns_, pages, per_node), Reduction::max);
    listing_ = may_list_ && listing_size_ == trees;
    if (listing_) fused_cells_ = 0;
    if (copies && !listing_) offer_to_fuse();
    // A GPU's lone block takes longer over a tile than all of them do over a few, so fusing needs many.
    const bool has_many = trees_ * min(layout().row_bytes, layout().cells / 256) >= Tuning::least_fused_features;
    fusing_ = fused_cells_ > 0 && !fused_page_.sparse() && (BackendT::memory == Memory::host || has_many);
  }

  /// Once the evaluator fuses, it does so for all deeper levels.
  bool fusing() const { return fusing_; }
  bool fusing_sparse() const { return fusing_ && fused_page_.sparse(); }

  /// Whether the histograms hold only each node's own features. Once they do, so do those of all deeper levels.
  bool listing() const { return listing_; }
  const LayoutView& layout() const { return columns_.layout(); }

  Index bytes() const { return (current_.capacity() + above_.capacity()) * cell_bytes; }

  /// How many nodes' histograms fit in half of the budget. The other half is for their parents'. Without histograms, a
  /// node still needs about a cell for each feature of a dense page.
  Index batch_nodes() const {
    const Index cells = fusing_sparse() ? 1 : fusing() ? length(layout().features) : node_cells();
    return max<Index>(1, budget_ / 2 / (cells * cell_bytes));
  }

  /// How many of the level's last nodes are derived.
  Index derived_nodes() const { return length(parents_); }

  /// Moves to the children of a level of `size` nodes.
  void descend(Index size, std::span<const std::int32_t> parents) {
    const Index children = 2 * length(parents);
    bool derives = max(size, children) <= batch_nodes() && (!fusing_ || keeps_fused(size));
    // A sparse page is first sorted by column, which takes more time and memory than a few batches do.
    const bool fusing_is_free = !derives && !fused_page_.sparse();
    if (fused_cells_ > 0 && !fusing_ && !listing_ && (fusing_is_free || are_many_and_small(children))) {
      fusing_ = true;
      derives = false;
    }
    listing_ = listing_ || (may_list_ && !fusing_ && (!derives || children >= listing_size_));
    parents_ = derives && !listing_ ? parents : std::span<const std::int32_t>();
    current_.swap(above_);
  }

  /// Collective. The histograms of a batch of so many nodes, but for those that are to be derived. If it `overlaps`,
  /// they may be cleared beside the last loop to be queued, as GroupShape describes.
  std::span<const Totals<ChannelCount>> build(const AnyPages<BackendT>& pages, const BatchRows<ChannelCount>& rows,
                                              Index nodes, const FeatureLists& lists, bool overlaps) {
    // New memory may be what that loop is still using.
    overlaps =
        overlaps && BackendT::memory == Memory::device && is_default && nodes * node_cells() <= current_.capacity();
    current_.reset(nodes * node_cells());
    const auto built = current_.span().first((nodes - derived_nodes()) * node_cells());
    bool is_clear = overlaps || planes_.counted;
    if (overlaps) {
      const Index parts = min(divide_up(length(built), 1024), 2 * Tuning::enough_groups);
      for_each_group(team_.context(), parts, ClearPart<ChannelCount>{built, parts}, GroupShape{.overlaps = true});
    } else if (is_clear) {
      builder_.clear(built);
    }
    // Counts are not shifted, so they come with the last words.
    const auto add_pages = [&](std::span<const Quantised<ChannelCount>> values, bool is_last) {
      rows.for_each_page(is_default, [&](const PlacedPage& whole, const NodeRows& listed) {
        const PlacedPage page = columns_.narrow(whole, pages.all_resident());
        // Several trees grow together only if there is one page, so all the values are that page's.
        add(page.view, listed.trees > 1 ? values : page.part_of(values), listed, built, lists,
            PlaneRange{0, planes_.outputs, planes_.count(), pages.rows()}, std::exchange(is_clear, true));
        if (!is_last || !planes_.counted) return;
        add(page.view, page.part_of(rows.ones), listed, built, lists,
            PlaneRange{planes_.outputs, 1, planes_.count(), pages.rows()}, true);
      });
    };
    add_pages(rows.values, rows.low_words.empty());
    if (!is_clear) builder_.clear(built);
    for (const LowWords<ChannelCount>& words : rows.low_words) {
      team_.context().for_each(length(built) * ChannelCount, ShiftLeft{flatten(built).data(), words.bits});
      add_pages({words.rows, rows.values.size()}, &words == &rows.low_words.back());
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

  /// In place of `build`, for an evaluator that fuses. The batch is of a level of `size` nodes.
  FusedRows<ChannelCount> fused_rows(const BatchRows<ChannelCount>& rows, Index size, bool has_children) {
    const bool kept = has_children && size <= batch_nodes() && keeps_fused(size);
    current_.reset(kept ? size * fused_cells_ : 0);
    NodeRows of_page;
    rows.for_each_page(false, [&](const PlacedPage&, const NodeRows& listed) { of_page = listed; });
    return FusedRows<ChannelCount>{.page = fused_page_,
                                   .values = rows.values,
                                   .rows = of_page,
                                   .parents = parents_.data(),
                                   .above = above_.data(),
                                   .kept = kept ? current_.data() : nullptr,
                                   .own_bytes = budget_ / 4};
  }

 private:
  /// All ranks must lay their histograms out alike, whatever their devices.
  bool is_worth_copying(const AnyPages<BackendT>& pages, Index features) const {
    if (BackendT::memory == Memory::host || !team_.alone()) return true;
    const LayoutView& whole = pages.layout().view();
    const Index copied_bytes = round_up(whole.row_bytes * features / length(whole.features), 32);
    return static_cast<double>(copied_bytes) <= Tuning::most_copied_share * static_cast<double>(whole.row_bytes) &&
           pages.rows() * whole.row_bytes >= Tuning::least_copied_bytes;
  }

  /// Whether so many nodes repay fusing, although their first level must do without subtraction.
  bool are_many_and_small(Index nodes) const {
    if (fused_page_.sparse()) {
      const bool on_cpu = BackendT::memory == Memory::host;
      const double most_cells = static_cast<double>(trees_ * fused_page_.entries) *
                                (on_cpu ? Tuning::cpu_cells_per_entry : Tuning::gpu_cells_per_entry);
      return static_cast<double>(nodes * layout().cells) >= most_cells ||
             layout().cells >= (on_cpu ? Tuning::cpu_scanned_cells : Tuning::gpu_scanned_cells);
    }
    const Index row_bytes = fused_page_.layout.row_bytes;
    return nodes * row_bytes >= Tuning::least_fused_level_bytes &&
           rows_ * row_bytes <= nodes * layout().cells * Tuning::row_bytes_per_stored_cell;
  }

  bool keeps_fused(Index size) const {
    const Index least_rows = BackendT::memory == Memory::host ? Tuning::cpu_kept_rows : Tuning::gpu_kept_rows;
    return !fused_page_.sparse() && rows_ >= size * least_rows && size * fused_cells_ * cell_bytes <= budget_ / 8 * 3;
  }

  Index node_cells() const { return planes_.count() * (listing_ ? listed_cells_ : layout().cells); }

  void add(const PageView& page, std::span<const Quantised<ChannelCount>> values, const NodeRows& rows,
           std::span<Totals<ChannelCount>> histograms, [[maybe_unused]] const FeatureLists& lists,
           [[maybe_unused]] PlaneRange planes, bool is_clear) {
    if constexpr (BuildsPlanes<Builder>) {
      if (planes.all > 1)
        return builder_.add_planes(page, values, rows, histograms, listing_ ? lists : FeatureLists{}, planes,
                                   !is_clear);
    }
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
  Index listed_cells_ = 0, listing_size_ = 0, trees_ = 1, rows_ = 0;
  Index fused_cells_ = 0;  // that the evaluator keeps of a node, or 0 if it declines
  Planes planes_;
  PageView fused_page_;
  bool may_list_ = false, listing_ = false, fusing_ = false;
  Builder builder_;
  ColumnSubset<BackendT> columns_;
  Buffer<Totals<ChannelCount>, BackendT> current_, above_;
  std::span<const std::int32_t> parents_;  // empty unless the second half of the level is derived from the first
};

}  // namespace hedgerow::inline v1::detail
