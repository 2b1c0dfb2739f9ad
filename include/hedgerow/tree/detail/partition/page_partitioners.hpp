// A partitioner for each of a rank's pages.
//
// Where pages are not resident, each one's rows move at its next visit, which the level's histograms make anyway.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <hedgerow/backend/detail/algorithms.hpp>
#include <hedgerow/data/page_source.hpp>
#include <hedgerow/tree/detail/growth/expansion.hpp>
#include <hedgerow/tree/detail/growth/several_trees.hpp>
#include <hedgerow/tree/detail/partition/column_cache.hpp>
#include <hedgerow/tree/detail/partition/page_needs.hpp>
#include <hedgerow/tree/row_partitioner.hpp>

namespace hedgerow::inline v1::detail {

template <class Partitioner>
concept SkipsWeightlessRows =
    requires(Partitioner partitioner, std::span<const float> weights) { partitioner.reset(Index{}, weights); };

struct IsNoNode {
  Positions positions;
  Index nodes;
  HEDGEROW_HOST_DEVICE bool operator()(Index row) const { return positions[row] >= nodes; }
};

template <Backend BackendT, class Partitioner>
class PagePartitioners {
  static constexpr bool is_default = std::same_as<Partitioner, RowPartitioner<BackendT>>;

 public:
  explicit PagePartitioners(DeviceContext<BackendT>& context) : context_(&context) {}

  /// Makes one for each page. `make()` gives a partitioner.
  template <class Make>
  void prepare(const AnyPages<BackendT>& pages, const Make& make) {
    page_rows_ = pages.page_rows();
    rows_ = pages.rows();
    while (each_.size() < page_rows_.size()) each_.push_back(make());
    while (each_.size() > page_rows_.size()) each_.pop_back();
  }

  bool takes_several_trees() const { return each_.size() == 1 && detail::takes_several_trees(each_[0]); }

  /// Whether `split` is known to end with a loop that touches only the routes and the partitioners' own memory.
  bool may_be_overlapped() const { return is_default && rows_ > 0 && !pending_; }

  /// Puts every row in the root of each tree. Those whose weight is zero need not be listed. `state_bytes` are as for a
  /// ColumnCache.
  void reset(std::span<const float> weights, Index trees, Index state_bytes) {
    nodes_ = trees_ = trees;
    state_bytes_ = state_bytes;
    pending_.reset();
    if constexpr (MayTakeSeveralTrees<Partitioner>) {
      if (trees > 1) return each_[0].reset(rows_, weights, trees);
    }
    Index first_row = 0;
    for (std::size_t page = 0; page < each_.size(); first_row += page_rows_[page++]) {
      if constexpr (SkipsWeightlessRows<Partitioner>) {
        each_[page].reset(page_rows_[page], weights.empty() ? weights : weights.subspan(first_row, page_rows_[page]));
      } else {
        each_[page].reset(page_rows_[page]);
      }
    }
  }

  Index rows() const { return rows_; }

  /// Visits each page with the rows of some of the level's nodes. With `only_those`, other rows may lack their codes.
  void for_each_listed(const AnyPages<BackendT>& pages, Index first_node, Index nodes, bool only_those,
                       ListedVisitor visit) {
    pages.for_each_lazily([&](const PlacedPage& page) {
      if (pending_) move_rows(pages, page);
      const NodeRows all = each_[page.number].rows();
      require(length(all.segments) >= first_node + nodes, "the partitioner gave the rows of ", all.segments.size(),
              " nodes, where ", first_node + nodes, " were to be listed");
      const NodeRows listed = all.slice(first_node, nodes);
      visit(only_those ? needs_.with_rows(page, listed) : page.whole(), listed);
    });
    pending_.reset();
  }

  /// The routes must last until the next level has been visited.
  void split(const AnyPages<BackendT>& pages, std::span<const Route> routes, NextLevel next,
             std::span<const std::uint32_t> sets) {
    pending_ = Move{routes, next, sets};
    needs_.begin_level(routes);
    nodes_ += next.size;
    if (pages.all_resident() || next.listed == 0) {
      pages.for_each_lazily([&](const PlacedPage& page) { move_rows(pages, page); });
      return pending_.reset();
    }
    kept_sets_.reset(length(sets));
    context_->copy(sets.data(), length(sets), kept_sets_.data());
    pending_->sets = kept_sets_.span();
  }

  void note_splits(const Tree& tree) {
    if (each_.size() == 1) columns_.note_splits(tree);
  }

  /// Adds the value in the record of each row's node in one tree.
  void add_values(const NodeRecord* records, Index tree, float* margins) {
    for (std::size_t page = 0; page < each_.size(); margins += page_rows_[page++])
      context_->for_each_share(page_rows_[page], AddLeafValue{records, positions(page, tree), margins});
  }

  /// Writes the item of `node_of_id` for each row's node.
  void find_leaves(const std::int32_t* node_of_id, Index tree, std::int32_t* leaves) {
    for (std::size_t page = 0; page < each_.size(); leaves += page_rows_[page++])
      context_->for_each(page_rows_[page], FindLeaf{node_of_id, positions(page, tree), leaves});
  }

 private:
  struct Move {
    std::span<const Route> routes;
    NextLevel next;
    std::span<const std::uint32_t> sets;
  };

  void move_rows(const AnyPages<BackendT>& pages, const PlacedPage& page) {
    PageView view = is_default ? needs_.with_split_features(page, pages.layout().features()) : page.whole().view;
    if (BackendT::memory == Memory::device && each_.size() == 1 && pages.all_resident())
      view = columns_.add_columns(view, pages.layout().features(), state_bytes_);
    each_[page.number].split(view, pending_->routes, pending_->next, pending_->sets);
  }

  Positions positions(std::size_t page, Index tree) {
    const Positions all = each_[page].positions();
    const Index rows = page_rows_[page];
    require(all.rows == trees_ * rows, "the partitioner gave ", all.rows, " positions for ", trees_ * rows, " rows");
    context_->check_readable(all.bytes, "the partitioner's positions");
    const Positions found{rows, all.bytes + tree * rows * all.width, all.width};
    if (all.trusted) return found;
    const std::optional<Index> astray = find_first(*context_, rows, IsNoNode{found, nodes_});
    require(!astray, "the partitioner gave row ", astray.value_or(0), " an id beyond the tree's ", nodes_, " nodes");
    return found;
  }

  DeviceContext<BackendT>* context_;
  std::vector<Index> page_rows_;
  Index rows_ = 0, nodes_ = 0, trees_ = 1, state_bytes_ = 0;
  ColumnCache<BackendT> columns_{*context_};
  HostArray<Partitioner> each_;
  std::optional<Move> pending_;
  Buffer<std::uint32_t, BackendT> kept_sets_{*context_};
  PageNeeds<BackendT> needs_{*context_};
};

}  // namespace hedgerow::inline v1::detail
