// The nodes of the growing trees in backend memory, level after level. A node's id is its place among them.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/tree/detail/growth/expansion.hpp>
#include <hedgerow/tree/detail/growth/leaf_limit.hpp>

namespace hedgerow::inline v1::detail {

template <class StatisticT, class CriterionT>
struct RankNode {
  NodeValues<StatisticT, CriterionT> values;
  const Node<StatisticT::channels>* nodes;
  const Split<StatisticT::channels>* splits;
  RankedNode* ranked;

  HEDGEROW_HOST_DEVICE void operator()(Index at) const {
    const Node<StatisticT::channels> node = nodes[at];
    ranked[at] = {splits[at].gain.to_double(),
                  values.cover(node).to_double(),
                  node.path,
                  node.depth,
                  node.parent,
                  splits[at].rule.splits() ? max(splits[at].rule.feature, 0) : SplitRule::none};
  }
};

template <Backend BackendT, class StatisticT, class CriterionT>
class TreeNodes {
  static constexpr int channels = StatisticT::channels;

 public:
  explicit TreeNodes(DeviceContext<BackendT>& context) : context_(&context) {}

  /// The roots are the first level. Returns the trees' facts, in backend memory.
  const TreeFacts* plant(const PerTree<TreeFacts>& facts, const GradientSummary<channels>* summaries, Index trees) {
    first_id_ = 0;
    level_ends_.clear();
    level_ends_.push_back(trees);
    nodes_.reset(trees);
    records_.reset(trees);
    splits_.reset(trees);
    facts_.reset(trees);
    context_->for_each(trees, MakeRoot<StatisticT>{facts, summaries, nodes_.data(), records_.data(), facts_.data()});
    return facts_.data();
  }

  /// The deepest level so far, and room for its splits.
  std::span<const Node<channels>> level() const { return nodes_.span().subspan(first_id_); }
  std::span<Split<channels>> splits() { return splits_.span().last(level().size()); }

  /// Numbers the level's splits, and returns their count. Blocks.
  Index count_splits() {
    const Index size = length(level());
    earlier_splits_.reset(size + 1);
    context_->exclusive_scan(size, CountSplit<channels>{splits().data()}, earlier_splits_.data());
    return context_->download(earlier_splits_.data() + size);
  }

  /// The same for those that the limit admits, which it first tells of the levels that it has not seen.
  template <class Priority>
  Index admit_splits(const NodeValues<StatisticT, CriterionT>& values, LeafLimit& limit, const Priority& priority) {
    const Index first = limit.known_nodes(), size = length(level());
    ranked_.reset(nodes_.size() - first);
    context_->for_each(ranked_.size(),
                       RankNode<StatisticT, CriterionT>{values, nodes_.data() + first,
                                                        splits_.span().last(ranked_.size()).data(), ranked_.data()});
    const HostArray<RankedNode> ranked = download(*context_, ranked_);
    for (const Index end : level_ends_) {
      const Index begin = limit.known_nodes();
      if (begin < end)
        limit.add_level({ranked.data() + (begin - first), static_cast<std::size_t>(end - begin)}, priority);
    }
    const HostArray<std::int32_t>& earlier = limit.count_admitted();
    earlier_splits_.reset(size + 1);
    context_->copy(earlier.data(), size + 1, earlier_splits_.data());
    return earlier[size];
  }

  /// Records the level, and adds the next. That has a pair of nodes for each split that has been counted or, if it is
  /// `padded`, for each node. The level's splits are kept if a limit is yet to be told of them.
  void expand(const NodeValues<StatisticT, CriterionT>& values, const LayoutView& layout, const int* directions,
              const std::uint8_t* zero_features, Index pairs, bool padded, bool keeps_splits) {
    const Index size = length(level()), next_id = nodes_.size();
    require(next_id + 2 * pairs <= INT32_MAX, "a tree has more than 2^31 nodes: lower max_depth");
    const Split<channels>* const chosen = splits().data();
    nodes_.extend(next_id + 2 * pairs);
    records_.extend(nodes_.size());
    routes_.reset(size);
    parents_.reset(pairs);
    context_->for_each(size,
                       ExpandNode<StatisticT, CriterionT>{.values = values,
                                                          .layout = layout,
                                                          .directions = directions,
                                                          .zero_features = zero_features,
                                                          .splits = chosen,
                                                          .earlier_splits = padded ? nullptr : earlier_splits_.data(),
                                                          .first_id = static_cast<std::int32_t>(first_id_),
                                                          .size = static_cast<std::int32_t>(size),
                                                          .pairs = static_cast<std::int32_t>(pairs),
                                                          .nodes = nodes_.data(),
                                                          .records = records_.data(),
                                                          .routes = routes_.data(),
                                                          .parents = parents_.data()});
    first_id_ = next_id;
    if (keeps_splits) {
      splits_.extend(splits_.size() + 2 * pairs);
    } else {
      splits_.reset(2 * pairs);
    }
    level_ends_.push_back(nodes_.size());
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
  HostArray<Index> level_ends_;
  Buffer<RankedNode, BackendT> ranked_{*context_};
  Buffer<TreeFacts, BackendT> facts_{*context_};
  Buffer<Route, BackendT> routes_{*context_};
  Buffer<std::int32_t, BackendT> earlier_splits_{*context_}, parents_{*context_};
};

}  // namespace hedgerow::inline v1::detail
