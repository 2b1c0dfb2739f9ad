// The lowest few of the numbers that a crew's lanes hold, in order.
#pragma once

#include <cstdint>

#include <hedgerow/core/detail/ordering.hpp>
#include <hedgerow/backend/detail/group/thread_group.hpp>

namespace hedgerow::inline v1::detail {

HEDGEROW_HOST_DEVICE inline int count_below(const Index* items, int count, Index bound) {
  int below = 0;
  for (int at = 0; at < count; ++at) below += static_cast<int>(items[at] < bound);
  return below;
}

/// For distinct numbers, at most one for each lane, which counts those below its own. It waits.
template <class Crew>
HEDGEROW_HOST_DEVICE void sort_by_counting(const Crew& crew, Index* items, int count) {
  const bool has_one = crew.lane() < count;
  const Index mine = has_one ? items[crew.lane()] : 0;
  const int place = has_one ? count_below(items, count, mine) : 0;
  crew.wait();
  if (has_one) items[place] = mine;
  crew.wait();
}

/// A bitonic network in which every comparison ascends, so that the count need not be a power of two. It waits.
template <class Crew>
HEDGEROW_HOST_DEVICE void sort_together(const Crew& crew, Index* items, int count) {
  for (int half = 1; half < count; half *= 2) {
    for (int gap = half; gap > 0; gap /= 2) {
      const int partner = gap == half ? 2 * half - 1 : gap;
      for (auto low = static_cast<int>(crew.lane()); low < count; low += Crew::lanes()) {
        const int high = low ^ partner;
        if (high < low || high >= count) continue;
        const Index first = items[low], second = items[high];
        items[low] = lesser(first, second);
        items[high] = greater(first, second);
      }
      crew.wait();
    }
  }
}

/// A number that at least `kept` of the lists' are not above, and seldom many more. The lists are put in `buckets`, of
/// which there are at least so many, and it is the `kept`-th of their minima.
template <class Crew>
HEDGEROW_HOST_DEVICE Index bound_on_lowest(const Crew& crew, const LaneList<Crew>& mine, Index kept, int buckets,
                                           Index* scratch) {
  Index least = INT64_MAX;
  for (Index at = 0; at < mine.count; ++at) least = lesser(least, mine[at]);
  scratch[crew.lane()] = least;
  crew.wait();
  const bool has_bucket = crew.lane() < buckets;
  if (has_bucket) {
    for (Index lane = crew.lane() + buckets; lane < Crew::lanes(); lane += buckets)
      least = lesser(least, scratch[lane]);
    scratch[crew.lane()] = least;
  }
  crew.wait();
  return crew.scan(has_bucket && count_below(scratch, buckets, least) < kept ? least : 0, Greater{}).total;
}

/// Writes the `kept` lowest in order, and waits. The numbers are distinct and not negative, and the lanes have
/// `count` in all, which is at least so many. `out` has room for all of them, and for a number from each lane.
template <class Crew>
HEDGEROW_HOST_DEVICE void sort_lowest(const Crew& crew, const LaneList<Crew>& mine, Index count, Index kept,
                                      Index* out) {
  if constexpr (Crew::is_solo) {
    // Few numbers are below the bound, so the branch is well predicted.
    Index held = 0, bound = INT64_MAX;
    for (Index at = 0; at < mine.count; ++at) {
      if (mine[at] > bound) continue;
      out[held++] = mine[at];
      if (held < 2 * kept) continue;
      put_lowest_first(out, held, kept);
      bound = 0;
      for (held = 0; held < kept; ++held) bound = greater(bound, out[held]);
    }
    put_lowest_first(out, held, kept);
    sort_few(out, kept);
  } else {
    const auto buckets = static_cast<int>(lesser<Index>(2 * kept, Crew::lanes()));
    const Index bound =
        kept <= buckets && buckets < count ? bound_on_lowest(crew, mine, kept, buckets, out) : INT64_MAX;
    Index within = 0;
    for (Index at = 0; at < mine.count; ++at) within += static_cast<Index>(mine[at] <= bound);
    const Scanned<Index> places = crew.scan(within, Plus{});
    for (Index at = 0, next = places.before; at < mine.count; ++at) {
      if (mine[at] <= bound) out[next++] = mine[at];
    }
    crew.wait();
    if (places.total <= Crew::lanes()) return sort_by_counting(crew, out, static_cast<int>(places.total));
    sort_together(crew, out, static_cast<int>(places.total));
  }
}

}  // namespace hedgerow::inline v1::detail
