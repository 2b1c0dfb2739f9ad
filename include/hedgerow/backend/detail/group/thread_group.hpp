// Work on one feature's list by a crew of threads. A CPU's crew is one thread, and a GPU's is a block.
//
// Every lane of a crew makes the same calls of `scan` and `wait`, and of the functions here that take a crew.
#pragma once

#include <cstdint>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/backend/detail/functors.hpp>

namespace hedgerow::inline v1::detail {

/// Values combined over the lower lanes, and over all. Both start from a value of zeros.
template <class T>
struct Scanned {
  T before, total;
};

struct Solo {
  static constexpr bool is_solo = true;

  HEDGEROW_HOST_DEVICE static constexpr int lanes() { return 1; }
  HEDGEROW_HOST_DEVICE Index lane() const { return 0; }

  /// The value is made of 64-bit words. It also waits.
  template <class T, class Combine>
  HEDGEROW_HOST_DEVICE Scanned<T> scan(const T& mine, Combine) const {
    return {T{}, mine};
  }

  /// Other lanes may set other bits of the word meanwhile.
  HEDGEROW_HOST_DEVICE void set_bits(std::uint32_t& word, std::uint32_t bits) const { word |= bits; }

  /// What the loop was asked to give each crew.
  HEDGEROW_HOST_DEVICE Index* own_memory() const { return nullptr; }

  /// Afterwards each lane sees what the others have written.
  HEDGEROW_HOST_DEVICE void wait() const {}
};

/// A list of one lane's own. The lanes' lists are interleaved, so that a GPU reads them together.
template <class Crew>
struct LaneList {
  Index* first;
  Index count = 0;

  HEDGEROW_HOST_DEVICE Index& operator[](Index at) const { return first[at * Crew::lanes()]; }
};

/// The consecutive items that fall to this lane.
template <class Crew>
HEDGEROW_HOST_DEVICE Share share_of(const Crew& crew, Index count) {
  return {count * crew.lane() / Crew::lanes(), count * (crew.lane() + 1) / Crew::lanes(), 1};
}

template <class Crew, class Term>
HEDGEROW_HOST_DEVICE Scanned<Index> sum_up(const Crew& crew, Index count, Term term) {
  const Share mine = share_of(crew, count);
  Index sum = 0;
  for (Index item = mine.begin; item < mine.end; ++item) sum += term(item);
  return crew.scan(sum, Plus{});
}

/// Lays items end to end, calling `place(item, begin, end)` for each, and waits. Returns the end of the last.
template <class Crew, class Size, class Place>
HEDGEROW_HOST_DEVICE Index lay_out(const Crew& crew, Index count, Size size_of, Place place) {
  const Share mine = share_of(crew, count);
  const Scanned<Index> sizes = !Crew::is_solo ? sum_up(crew, count, size_of) : Scanned<Index>{0, 0};
  Index at = sizes.before;
  for (Index item = mine.begin; item < mine.end; ++item) {
    const Index begin = at;
    at += size_of(item);
    place(item, begin, at);
  }
  crew.wait();
  return !Crew::is_solo ? sizes.total : at;
}

/// Writes `make(item)` for the items that are kept, in order, and waits. Returns their number.
template <class Crew, class Keep, class Make, class T>
HEDGEROW_HOST_DEVICE Index write_kept(const Crew& crew, Index count, Keep keep, Make make, T* out) {
  return lay_out(crew, count, keep, [&](Index item, Index begin, Index end) {
    if (end > begin) out[begin] = make(item);
  });
}

template <class Job>
struct SoloJob {
  Job job;
  HEDGEROW_HOST_DEVICE void operator()(Index item) const { job(Solo{}, item); }
};

/// What a loop asks of its crews. A backend may give fewer lanes.
struct CrewShape {
  static constexpr int fewest_lanes = 128, most_lanes = 512;

  int lanes = 256;     // a power of two within those
  Index own_room = 0;  // of memory that is close to the crew, in items, and at most the loop's `most_own_room`
};

template <class B>
struct CrewLoop {
  static Index most_own_room(DeviceContext<B>&) { return 0; }

  /// Calls `job(crew, item)` for each item, on every lane of some crew.
  template <class Job>
  static void run(DeviceContext<B>& context, Index count, const Job& job, CrewShape = {}) {
    context.for_each(count, SoloJob<Job>{job}, 1);
  }
};

template <std::same_as<Cuda> B>
struct CrewLoop<B>;  // needs hedgerow.cuh

}  // namespace hedgerow::inline v1::detail
