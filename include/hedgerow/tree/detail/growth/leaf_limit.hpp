// Growth to a number of leaves, a level at a time.
//
// The tree is defined by taking one split at a time from a queue. Replaying that queue over the splits known so far
// shows which may still be taken: deeper splits can push one out of the first max_leaves - 1, but never bring one in.
// So each level expands just those, and any that are pushed out later are undone at the end.
#pragma once

#include <algorithm>
#include <cstdint>

#include <hedgerow/core/detail/keyed.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

class LeafLimit {
 public:
  explicit LeafLimit(int max_leaves) : max_leaves_(max_leaves) {}

  bool applies() const { return max_leaves_ > 0; }
  void begin_tree() { known_.clear(); }

  /// Takes the next level, which has no padding. Clears the splits that cannot be in the tree, and counts the others.
  /// `priorities` are those of the splits.
  template <int ChannelCount>
  Index admit(const HostArray<Node<ChannelCount>>& nodes, HostArray<Split<ChannelCount>>& splits,
              const HostArray<double>& priorities) {
    const Index first = length(known_);
    HostArray<Keyed> from_the_left;
    for (Index at = 0; at < length(nodes); ++at) {
      known_.push_back({priorities[at]});
      const auto side = static_cast<Index>(nodes[at].path % 2);
      const bool has_parent = nodes[at].parent >= 0;
      from_the_left.push_back({!has_parent ? 0 : 2 * known_[nodes[at].parent].place + side, first + at});
      if (has_parent && splits[at].rule.splits()) known_[nodes[at].parent].children[side] = first + at;
    }
    sort_by_key(from_the_left);
    for (Index at = 0; at < length(nodes); ++at) known_[from_the_left[at].item].place = first + at;

    if (first > 0 || splits[0].rule.splits()) replay_queue();
    Index admitted = 0;
    for (Index at = 0; at < length(splits); ++at) {
      if (!known_[first + at].taken) splits[at] = {};
      admitted += known_[first + at].taken ? 1 : 0;
    }
    return admitted;
  }

  /// Whether a node that was split must be a leaf after all.
  bool pushed_out(Index id) const { return id < length(known_) && !known_[id].taken; }

 private:
  struct Known {
    double priority = 0;
    Index place = 0;             // by depth and then from the left, which breaks ties
    Index children[2] = {0, 0};  // those that have a split; the root is nobody's child
    bool taken = false;
  };

  struct Waiting {
    double priority;
    Index place, id;
    bool operator<(const Waiting& other) const {
      return priority != other.priority ? priority < other.priority : place > other.place;
    }
  };

  void replay_queue() {
    for (Known& node : known_) node.taken = false;
    HostArray<Waiting> queue;
    const auto push = [&](Index id) {
      queue.push_back({known_[id].priority, known_[id].place, id});
      std::push_heap(queue.begin(), queue.end());
    };
    push(0);
    for (int leaves = 1; leaves < max_leaves_ && !queue.empty(); ++leaves) {
      Known& node = known_[queue[0].id];
      std::pop_heap(queue.begin(), queue.end());
      queue.pop_back();
      node.taken = true;
      for (const Index child : node.children) {
        if (child != 0) push(child);
      }
    }
  }

  int max_leaves_;
  HostArray<Known> known_;  // by id
};

}  // namespace hedgerow::inline v1::detail
