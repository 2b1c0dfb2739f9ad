// Reading a row as the keys of a compact forest's slots, on the CPU.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/model/detail/predict/compact_trees.hpp>

namespace hedgerow::inline v1::detail {

class RowKeys {
 public:
  /// The slots must outlive it.
  explicit RowKeys(std::span<const Slot> slots) : slots_(slots), absent_(round_up(length(slots) + 1, step)) {
    std::fill_n(absent_.data(), width(), last_key);
    for (std::size_t s = 0; s < slots.size(); ++s) {
      absent_[s + 1] = slots[s].key(missing_value);
      categorical_ = categorical_ || slots[s].reading == Reading::category;
    }
  }

  /// How many keys `read` writes: the leaves' own, one for each slot, and some padding.
  Index width() const { return length(absent_); }

  void read(const RowSource& source, Index row, Key* keys) const {
    keys[CompactNode::leaf_slot] = last_key;
    if (categorical_) return source.read_keys(row, slots_, keys + 1, 1);
    // The values are gathered first, so that they become keys in vector instructions. The first key is a NaN's bits.
    std::fill_n(keys + width() - step, step, last_key);
    source.read(row, slots_, [keys](Index s, float value) { keys[s + 1] = std::bit_cast<Key>(value); });
    for (Index first = 0; first < width(); first += step) convert(keys + first, absent_.data() + first);
  }

 private:
  static constexpr Index step = 4;

  static void convert(Key* __restrict keys, const Key* __restrict absent) {
    for (Index k = 0; k < step; ++k) keys[k] = numeric_key(std::bit_cast<float>(keys[k]), absent[k]);
  }

  std::span<const Slot> slots_;
  HostArray<Key> absent_;
  bool categorical_ = false;
};

}  // namespace hedgerow::inline v1::detail
