// What the stages of tree growth pass to one another. Batches of these stay in backend memory.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/tree/criterion.hpp>
#include <hedgerow/tree/detail/planes.hpp>
#include <hedgerow/tree/detail/split/reliability.hpp>

namespace hedgerow::inline v1 {

/// Which loops a shipped component runs. Both kinds give the same results.
enum class Loops {
  tuned,      ///< The backend's fastest.
  reference,  ///< The simplest, which are written on the backend's primitives alone.
};

namespace detail {

/// What differs between trees that grow together.
struct TreeFacts {
  RandomKey random;
  FittedNoise fitted;
};

}  // namespace detail

/// The tree that some nodes belong to.
struct TreeInfo {
  Index round = 0;
  RandomKey random = RandomKey();  ///< From which each node's key is derived.

  /// @cond the library's own
  const detail::TreeFacts* each = nullptr;  ///< For this tree and any that grow with it, in backend memory.
  /// @endcond
};

/// A node that is to be searched for a split. One without weight is padding, which lets the host size a batch without
/// reading how many nodes split.
template <int ChannelCount>
struct Node {
  Totals<ChannelCount> totals = {};  ///< The sums of its rows' quantised statistics.
  std::uint64_t path = 1;            ///< As in NodeInfo.
  int depth = 0;                     ///< 0 at the root.
  std::int32_t parent = -1;          ///< The parent's id, as the partitioner counts them.
  Real lowest = -detail::infinity;   ///< Monotone constraints keep its value from `lowest` to `highest`.
  Real highest = detail::infinity;
  int tree = 0;  ///< Which of the trees that grow together it is in: 0, unless all the stages take several.

  /// What a criterion is told of it.
  HEDGEROW_HOST_DEVICE NodeInfo info(const Regularisation& rules, const TreeInfo& of = {}) const {
    return {rules, depth, path, lowest, highest, of.round, (tree == 0 ? of.random : of.each[tree].random)[depth][path]};
  }
};

/// The features that each node of a batch may split on.
struct FeatureLists {
  const std::int32_t* features = nullptr;  ///< Null stands for all. A negative entry stands for none.
  Index count = 0;                         ///< The length of each list.
  Index stride = 0;                        ///< From one node's list to the next; 0 if all have the same.

  /// One entry of a node's list.
  HEDGEROW_HOST_DEVICE std::int32_t operator()(Index node, Index slot) const {
    return features == nullptr ? static_cast<std::int32_t>(slot) : features[node * stride + slot];
  }
};

/// What narrows the search for splits. An evaluator passes it on to a SplitSearch, which applies it.
struct SplitLimits {
  FeatureLists lists = {};
  const int* directions = nullptr;  ///< For each feature, whether values must rise (1) or fall (-1) with it, or 0.
  bool listed_cells = false;        ///< Whether the histograms were built for the lists, and hold only their features.

  /// The variance of the gradient for each unit of weight, in backend memory. Differences between categories count only
  /// as far as they exceed it. Null stands for zero.
  const Real* noise = nullptr;

  TreeInfo tree = {};

  /// @cond the library's own
  const std::int32_t* sources = nullptr;  ///< For each feature, the one that a criterion is told of. Null for itself.
  detail::Planes planes = {};
  detail::RowCounts counts = {};
  /// @endcond
};

/// How a rule was found. With `threshold`, the rule's code decides where a row goes. With any other kind the set does,
/// and the kind only records which categories were set apart from the rest.
enum class SplitKind : std::uint8_t {
  threshold,  ///< Those with a code above the rule's go right. With a code of 0, all present values do.
  one,        ///< The category with the rule's code.
  lowest,     ///< The categories with the lowest sort keys, as far as that one.
  highest,    ///< Like `lowest`, counting from the highest key.
  all,        ///< Every category.
};

/// Which rows of a node go left. A rule among categories comes with a set of those that go right. In that set, counting
/// from the lowest bit of the first word, bit 0 is for code 1, bit 1 for code 2, and so on.
struct SplitRule {
  static constexpr std::int32_t none = -1;  ///< The feature of a node that stays a leaf.

  std::int32_t feature = none;
  std::uint16_t code = 0;                 ///< For a threshold, the highest code that goes left; else a category's.
  bool missing_left = false;              ///< Where code 0 goes.
  SplitKind kind = SplitKind::threshold;  ///< Which present values it sets apart.

  HEDGEROW_HOST_DEVICE bool splits() const { return feature != none; }

  /// Where a row with this code goes.
  HEDGEROW_HOST_DEVICE bool sends_left(int value, const std::uint32_t* set = nullptr) const {
    if (value == 0) return missing_left;
    return kind == SplitKind::threshold ? value <= code : (set[(value - 1) / 32] >> (value - 1) % 32 & 1) == 0;
  }

  bool operator==(const SplitRule&) const = default;
};

/// A node's best split.
template <int ChannelCount>
struct Split {
  Totals<ChannelCount> left = {};  ///< The totals of the rows that go left.
  Real gain = 0;
  SplitRule rule = {};

  bool operator==(const Split&) const = default;
};

/// The second half of a batch of histograms, which is not written yet. Each of those is its parent's less that of its
/// sibling, which has the same place in the first half. That is exact because the sums are integers.
template <int ChannelCount>
struct Subtraction {
  const Totals<ChannelCount>* parent_histograms = nullptr;  ///< Null if there is nothing to derive.
  const std::int32_t* parents = nullptr;    ///< The number of each pair's parent; a negative one gives zeros.
  Totals<ChannelCount>* derived = nullptr;  ///< The second half.
  bool kept = true;                         ///< Whether it will be read again. If not, it need not be written.
};

/// Where a node's rows go. `left` and `right` are the children's places in the next level.
struct alignas(16) Route {
  SplitRule rule = {};  ///< Which rows go left.
  std::int32_t left = 0;
  std::int32_t right = 0;
};

/// The id of each row's node, in backend memory.
struct Positions {
  /// A view of ids that take 32 bits each.
  static Positions of(std::span<std::uint32_t> ids) {
    return {detail::length(ids), reinterpret_cast<std::uint8_t*>(ids.data()), 4, false};
  }

  Index rows = 0;

  HEDGEROW_HOST_DEVICE std::uint32_t operator[](Index row) const {
    return width == 4 ? as<std::uint32_t>()[row] : width == 2 ? as<std::uint16_t>()[row] : width == 1 ? bytes[row] : 0;
  }

  /// @cond the library's own
  std::uint8_t* bytes = nullptr;
  int width = 0;        ///< As few bytes as the ids so far need: 1, 2 or 4, or 0 while all are in the root.
  bool trusted = true;  ///< Whether the library wrote them, so that they need no check.

  HEDGEROW_HOST_DEVICE void set(Index row, std::uint32_t id) const {
    if (width == 4) as<std::uint32_t>()[row] = id;
    if (width == 2) as<std::uint16_t>()[row] = static_cast<std::uint16_t>(id);
    if (width == 1) bytes[row] = static_cast<std::uint8_t>(id);
  }

  template <class Id>
  HEDGEROW_HOST_DEVICE Id* as() const {
    return reinterpret_cast<Id*>(bytes);
  }
  /// @endcond
};

/// A run of `count` places in a list of rows, from `begin`.
struct alignas(8) Segment {
  std::uint32_t begin = 0;
  std::uint32_t count = 0;
};

/// The rows of a batch of nodes, within one page and in no particular order, for a functor to read. A node's rows are
/// `rows[place]` for the places in `rows.segments[node]`.
struct NodeRows {
  const std::uint32_t* list = nullptr;     ///< Null stands for 0, 1, 2 and so on.
  std::span<const Segment> segments = {};  ///< One for each node.
  Index trees = 1;  ///< That grow together. The rows of each tree are numbered on from those of the one before.

  HEDGEROW_HOST_DEVICE std::uint32_t operator[](std::uint32_t place) const {
    return list == nullptr ? place : list[place];
  }

  NodeRows slice(Index first, Index count) const { return {list, segments.subspan(first, count), trees}; }
};

}  // namespace hedgerow::inline v1
