// Which way a value goes at a split. It is read as a key in which nothing is missing, so a test is one comparison.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/model/detail/set_origin.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

enum class Reading : std::uint32_t { missing_right, missing_left, category };

inline constexpr Key last_key = 0xffffffffU;

/// Minus infinity counts as the lowest float, which is the threshold that no present value may be below.
HEDGEROW_HOST_DEVICE inline Key numeric_key(float value, Key if_missing) {
  const Key present = max(key_of(value), key_of(-largest_float));
  const Key mask = 0 - static_cast<Key>(is_missing(value));  // a branch would be mispredicted
  return (if_missing & mask) | (present & ~mask);
}

/// A feature, and how some splits read it.
struct Slot {
  std::int32_t feature;
  Reading reading;

  static Slot of(const TreeNode& split) {
    const Reading numeric = split.missing_left ? Reading::missing_left : Reading::missing_right;
    return {split.feature, split.is_categorical() ? Reading::category : numeric};
  }

  HEDGEROW_HOST_DEVICE Key key(float value) const {
    if (reading == Reading::category) return category_key(value);
    return numeric_key(value, reading == Reading::missing_left ? 0 : last_key);
  }

  /// Slots are kept in the order of this.
  Index order() const { return 4 * Index{feature} + static_cast<Index>(reading); }
  bool operator<(const Slot& other) const { return order() < other.order(); }

 private:
  /// 0 if it is missing, else its code plus one. As in XGBoost, a fraction is dropped, and a code that is negative or
  /// beyond what floats can count is in no set.
  HEDGEROW_HOST_DEVICE static Key category_key(float value) {
    if (is_missing(value)) return 0;
    return key_of(value) < key_of(0) || value >= 0x1p24F ? last_key : static_cast<Key>(value) + 1;
  }
};

/// The keys that go right at a categorical split: a bit for each of the low ones, and a sorted list of the others. The
/// words are the number of words of bits, the length of the list, the bits, a zero, and the list.
struct KeySet {
  const std::uint32_t* words;

  HEDGEROW_HOST_DEVICE bool holds(Key key) const {
    const std::uint32_t dense = words[0], listed = words[1];
    if (listed != 0 && key / 32 >= dense) {
      const std::uint32_t* list = words + dense + 3;
      return list[partition_point(0, listed - 1, [&](Index i) { return list[i] < key; })] == key;
    }
    return (words[2 + min(key / 32, dense)] >> key % 32 & 1) != 0;
  }
};

/// `bound` is a threshold's key, or where a set begins.
HEDGEROW_HOST_DEVICE inline bool goes_left(Key key, std::uint32_t bound, bool categorical, const std::uint32_t* sets) {
  return categorical ? !KeySet{sets + bound}.holds(key) : key < bound;
}

/// Whether a category that the model never saw goes right at a split on a feature with so many known ones. It goes to
/// the heavier child, unless the split remembers where, or asks only whether a value is present.
inline bool unseen_goes_right(const Tree& tree, const TreeNode& split, Index levels) {
  if (levels == 0) return false;
  if (const auto origin = SetOrigin::of(split.threshold)) return origin->unseen_right;
  return length(tree.category_sets[split.categories]) >= levels ||
         tree.nodes[split.right].cover > tree.nodes[split.left].cover;
}

/// Gives each split its `bound`, as `goes_left` takes it, and collects the categorical splits' KeySets. The first set
/// is empty.
class SplitBounds {
 public:
  /// The code after the last of a feature's `categories` stands for any that the model never saw.
  std::uint32_t add(const Tree& tree, const TreeNode& split, const Categories& categories) {
    if (!split.is_categorical()) return key_of(split.threshold);
    const std::vector<std::int32_t>& codes = tree.category_sets[split.categories];
    const Index begin = length(sets_), levels = categories.empty() ? 0 : length(categories[split.feature]);
    const bool with_unseen = codes.back() < levels && unseen_goes_right(tree, split, levels);
    // Many splits have the same set.
    const std::string_view bytes(reinterpret_cast<const char*>(codes.data()), codes.size() * sizeof codes[0]);
    const Index others = (with_unseen ? 2 * levels : 0) + (split.missing_left ? 1 : 0);
    if (const auto [known, added] = places_.insert({{others, bytes}, begin}); !added)
      return static_cast<std::uint32_t>(known->second);
    require(begin <= INT32_MAX, "the model's sets of categories take more than 8 GiB");
    // Beyond a few, there are no more words of bits than codes, so a large code takes no large memory.
    const auto dense = min<Index>((codes.back() + 1) / 32 + 1, max<Index>(32, length(codes)));
    sets_.resize(begin + dense + 3);
    sets_[begin] = static_cast<std::uint32_t>(dense);
    sets_[begin + 2] = split.missing_left ? 0 : 1;
    for (Index at = 0; at < length(codes) + (with_unseen ? 1 : 0); ++at) {
      const auto key = static_cast<Key>((at < length(codes) ? codes[at] : levels) + 1);
      if (key / 32 < dense) {
        sets_[begin + 2 + key / 32] |= 1U << key % 32;
      } else {
        sets_.push_back(key);
        ++sets_[begin + 1];
      }
    }
    return static_cast<std::uint32_t>(begin);
  }

  const HostArray<std::uint32_t>& sets() const { return sets_; }

 private:
  HostArray<std::uint32_t> sets_ = HostArray<std::uint32_t>(3);
  // By where missing and unseen values go, and by the codes, which it borrows.
  std::map<std::pair<Index, std::string_view>, Index> places_;
};

/// The place of the first item that is not below the given one.
template <class Items>
Index place_in(const Items& sorted, typename Items::value_type item) {
  return std::lower_bound(sorted.data(), sorted.data() + sorted.size(), item) - sorted.data();
}

}  // namespace hedgerow::inline v1::detail
