// A partitioner for each of a rank's pages.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <hedgerow/backend/detail/algorithms.hpp>
#include <hedgerow/data/page_source.hpp>
#include <hedgerow/tree/detail/growth/expansion.hpp>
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
 public:
  explicit PagePartitioners(DeviceContext<BackendT>& context) : context_(&context) {}

  /// Puts every row in the root. Those whose weight is zero need not be listed. `make()` gives a partitioner.
  template <class Make>
  void reset(const AnyPages<BackendT>& pages, std::span<const float> weights, const Make& make) {
    page_rows_ = pages.page_rows();
    while (each_.size() < page_rows_.size()) each_.push_back(make());
    while (each_.size() > page_rows_.size()) each_.pop_back();
    rows_ = 0;
    nodes_ = 1;
    for (std::size_t page = 0; page < each_.size(); rows_ += page_rows_[page++]) {
      if constexpr (SkipsWeightlessRows<Partitioner>) {
        each_[page].reset(page_rows_[page], weights.empty() ? weights : weights.subspan(rows_, page_rows_[page]));
      } else {
        each_[page].reset(page_rows_[page]);
      }
    }
  }

  Index rows() const { return rows_; }

  /// For each page, the rows of some of the level's nodes. They last until the next call.
  std::span<const NodeRows> rows_of(Index first_node, Index nodes) {
    lists_.clear();
    for (Partitioner& partitioner : each_) {
      const NodeRows listed = partitioner.rows();
      require(length(listed.segments) >= first_node + nodes, "the partitioner gave the rows of ",
              listed.segments.size(), " nodes, where ", first_node + nodes, " were to be listed");
      lists_.push_back(listed.slice(first_node, nodes));
    }
    return {lists_.data(), lists_.size()};
  }

  void split(const AnyPages<BackendT>& pages, std::span<const Route> routes, NextLevel next,
             std::span<const std::uint32_t> sets) {
    pages.for_each_placed([&](const PlacedPage& page) { each_[page.number].split(page.view, routes, next, sets); });
    nodes_ += next.size;
  }

  /// Adds the value in the record of each row's node.
  void add_values(const NodeRecord* records, float* margins) {
    for (std::size_t page = 0; page < each_.size(); margins += page_rows_[page++])
      context_->for_each_share(page_rows_[page], AddLeafValue{records, positions(page), margins});
  }

  /// Writes the item of `node_of_id` for each row's node.
  void find_leaves(const std::int32_t* node_of_id, std::int32_t* leaves) {
    for (std::size_t page = 0; page < each_.size(); leaves += page_rows_[page++])
      context_->for_each(page_rows_[page], FindLeaf{node_of_id, positions(page), leaves});
  }

 private:
  Positions positions(std::size_t page) {
    const Positions found = each_[page].positions();
    require(found.rows == page_rows_[page], "the partitioner gave ", found.rows, " positions for ", page_rows_[page],
            " rows");
    context_->check_readable(found.bytes, "the partitioner's positions");
    if (found.trusted) return found;
    const std::optional<Index> astray = find_first(*context_, found.rows, IsNoNode{found, nodes_});
    require(!astray, "the partitioner gave row ", astray.value_or(0), " an id beyond the tree's ", nodes_, " nodes");
    return found;
  }

  DeviceContext<BackendT>* context_;
  std::vector<Index> page_rows_;
  Index rows_ = 0, nodes_ = 0;
  HostArray<Partitioner> each_;
  HostArray<NodeRows> lists_;
};

}  // namespace hedgerow::inline v1::detail
