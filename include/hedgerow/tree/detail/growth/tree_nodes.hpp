// The nodes of a growing tree in backend memory, level after level. A node's id is its place among them.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/tree/detail/growth/expansion.hpp>

namespace hedgerow::inline v1::detail {

template <Backend BackendT, class StatisticT, class CriterionT>
class TreeNodes {
  static constexpr int channels = StatisticT::channels;

 public:
  explicit TreeNodes(DeviceContext<BackendT>& context) : context_(&context) {}

  void plant_root(const Totals<channels>* total) {
    first_id_ = 0;
    nodes_.reset(1);
    records_.reset(1);
    splits_.reset(1);
    context_->for_each(1, MakeRoot<channels>{total, nodes_.data(), records_.data()});
  }

  /// The deepest level so far, and room for its splits.
  std::span<const Node<channels>> level() const { return nodes_.span().subspan(first_id_); }
  std::span<Split<channels>> splits() { return splits_.span(); }

  /// Numbers the level's splits, and returns where their count will be.
  const std::int32_t* count_splits() {
    earlier_splits_.reset(splits_.size() + 1);
    context_->exclusive_scan(splits_.size(), CountSplit<channels>{splits_.data()}, earlier_splits_.data());
    return earlier_splits_.data() + splits_.size();
  }

  /// Records the level, and adds the next. That has a pair of nodes for each split that has been counted or, if it is
  /// `padded`, for each node.
  void expand(const NodeValues<StatisticT, CriterionT>& values, const LayoutView& layout, const int* directions,
              Index pairs, bool padded) {
    const Index size = splits_.size(), next_id = nodes_.size();
    require(next_id + 2 * pairs <= INT32_MAX, "a tree has more than 2^31 nodes: lower max_depth");
    nodes_.extend(next_id + 2 * pairs);
    records_.extend(nodes_.size());
    routes_.reset(size);
    parents_.reset(pairs);
    context_->for_each(size,
                       ExpandNode<StatisticT, CriterionT>{.values = values,
                                                          .layout = layout,
                                                          .directions = directions,
                                                          .splits = splits_.data(),
                                                          .earlier_splits = padded ? nullptr : earlier_splits_.data(),
                                                          .first_id = static_cast<std::int32_t>(first_id_),
                                                          .size = static_cast<std::int32_t>(size),
                                                          .pairs = static_cast<std::int32_t>(pairs),
                                                          .nodes = nodes_.data(),
                                                          .records = records_.data(),
                                                          .routes = routes_.data(),
                                                          .parents = parents_.data()});
    first_id_ = next_id;
    splits_.reset(2 * pairs);
  }

  /// Of the level above: where each node's rows go, and the place of each pair's parent.
  std::span<const Route> routes() const { return routes_.span(); }
  std::span<const std::int32_t> parents() const { return parents_.span(); }

  /// Records the deepest level as leaves.
  void end_tree(const NodeValues<StatisticT, CriterionT>& values) {
    context_->for_each(length(level()),
                       RecordLeaf<StatisticT, CriterionT>{values, level().data(), records_.data() + first_id_});
  }

  const Buffer<Node<channels>, BackendT>& all() const { return nodes_; }
  Buffer<NodeRecord, BackendT>& records() { return records_; }

 private:
  DeviceContext<BackendT>* context_;
  Index first_id_ = 0;  // of the deepest level
  Buffer<Node<channels>, BackendT> nodes_{*context_};
  Buffer<NodeRecord, BackendT> records_{*context_};
  Buffer<Split<channels>, BackendT> splits_{*context_};
  Buffer<Route, BackendT> routes_{*context_};
  Buffer<std::int32_t, BackendT> earlier_splits_{*context_}, parents_{*context_};
};

}  // namespace hedgerow::inline v1::detail
