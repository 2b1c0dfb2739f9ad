// What algorithms on groups of threads are written with. Every lane makes the same calls of the functions that take a
// group.
#pragma once

#include <cstdint>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/backend/detail/functors.hpp>
#include <hedgerow/backend/thread_groups.hpp>

namespace hedgerow::inline v1::detail {

/// A list of one lane's own. The lanes' lists are interleaved, so that a GPU reads them together.
template <class ThreadGroup>
struct LaneList {
  Index* first;
  Index count = 0;

  HEDGEROW_HOST_DEVICE Index& operator[](Index at) const { return first[at * ThreadGroup::lanes()]; }
};

/// One of so many runs of consecutive items, which are as even as can be.
HEDGEROW_HOST_DEVICE inline Share even_part(Index count, Index part, Index parts) {
  return {count * part / parts, count * (part + 1) / parts, 1};
}

/// The consecutive items that fall to this lane.
template <class ThreadGroup>
HEDGEROW_HOST_DEVICE Share share_of(const ThreadGroup& group, Index count) {
  return even_part(count, group.lane(), ThreadGroup::lanes());
}

/// How many groups should share out so many simple items.
inline Index parts_for(Index count, GroupLimits limits) {
  return max<Index>(1, min(count / Tuning::simple_items_per_task, 4 * limits.at_once));
}

/// Gives every lane the sum of all lanes' values, and waits.
template <class ThreadGroup, class ValueT>
HEDGEROW_HOST_DEVICE ValueT sum_over(const ThreadGroup& group, const ValueT& mine) {
  return group.scan(mine, Plus{}).total;
}

/// Sums `term(item)`, and waits. The result's `before` is the sum of the items before this lane's `share_of` them.
template <class ThreadGroup, class Term>
HEDGEROW_HOST_DEVICE Scanned<Index> sum_up(const ThreadGroup& group, Index count, Term term) {
  const Share mine = share_of(group, count);
  Index sum = 0;
  for (Index item = mine.begin; item < mine.end; ++item) sum += term(item);
  return group.scan(sum, Plus{});
}

/// Lays items end to end, calling `place(item, begin, end)` for each, and waits. Returns the end of the last.
template <class ThreadGroup, class Size, class Place>
HEDGEROW_HOST_DEVICE Index lay_out(const ThreadGroup& group, Index count, Size size_of, Place place) {
  const Share mine = share_of(group, count);
  const Scanned<Index> sizes = !ThreadGroup::is_single ? sum_up(group, count, size_of) : Scanned<Index>{0, 0};
  Index at = sizes.before;
  for (Index item = mine.begin; item < mine.end; ++item) {
    const Index begin = at;
    at += size_of(item);
    place(item, begin, at);
  }
  group.wait();
  return !ThreadGroup::is_single ? sizes.total : at;
}

/// Writes `make(item)` for the items that are kept, in order, and waits. Returns their number.
template <class ThreadGroup, class Keep, class Make, class ValueT>
HEDGEROW_HOST_DEVICE Index write_kept(const ThreadGroup& group, Index count, Keep keep, Make make, ValueT* out) {
  return lay_out(group, count, keep, [&](Index item, Index begin, Index end) {
    if (end > begin) out[begin] = make(item);
  });
}

template <class Job>
struct SingleThreadJob {
  Job job;
  HEDGEROW_HOST_DEVICE void operator()(Index item) const { job(SingleThread{}, item); }
};

/// Calls `job(group, item)` for each item, on every lane of some group.
template <class BackendT, class Job>
void for_each_group(DeviceContext<BackendT>& context, Index count, const Job& job, GroupShape shape = {}) {
  if constexpr (HasThreadGroups<BackendT>) {
    if (count > 0) context.backend().for_each_group(count, job, shape);
  } else {
    context.for_each(count, SingleThreadJob<Job>{job}, shape.grain);
  }
}

/// A backend without groups has no memory close to them.
template <class BackendT>
GroupLimits group_limits([[maybe_unused]] DeviceContext<BackendT>& context) {
  if constexpr (HasThreadGroups<BackendT>) {
    return context.backend().group_limits();
  } else {
    return {};
  }
}

}  // namespace hedgerow::inline v1::detail
