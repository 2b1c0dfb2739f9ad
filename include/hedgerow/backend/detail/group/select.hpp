// The lowest few of the numbers that a group's lanes hold, in order.
#pragma once

#include <cstdint>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/core/detail/ordering.hpp>

namespace hedgerow::inline v1::detail {

HEDGEROW_HOST_DEVICE inline int count_below(const Index* items, int count, Index bound) {
  int below = 0;
  for (int at = 0; at < count; ++at) below += static_cast<int>(items[at] < bound);
  return below;
}

/// For distinct numbers, at most one for each lane. A number's place is the count of those below it. It waits.
template <class ThreadGroup>
HEDGEROW_HOST_DEVICE void sort_by_counting(const ThreadGroup& group, Index* items, int count) {
  const bool has_one = group.lane() < count;
  const Index mine = has_one ? items[group.lane()] : 0;
  const int place = has_one ? count_below(items, count, mine) : 0;
  group.wait();
  if (has_one) items[place] = mine;
  group.wait();
}

/// A bitonic network in which every comparison ascends, so that the count need not be a power of two. It waits.
template <class ThreadGroup>
HEDGEROW_HOST_DEVICE void bitonic_sort(const ThreadGroup& group, Index* items, int count) {
  for (int half = 1; half < count; half *= 2) {
    for (int gap = half; gap > 0; gap /= 2) {
      const int partner = gap == half ? 2 * half - 1 : gap;
      for (auto low = static_cast<int>(group.lane()); low < count; low += ThreadGroup::lanes()) {
        const int high = low ^ partner;
        if (high < low || high >= count) continue;
        const Index first = items[low], second = items[high];
        items[low] = min(first, second);
        items[high] = max(first, second);
      }
      group.wait();
    }
  }
}

/// A bound that at least `kept` of the lanes' numbers do not exceed, and seldom many more. The lanes' lists are dealt
/// into `buckets`, of which there are at least `kept`. The bound is the `kept`-th lowest of the buckets' minima.
template <class ThreadGroup>
HEDGEROW_HOST_DEVICE Index bound_on_lowest(const ThreadGroup& group, const LaneList<ThreadGroup>& mine, Index kept,
                                           int buckets, Index* scratch) {
  Index least = INT64_MAX;
  for (Index at = 0; at < mine.count; ++at) least = min(least, mine[at]);
  scratch[group.lane()] = least;
  group.wait();
  const bool has_bucket = group.lane() < buckets;
  if (has_bucket) {
    for (Index lane = group.lane() + buckets; lane < ThreadGroup::lanes(); lane += buckets)
      least = min(least, scratch[lane]);
    scratch[group.lane()] = least;
  }
  group.wait();
  return group.scan(has_bucket && count_below(scratch, buckets, least) < kept ? least : 0, Maximum{}).total;
}

/// Writes the `kept` lowest in order, and waits. The numbers are distinct and not negative, and the lanes have
/// `count` in all, which is at least `kept`. `out` has room for all of them, and for a number from each lane.
template <class ThreadGroup>
HEDGEROW_HOST_DEVICE void sort_lowest(const ThreadGroup& group, const LaneList<ThreadGroup>& mine, Index count,
                                      Index kept, Index* out) {
  if constexpr (ThreadGroup::is_single) {
    // Whenever twice `kept` numbers are held, the lower half stays and its greatest becomes the bound. Few later
    // numbers are below that, so the branch is well predicted.
    Index held = 0, bound = INT64_MAX;
    for (Index at = 0; at < mine.count; ++at) {
      if (mine[at] > bound) continue;
      out[held++] = mine[at];
      if (held < 2 * kept) continue;
      nth_element(out, held, kept);
      bound = 0;
      for (held = 0; held < kept; ++held) bound = max(bound, out[held]);
    }
    nth_element(out, held, kept);
    shell_sort(out, kept);
  } else {
    const auto buckets = static_cast<int>(min<Index>(2 * kept, ThreadGroup::lanes()));
    const Index bound =
        kept <= buckets && buckets < count ? bound_on_lowest(group, mine, kept, buckets, out) : INT64_MAX;
    Index within = 0;
    for (Index at = 0; at < mine.count; ++at) within += static_cast<Index>(mine[at] <= bound);
    const Scanned<Index> places = group.scan(within, Plus{});
    for (Index at = 0, next = places.before; at < mine.count; ++at) {
      if (mine[at] <= bound) out[next++] = mine[at];
    }
    group.wait();
    if (places.total <= ThreadGroup::lanes()) return sort_by_counting(group, out, static_cast<int>(places.total));
    bitonic_sort(group, out, static_cast<int>(places.total));
  }
}

}  // namespace hedgerow::inline v1::detail
