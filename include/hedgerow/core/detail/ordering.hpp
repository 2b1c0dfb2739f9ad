// Ordering a few items within one thread of any backend. The standard algorithms compile for a GPU too, but nvcc
// silently leaves out any of their steps that is not constexpr.
#pragma once

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1::detail {

/// Moves the `kept` lowest items to the front, in any order, by Hoare's selection.
template <class ValueT>
HEDGEROW_HOST_DEVICE void nth_element(ValueT* items, Index count, Index kept) {
  for (Index low = 0, high = count - 1; low < kept && kept <= high;) {
    const ValueT pivot = items[low + (high - low) / 2];
    Index left = low, right = high;
    while (left <= right) {
      while (items[left] < pivot) ++left;
      while (pivot < items[right]) --right;
      if (left > right) break;
      const ValueT moved = items[left];
      items[left++] = items[right];
      items[right--] = moved;
    }
    if (kept <= right) {
      high = right;
    } else {
      low = left;
    }
  }
}

/// Ascending, by Shell's method.
template <class ValueT>
HEDGEROW_HOST_DEVICE void shell_sort(ValueT* items, Index count) {
  Index gap = 1;
  while (gap < count / 3) gap = 3 * gap + 1;
  for (; gap > 0; gap /= 3) {
    for (Index next = gap; next < count; ++next) {
      const ValueT item = items[next];
      Index at = next;
      for (; at >= gap && item < items[at - gap]; at -= gap) items[at] = items[at - gap];
      items[at] = item;
    }
  }
}

}  // namespace hedgerow::inline v1::detail
