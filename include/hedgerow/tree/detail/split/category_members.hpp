// Spelling out the set of a categorical split.
//
// The search sends the chosen categories right. A split whose right child is the heavier is mirrored here, since what a
// set does not name goes left: categories that the node lacks, and those that the model never saw.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/split/node_categories.hpp>

namespace hedgerow::inline v1::detail {

/// The set of each node's best split on each categorical feature.
class CandidateSets {
 public:
  /// Each feature has a word for every 32 of its cells, and one more for the rest.
  static Index node_words(const LayoutView& layout) {
    return layout.categorical.empty() ? 0 : layout.cells / 32 + length(layout.features) + 1;
  }

  CandidateSets(const LayoutView& layout, std::uint32_t* words)
      : features_(layout.features.data()), node_words_(node_words(layout)), words_(words) {}

  HEDGEROW_HOST_DEVICE std::uint32_t* of(Index node, Index feature) const {
    return words_ + node * node_words_ + features_[feature].first_cell / 32 + feature;
  }

  HEDGEROW_HOST_DEVICE Index words_of(Index feature) const { return divide_up(features_[feature].codes - 1, 32); }

 private:
  const FeatureBins* features_;
  Index node_words_;
  std::uint32_t* words_;
};

/// Writes the set, and returns the split that goes with it. If that is a run, the lanes' lists must hold the ranks from
/// the highest end. `whole` is the node's total.
template <class ThreadGroup, class StatisticT, class CriterionT, int ChannelCount>
HEDGEROW_HOST_DEVICE Split<ChannelCount> write_members(
    const ThreadGroup& group, const NodeCategories<ThreadGroup, StatisticT, CriterionT>& categories,
    const Shrinkage<StatisticT>& shrinkage, const Totals<ChannelCount>& whole, Split<ChannelCount> split,
    std::uint32_t* set) {
  const SplitRule rule = split.rule;
  // The shift stays out of the loop, where Intel's runtime for CPUs vectorises it wrongly.
  const int last_level = categories.codes - 2, last_word = last_level / 32;
  const std::uint32_t filled = rule.kind == SplitKind::all ? UINT32_MAX : 0;
  for (auto word = static_cast<int>(group.lane()); word < last_word; word += ThreadGroup::lanes()) set[word] = filled;
  if (group.lane() == 0) set[last_word] = filled >> (31 - last_level % 32);
  if (rule.kind == SplitKind::all) return split;
  group.wait();

  const Totals<ChannelCount> right = whole - split.left;
  const bool mirrored = split.left[StatisticT::weight] < right[StatisticT::weight];
  const Index last = categories.rank(shrinkage, rule.code, categories.cells[rule.code], rule.kind);
  const Index flip = rule.kind == SplitKind::lowest ? CategoryRank::key_mask : 0;
  for (Index at = 0; at < categories.mine.count; ++at) {
    const int code = CategoryRank::code(categories.mine[at]);
    const bool chosen = rule.kind == SplitKind::one ? code == rule.code : (categories.mine[at] ^ flip) <= last;
    if (chosen != mirrored) group.set_bits(set[(code - 1) / 32], 1U << (code - 1) % 32);
  }
  if (!mirrored) return split;
  split.left = right;
  split.rule.missing_left = whole == categories.total || !rule.missing_left;
  return split;
}

/// Gives each node the set of the split that has won, or zeros. An item is a word.
template <int ChannelCount>
struct CopyChosenSets {
  CandidateSets candidates;
  const Split<ChannelCount>* splits;
  Index set_words;
  std::uint32_t* sets;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (GridWalk at(share, set_words); !at.done(); at.advance()) {
      const SplitRule rule = splits[at.row].rule;
      const bool has_word =
          rule.splits() && rule.kind != SplitKind::threshold && at.column < candidates.words_of(rule.feature);
      sets[at.item] = has_word ? candidates.of(at.row, rule.feature)[at.column] : 0;
    }
  }
};

}  // namespace hedgerow::inline v1::detail
