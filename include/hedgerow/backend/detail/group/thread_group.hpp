// Work that a group of threads shares, such as that on one feature's list. On a GPU the group is a block. On any other
// backend it is a single thread, so an algorithm that is written for a group serves them all.
//
// A group's threads are called its lanes. Every lane makes the same calls of `scan`, `any` and `wait`, and of the
// functions here that take a group.
#pragma once

#include <cstdint>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/backend/detail/functors.hpp>

namespace hedgerow::inline v1::detail {

/// Values combined over the lower lanes, and over all. Both start from a value of zeros.
template <class ValueT>
struct Scanned {
  ValueT before, total;
};

struct SingleThread {
  static constexpr bool is_single = true;

  HEDGEROW_HOST_DEVICE static constexpr int lanes() { return 1; }
  HEDGEROW_HOST_DEVICE Index lane() const { return 0; }

  /// The value is made of 64-bit words. It also waits.
  template <class ValueT, class Combine>
  HEDGEROW_HOST_DEVICE Scanned<ValueT> scan(const ValueT& mine, Combine) const {
    return {ValueT{}, mine};
  }

  /// Whether it holds for any lane. It also waits.
  HEDGEROW_HOST_DEVICE bool any(bool holds) const { return holds; }

  /// Other lanes may set other bits of the word meanwhile.
  HEDGEROW_HOST_DEVICE void set_bits(std::uint32_t& word, std::uint32_t bits) const { word |= bits; }

  /// Other lanes may add to the sum meanwhile.
  HEDGEROW_HOST_DEVICE void add(std::int64_t& sum, std::int64_t value) const { sum += value; }

  /// What the loop was asked to give each group.
  HEDGEROW_HOST_DEVICE Index* own_memory() const { return nullptr; }

  /// Afterwards each lane sees what the others have written.
  HEDGEROW_HOST_DEVICE void wait() const {}
};

/// A list of one lane's own. The lanes' lists are interleaved, so that a GPU reads them together.
template <class ThreadGroup>
struct LaneList {
  Index* first;
  Index count = 0;

  HEDGEROW_HOST_DEVICE Index& operator[](Index at) const { return first[at * ThreadGroup::lanes()]; }
};

/// The consecutive items that fall to this lane.
template <class ThreadGroup>
HEDGEROW_HOST_DEVICE Share share_of(const ThreadGroup& group, Index count) {
  return {count * group.lane() / ThreadGroup::lanes(), count * (group.lane() + 1) / ThreadGroup::lanes(), 1};
}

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

/// What a loop asks of its groups. A backend may give fewer lanes.
struct GroupShape {
  static constexpr int fewest_lanes = 128, most_lanes = 512;

  int lanes = 256;     // a power of two within those
  Index own_room = 0;  // of memory that is close to the group, in items, and at most the loop's `most_own_room`
  Index grain = 1;     // as in a for_each

  /// Whether it may run beside the loop before it, since neither touches what the other writes.
  bool overlaps = false;
};

template <class BackendT>
struct GroupLoop {
  static Index most_own_room(DeviceContext<BackendT>&) { return 0; }

  /// Calls `job(group, item)` for each item, on every lane of some group.
  template <class Job>
  static void run(DeviceContext<BackendT>& context, Index count, const Job& job, GroupShape shape = {}) {
    context.for_each(count, SingleThreadJob<Job>{job}, shape.grain);
  }
};

template <std::same_as<Cuda> BackendT>
struct GroupLoop<BackendT>;  // needs hedgerow.cuh

}  // namespace hedgerow::inline v1::detail
