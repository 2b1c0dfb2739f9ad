// A row as one byte for each slot: how many of the feature's thresholds are above its value.
//
// A split can then name its threshold by a byte too, which lets a whole node fit in 4 bytes. Finding the ranks costs a
// binary search for each feature, about as much as half a tree of depth 8.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/keyed.hpp>
#include <hedgerow/model/detail/predict/cuda/chunks.hpp>
#include <hedgerow/model/detail/predict/packed_trees.hpp>

namespace hedgerow::inline v1::detail {

/// A column is a feature and up to 255 of its thresholds, so a feature with more has several. It has two slots, which
/// differ only for a missing value: that has rank 0 in the first, and so goes right, and rank 255 in the second.
///
/// Four columns are searched side by side. Their thresholds follow this header as binary heaps of one depth, with the
/// roots at words 4 to 7 and the children of word n at 2n and 2n + 1.
struct alignas(16) ColumnGroup {
  static constexpr int columns = 4, slots = 2 * columns, most_thresholds = 255;

  std::int32_t features[columns] = {};
  std::uint32_t bytes = 0;
  std::int32_t depth = 0;
  bool adjacent = true;  // whether the features follow one another
};

/// The slots of the categorical features come first. Each has four, which hold its key.
class RankedColumns {
 public:
  static constexpr int slots_per_category = sizeof(Key);

  /// A value goes left at a split if its rank in the slot is above `rank`.
  struct Test {
    std::uint32_t slot, rank;
  };

  explicit RankedColumns(const Packing& packing) {
    for (const Slot slot : packing.slots()) {
      if (slot.reading == Reading::category) categorical.push_back(slot.feature);
    }
    list_splits(packing);
    for (Index at = 0; at < length(splits_); ++at) {
      if (at == 0 || feature_of(at) != feature_of(at - 1) || at - starts_.back() == ColumnGroup::most_thresholds)
        starts_.push_back(at);
    }
    columns_ = length(starts_);
    starts_.push_back(length(splits_));
  }

  Index slots() const { return first_numeric_slot() + divide_up(columns_, ColumnGroup::columns) * ColumnGroup::slots; }

  Test test_of(const PackedNode& split) const {
    if (split.is_categorical())
      return {static_cast<std::uint32_t>(slots_per_category * place_in(categorical, split.slot.feature)), 0};
    const Index place = place_in(splits_, order_of(split)), column = place_in(starts_, place + 1) - 1;
    const Index slot = first_numeric_slot() + 2 * column + (split.slot.reading == Reading::missing_left ? 1 : 0);
    return {static_cast<std::uint32_t>(slot), static_cast<std::uint32_t>(place - starts_[column])};
  }

  /// The groups of columns. No key is below the 0 that pads a heap.
  ChunkedTable table(Index chunk_bytes) const {
    ChunkedTable groups(chunk_bytes);
    for (Index first = 0; first < columns_; first += ColumnGroup::columns) {
      const auto count = min<Index>(ColumnGroup::columns, columns_ - first);
      ColumnGroup group;
      for (Index k = 0; k < ColumnGroup::columns; ++k) {
        const Index column = first + min(k, count - 1);
        group.features[k] = feature_of(starts_[column]);
        group.adjacent = group.adjacent && group.features[k] == group.features[0] + k;
        while (size_of(column) >> group.depth != 0) ++group.depth;
      }
      group.bytes = static_cast<std::uint32_t>(sizeof group + (ColumnGroup::columns * sizeof(Key) << group.depth));
      const Index heaps = groups.append(group);
      for (Index k = 0; k < count; ++k) fill_heap(first + k, group.depth, &groups.words[heaps]);
    }
    return groups;
  }

  HostArray<std::int32_t> categorical;  ///< The features that have categorical splits.

 private:
  /// By feature, and then from the highest threshold down.
  static Index order_of(const PackedNode& split) { return Index{split.slot.feature} << 32 | (last_key - split.bound); }
  std::int32_t feature_of(Index split) const { return static_cast<std::int32_t>(splits_[split] >> 32); }
  Key bound_of(Index split) const { return last_key - static_cast<Key>(splits_[split]); }

  Index size_of(Index column) const { return starts_[column + 1] - starts_[column]; }
  Index first_numeric_slot() const { return slots_per_category * length(categorical); }

  void list_splits(const Packing& packing) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    HostArray<Keyed> found;
    HostArray<Index> recent(1 << 16);  // by a hash, one more than an order, which keeps most repeats out of the sort
    for (const PackedNode& node : packing.nodes) {
      if (node.is_leaf() || node.is_categorical()) continue;
      const Index order = order_of(node);
      if (std::exchange(recent[static_cast<std::uint64_t>(order) * golden_ratio >> 48], order + 1) != order + 1)
        found.push_back({order, 0});
    }
    sort_by_key(found);
    for (const Keyed split : found) {
      if (splits_.empty() || splits_.back() != split.key) splits_.push_back(split.key);
    }
  }

  void fill_heap(Index column, int depth, Key* heaps) const {
    const Index root = ColumnGroup::columns + column % ColumnGroup::columns;
    for (Index rank = 0; rank < size_of(column); ++rank) {
      const int height = std::countr_zero(static_cast<std::uint64_t>(rank + 1));
      heaps[(root << (depth - 1 - height)) + ((rank + 1) >> (height + 1))] = bound_of(starts_[column] + rank);
    }
  }

  HostArray<Index> splits_;  // the orders of the numeric ones, without repeats
  HostArray<Index> starts_;  // of each column among those, and then the end
  Index columns_ = 0;
};

}  // namespace hedgerow::inline v1::detail
