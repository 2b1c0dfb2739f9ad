// Growth to a number of leaves, a level at a time.
//
// The tree is defined by taking one split at a time from a queue. The order in which the queue gives the splits known
// so far shows which may still be taken: deeper splits can push one out of the first max_leaves - 1, but never bring
// one in. So each level expands just those, and any that are pushed out later are undone at the end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/tree/detail/growth/several_trees.hpp>

namespace hedgerow::inline v1::detail {

/// What the host needs to know of a node to rank its split.
struct RankedNode {
  double gain, cover;
  std::uint64_t path;
  std::int32_t depth, parent;
  std::int32_t feature;  // negative if it has no split
};

class LeafLimit {
 public:
  explicit LeafLimit(int max_leaves) : max_leaves_(max_leaves) {}

  /// Whether a tree may have no room for all the splits down to this depth.
  bool applies_at(int depth) const { return max_leaves_ > 0 && Index{2} << min(depth, 32) > max_leaves_; }

  void begin_trees(Index trees) {
    known_.clear();
    from_the_left_.clear();
    trees_ = trees;
    splits_ = 0;
    for (Index tree = 0; tree < trees; ++tree) taken_[tree].clear();
  }

  /// The nodes that it has been told of, which are those with lower ids.
  Index known_nodes() const { return length(known_); }

  /// Takes the next level. `priority(node)` is asked of those that have a split.
  template <class Priority>
  void add_level(std::span<const RankedNode> nodes, const Priority& priority) {
    first_new_ = length(known_);
    std::swap(from_the_left_, above_);
    from_the_left_.clear();
    for (const RankedNode& node : nodes) {
      const Index id = length(known_);
      known_.push_back({node.feature >= 0 ? priority(node) : 0});
      if (node.feature >= 0 && node.parent >= 0) known_[node.parent].children[node.path % 2] = id;
      if (node.feature >= 0 && node.parent < 0) from_the_left_.push_back(id);
    }
    for (const Index parent : above_) {
      for (const Index child : known_[parent].children) {
        if (child > 0) from_the_left_.push_back(child);
      }
    }
    for (const Index id : from_the_left_) known_[id].place = splits_++;
    for (Index tree = 0; tree < trees_; ++tree) {
      if (first_new_ == 0 && nodes[tree].feature >= 0) enqueue(tree);
      merge_new_splits(taken_[tree]);
    }
  }

  /// For each node of the last level, how many before it have a split that may be in its tree; and then how many in
  /// all.
  const HostArray<std::int32_t>& count_admitted() {
    earlier_.resize(1);
    for (Index id = first_new_; id < length(known_); ++id)
      earlier_.push_back(earlier_.back() + (known_[id].taken ? 1 : 0));
    return earlier_;
  }

  /// Whether a node that was split must be a leaf after all.
  bool pushed_out(Index id) const { return id < length(known_) && !known_[id].taken; }

 private:
  struct Known {
    double priority = 0;
    Index place = 0;             // by depth and then from the left, which breaks ties
    Index children[2] = {0, 0};  // those that have a split; a root is nobody's child
    bool taken = false;
  };

  struct Waiting {
    double priority;
    Index place, id;
    bool operator<(const Waiting& other) const {
      return priority != other.priority ? priority < other.priority : place > other.place;
    }
  };

  Waiting waiting(Index id) const { return {known_[id].priority, known_[id].place, id}; }

  void enqueue(Index id) {
    queue_.push_back(waiting(id));
    std::push_heap(queue_.begin(), queue_.end());
  }

  /// The earlier levels' splits keep their order, so only the new ones go through the queue. Once the tree is full,
  /// those must beat the weakest that it has.
  void merge_new_splits(HostArray<Index>& taken) {
    const bool is_full = !taken.empty() && length(taken) + 1 == max_leaves_;
    Index weakest = is_full ? taken[0] : 0;
    for (const Index id : taken) weakest = waiting(id) < waiting(weakest) ? id : weakest;
    merged_.clear();
    const Index* next = taken.begin();
    while (length(merged_) + 1 < max_leaves_ && (next != taken.end() || !queue_.empty())) {
      if (next == taken.end() || (!queue_.empty() && waiting(*next) < queue_[0])) {
        merged_.push_back(queue_[0].id);
        known_[queue_[0].id].taken = true;
        std::pop_heap(queue_.begin(), queue_.end());
        queue_.pop_back();
        continue;
      }
      merged_.push_back(*next);
      for (const Index child : known_[*next++].children) {
        if (child >= first_new_ && (!is_full || waiting(weakest) < waiting(child))) enqueue(child);
      }
    }
    for (; next != taken.end(); ++next) known_[*next].taken = false;
    queue_.clear();
    std::swap(taken, merged_);
  }

  int max_leaves_;
  Index trees_ = 1, splits_ = 0, first_new_ = 0;
  HostArray<Known> known_;           // by id
  PerTree<HostArray<Index>> taken_;  // in the order in which the queue gives them
  HostArray<Index> merged_;
  HostArray<Index> from_the_left_, above_;  // the splits of the last level, and of the one before
  HostArray<Waiting> queue_;
  HostArray<std::int32_t> earlier_;
};

}  // namespace hedgerow::inline v1::detail
