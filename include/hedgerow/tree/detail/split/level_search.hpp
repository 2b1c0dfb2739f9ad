// The steps of finding one rule for all the nodes of a level.
//
// A rule's gain is the sum of its gains in the nodes that could take it. These are added in the order of the nodes,
// which is the same on every backend and however the level is batched.
//
// Sets of categories are too many to try. So the nodes' histograms are pooled, each with its own mean gradient taken
// out, and the usual search proposes one set from that.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/split/node_categories.hpp>

namespace hedgerow::inline v1::detail {

/// The gains of one code's rule, with the missing values on the left and on the right.
using SideGains = Sums<2>;

/// What a code stands for in the table of gains. For a categorical feature, it sets that category apart.
HEDGEROW_HOST_DEVICE inline SplitKind kind_of(const FeatureBins& bins, int code) {
  if (!bins.categorical) return SplitKind::threshold;
  return code == 0 ? SplitKind::all : SplitKind::one;
}

/// The codes below this have gains. Among many categories, the best single one would often be so by chance.
HEDGEROW_HOST_DEVICE inline int scored_codes(const FeatureBins& bins, const Regularisation& rules) {
  if (!bins.categorical) return bins.codes - 1;
  return is_one_hot(bins, rules) ? bins.codes : 1;
}

/// Adds a batch to the level's gains and pooled histogram, which have an item for each cell of the layout. An item of
/// the loop is a slot, which holds the same feature in every node.
template <class StatisticT, class CriterionT>
struct AddToLevel {
  static constexpr int channels = StatisticT::channels, gradient = gradient_channel<StatisticT>;

  SplitSearch<StatisticT, CriterionT> search;
  SideGains* gains;
  Totals<channels>* pooled;
  Node<channels>* pooled_node;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index slot) const {
    for (Index node = 0; node < length(search.nodes); ++node) {
      if (search.feature_in(node, slot) >= 0) add_feature(group, node, slot);
      if (slot > 0 || group.lane() > 0 || search.is_padding(node)) continue;
      pooled_node->totals = pooled_node->totals + centred(search.nodes[node].totals, node);
      pooled_node->depth = search.nodes[node].depth;
    }
  }

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void add_feature(const ThreadGroup& group, Index node, Index slot) const {
    const Index feature = search.feature_in(node, slot);
    const FeatureBins bins = search.layout.features[feature];
    const Totals<channels>* cells = search.cells_of(node, slot);
    const Share mine = share_of(group, bins.codes);
    const auto begin = static_cast<int>(mine.begin), end = static_cast<int>(mine.end);
    auto [below, present] = group.scan(search.sum(cells, begin, end), Plus{});

    const BestSplitTracker<StatisticT, CriterionT> tracker = search.tracker(node, feature);
    const Totals<channels> missing = tracker.whole() - present;
    const int scored = scored_codes(bins, search.regularisation);
    for (int code = begin; code < end; ++code) {
      const Index at = bins.first_cell + code;
      if (code > 0) {
        below = below + cells[code];
        pooled[at] = pooled[at] + (bins.categorical ? centred(cells[code], node) : cells[code]);
      }
      if (code >= scored) continue;
      const SplitKind kind = kind_of(bins, code);
      const Totals<channels> left = kind == SplitKind::one ? present - cells[code] : below;
      const Real with_missing = tracker.gain_of(left + missing, tracker.rule(kind, code, true));
      gains[at][0] += with_missing;
      gains[at][1] +=
          missing == Totals<channels>{} ? with_missing : tracker.gain_of(left, tracker.rule(kind, code, false));
    }
  }

  HEDGEROW_HOST_DEVICE Totals<channels> centred(Totals<channels> sums, Index node) const {
    const Totals<channels>& whole = search.nodes[node].totals;
    const Real share =
        Real(static_cast<double>(sums[StatisticT::weight])) / static_cast<double>(whole[StatisticT::weight]);
    if (gradient != StatisticT::weight) sums[gradient] -= whole_units(share * static_cast<double>(whole[gradient]));
    return sums;
  }
};

/// The best rule of each feature in the table of gains.
template <class StatisticT, class CriterionT>
struct BestOfFeature {
  static constexpr int channels = StatisticT::channels;

  SplitSearch<StatisticT, CriterionT> pooled;
  const SideGains* gains;
  Split<channels>* candidates;

  HEDGEROW_HOST_DEVICE void operator()(Index feature) const {
    const FeatureBins bins = pooled.layout.features[feature];
    Split<channels> best;
    for (int code = 0, end = scored_codes(bins, pooled.regularisation); code < end; ++code) {
      const SideGains sides = gains[bins.first_cell + code];
      const bool missing_left = sides[0] >= sides[1];
      const Real gain = missing_left ? sides[0] : sides[1];
      const SplitRule rule{static_cast<std::int32_t>(feature), static_cast<std::uint16_t>(code), missing_left,
                           kind_of(bins, code)};
      if (gain > best.gain) best = Split<channels>{{}, gain, rule};
    }
    candidates[feature] = best;
  }
};

/// Writes each node's split by one rule. Its gain is zero in a node that would not have taken it. An item is a node.
template <class StatisticT, class CriterionT>
struct ApplyRule {
  static constexpr int channels = StatisticT::channels;

  SplitSearch<StatisticT, CriterionT> search;
  const Split<channels>* chosen;
  const std::uint32_t* chosen_set;
  Split<channels>* splits;
  std::uint32_t* sets;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index node) const {
    const SplitRule rule = chosen->rule;
    Index slot = search.limits.lists.features == nullptr ? max(rule.feature, 0) : 0;
    while (slot < search.slots() && search.feature_in(node, slot) != rule.feature) ++slot;
    const bool applies = rule.splits() && slot < search.slots();
    for (Index word = group.lane(), words = search.layout.set_words; word < words; word += ThreadGroup::lanes())
      sets[node * words + word] = applies ? chosen_set[word] : 0;
    const Split<channels> split = applies ? split_of(group, node, slot, rule) : Split<channels>{};
    if (group.lane() == 0) splits[node] = split;
  }

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE Split<channels> split_of(const ThreadGroup& group, Index node, Index slot,
                                                SplitRule rule) const {
    const Totals<channels>* cells = search.cells_of(node, slot);
    Totals<channels> apart;  // the present values that do not go where the missing ones do
    for (Index code = 1 + group.lane(); code < search.layout.features[rule.feature].codes;
         code += ThreadGroup::lanes()) {
      if (rule.sends_left(static_cast<int>(code), chosen_set) != rule.missing_left) apart = apart + cells[code];
    }
    apart = sum_over(group, apart);
    const Totals<channels> left = rule.missing_left ? search.nodes[node].totals - apart : apart;
    return {left, search.tracker(node, rule.feature).gain_of(left, rule), rule};
  }
};

template <int ChannelCount>
struct AddGains {
  std::span<const Split<ChannelCount>> splits;
  Real* total;

  HEDGEROW_HOST_DEVICE void operator()(Index) const {
    for (const Split<ChannelCount>& split : splits) *total += split.gain;
  }
};

/// Chooses between the best rule of the table and the proposed set. It leaves the winner, with its set, in the first
/// place. What the level never saw, a missing value or a category, is sent to the side that is heavier over all nodes.
template <class StatisticT, class CriterionT>
struct ChooseRule {
  static constexpr int channels = StatisticT::channels;

  SplitSearch<StatisticT, CriterionT> pooled;
  Split<channels>* rivals;
  std::uint32_t* sets;
  const Real* proposed_gain;  // in the level's nodes

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index) const {
    const bool proposed = better(discounted(rivals[1]), rivals[0]);
    SplitRule rule = rivals[proposed ? 1 : 0].rule;
    if (!rule.splits()) return;
    const int codes = pooled.layout.features[rule.feature].codes;
    const Totals<channels>* cells = pooled.cells_of(0, rule.feature);
    const auto goes_right = [&](int code) {
      if (proposed) return !rule.sends_left(code, sets + pooled.layout.set_words);
      return rule.kind == SplitKind::one ? code == rule.code : code > rule.code;
    };

    Totals<2> sides;  // the present weight on the left and on the right
    for (auto code = static_cast<int>(1 + group.lane()); code < codes; code += ThreadGroup::lanes()) {
      const std::int64_t weight = cells[code][StatisticT::weight];
      sides = sides + (goes_right(code) ? Totals<2>{{0, weight}} : Totals<2>{{weight, 0}});
    }
    sides = sum_over(group, sides);
    const std::int64_t missing = pooled.nodes[0].totals[StatisticT::weight] - sides[0] - sides[1];
    const bool left_is_heavier = sides[0] + (rule.missing_left ? missing : -missing) >= sides[1];
    const bool mirrored = rule.kind == SplitKind::one && !proposed && !left_is_heavier;

    for (auto word = static_cast<int>(group.lane()); word < pooled.layout.set_words; word += ThreadGroup::lanes()) {
      std::uint32_t bits = 0;
      for (int code = 32 * word + 1; rule.kind != SplitKind::threshold && code < min(codes, 32 * word + 33); ++code) {
        const bool member = mirrored ? cells[code][StatisticT::weight] > 0 && !goes_right(code) : goes_right(code);
        bits |= static_cast<std::uint32_t>(member) << (code - 1) % 32;
      }
      sets[word] = bits;
    }
    rule.missing_left = missing == 0 ? left_is_heavier || mirrored : rule.missing_left != mirrored;
    if (group.lane() == 0) rivals[0].rule = rule;
  }

  /// The set was chosen among many, so its gain loses what the pooled search put down to chance.
  HEDGEROW_HOST_DEVICE Split<channels> discounted(Split<channels> proposal) const {
    if (!proposal.rule.splits()) return {};
    const Real chance = pooled.tracker(0, proposal.rule.feature).gain_of(proposal.left, proposal.rule) - proposal.gain;
    proposal.gain = *proposed_gain - max(chance, 0);
    return proposal.gain > 0 ? proposal : Split<channels>{};
  }
};

}  // namespace hedgerow::inline v1::detail
