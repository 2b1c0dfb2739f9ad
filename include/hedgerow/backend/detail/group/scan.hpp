// A group's part in a prefix sum.
#pragma once

#include <hedgerow/backend/detail/group/thread_group.hpp>

namespace hedgerow::inline v1::detail {

/// A group scans its lanes' values in 64-bit words.
template <class ValueT>
struct alignas(8) InWords {
  ValueT value;
  HEDGEROW_HOST_DEVICE InWords operator+(const InWords& other) const { return {value + other.value}; }
};

/// The items are divided into `parts`. A group scans one, from its entry in `starts`, or from zero without them. It
/// writes the running totals to `out` and its own last total to `totals`, if they are given.
template <class ValueT, class Map>
struct ScanPart {
  Map map;
  Index count, parts;
  const ValueT* starts;
  ValueT *out, *totals;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index part) const {
    const Share mine = even_part(count, part, parts);
    ValueT running = starts != nullptr ? starts[part] : ValueT{};
    if (out != nullptr && part == 0 && group.lane() == 0) out[0] = ValueT{};
    for (Index first = mine.begin; first < mine.end; first += ThreadGroup::lanes()) {
      const Index item = first + group.lane();
      const ValueT term = item < mine.end ? map(item) : ValueT{};
      const Scanned<InWords<ValueT>> terms = group.scan(InWords<ValueT>{term}, Plus{});
      if (out != nullptr && item < mine.end) out[item + 1] = running + terms.before.value + term;
      running = running + terms.total.value;
    }
    if (totals != nullptr && group.lane() == 0) totals[part] = running;
  }
};

}  // namespace hedgerow::inline v1::detail
