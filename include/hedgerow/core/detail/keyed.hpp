// Sorting by a number. All the host's sorts are of this one type, so that one is compiled.
#pragma once

#include <algorithm>

#include <hedgerow/core/detail/host_array.hpp>

namespace hedgerow::inline v1::detail {

struct Keyed {
  Index key, item;
  bool operator<(const Keyed& other) const { return key != other.key ? key < other.key : item < other.item; }
};

inline void sort_by_key(HostArray<Keyed>& pairs) { std::sort(pairs.begin(), pairs.end()); }

/// Sorts the pairs, and gives the first of two that have the same key, or null.
inline const Keyed* repeated_key(HostArray<Keyed>& pairs) {
  sort_by_key(pairs);
  for (std::size_t at = 1; at < pairs.size(); ++at) {
    if (pairs[at - 1].key == pairs[at].key) return &pairs[at - 1];
  }
  return nullptr;
}

}  // namespace hedgerow::inline v1::detail
