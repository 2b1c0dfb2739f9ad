// A group's part in one pass of a radix sort.
#pragma once

#include <hedgerow/backend/detail/group/thread_group.hpp>

namespace hedgerow::inline v1::detail {

template <class Key>
struct DifferenceFromFirst {
  const Key* keys;
  HEDGEROW_HOST_DEVICE Key operator()(Index item) const { return keys[item] ^ keys[0]; }
};

struct BitwiseOr {
  template <class Bits>
  HEDGEROW_HOST_DEVICE Bits operator()(Bits a, Bits b) const {
    return a | b;
  }
};

/// The keys are divided into `parts`, and a group takes one. It runs twice for each pass. Without `places` it counts
/// the part's keys of each digit. With `places`, the prefix sums of those counts, it moves the keys there. Each lane
/// has consecutive keys and its own counters, which keeps the sort stable.
template <class Key, class Value>
struct RadixPass {
  static constexpr Index digits = 16;

  struct Side {
    Key* keys;
    Value* values;
  };

  Side from, to;
  Index count, parts;
  Index* counts;  // by digit and then by part, as the places are
  const Index* places = nullptr;
  int shift = 0;

  static GroupShape shape() { return {GroupShape::fewest_lanes, digits * GroupShape::fewest_lanes}; }

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index part) const {
    const Share all = even_part(count, part, parts), mine = share_of(group, all.end - all.begin);
    const LaneList<ThreadGroup> counters{group.own_memory() + group.lane()};
    const auto counter_of = [&](Index item) -> Index& { return counters[from.keys[item] >> shift & (digits - 1)]; };
    for (Index digit = 0; digit < digits; ++digit) counters[digit] = 0;
    for (Index item = all.begin + mine.begin; item < all.begin + mine.end; ++item) ++counter_of(item);
    for (Index digit = 0; digit < digits; ++digit) {
      const Scanned<Index> found = group.scan(counters[digit], Plus{});
      if (places != nullptr) counters[digit] = places[digit * parts + part] + found.before;
      if (places == nullptr && group.lane() == 0) counts[digit * parts + part] = found.total;
    }
    if (places == nullptr) return;
    for (Index item = all.begin + mine.begin; item < all.begin + mine.end; ++item) {
      const Index place = counter_of(item)++;
      to.keys[place] = from.keys[item];
      to.values[place] = from.values[item];
    }
  }
};

}  // namespace hedgerow::inline v1::detail
