// What a split evaluator is written with: a view of a batch's histograms, and the comparison of candidate splits.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/data/bin_layout.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1 {

/// Whether the first split is to be preferred. Ties go to the lowest feature and then the lowest code. It is a total
/// order, so the best of many does not depend on how they are grouped.
template <int ChannelCount>
HEDGEROW_HOST_DEVICE bool better(const Split<ChannelCount>& a, const Split<ChannelCount>& b) {
  if (!a.rule.splits() || !b.rule.splits()) return a.rule.splits();
  if (!(a.gain == b.gain)) return a.gain > b.gain;
  return a.rule.feature != b.rule.feature ? a.rule.feature < b.rule.feature : a.rule.code < b.rule.code;
}

namespace detail {

template <class CriterionT, int ChannelCount>
HEDGEROW_HOST_DEVICE Real bounded_value(const CriterionT& criterion, const Sums<ChannelCount>& sums,
                                        const NodeInfo& node) {
  return clamp(criterion.leaf_value(sums, node), node.lowest, node.highest);
}

/// The gain that a split must exceed, since a smaller one could be rounding.
HEDGEROW_HOST_DEVICE inline Real least_gain_for(Real parent_score) { return abs(parent_score) * 0x1p-40; }

/// Whether a categorical feature has so few categories that each is tried alone.
HEDGEROW_HOST_DEVICE inline bool is_one_hot(const FeatureBins& bins, const Regularisation& rules) {
  return bins.codes - 1 < rules.max_cat_to_onehot;
}

/// Whether the right child's value must be the higher (1) or the lower (-1). A split of the missing values from all
/// others says nothing about the feature's order.
HEDGEROW_HOST_DEVICE inline int direction_of(const SplitRule& rule, const int* directions) {
  return directions == nullptr || rule.code == 0 ? 0 : directions[rule.feature];
}

}  // namespace detail

template <class StatisticT, class CriterionT>
class BestSplitTracker;

/// A batch of nodes with their histograms and the criterion, for a functor to read. With the default policies it is a
/// `SplitSearch<GradientAndHessian, NewtonGain>`. Below, `node` is a place in the batch.
///
/// Sampling and constraints leave each node a list of features that it may split on, and a *slot* is a place in that
/// list. The sum of a feature's missing values is the node's total less that of the present ones, since a sparse page
/// does not store them.
template <class StatisticT, class CriterionT>
struct SplitSearch {
  static constexpr int channels = StatisticT::channels;

  /// The first two arguments come from the StageSetup, and the last five are those of `evaluate`.
  SplitSearch(const CriterionT& by, const Regularisation& rules, const LayoutView& bins, const Scales<channels>* units,
              std::span<const Node<channels>> batch, std::span<const Totals<channels>> cells, const SplitLimits& within)
      : SplitSearch(by, rules, bins, units, batch, within) {
    histograms = cells.data();
    require(detail::length(cells) == detail::length(nodes) * node_cells(), nodes.size(), " nodes of ", node_cells(),
            " cells cannot have ", cells.size(), " cells");
  }

  /// The same for an evaluator that builds its own histograms, and so does not call `cells_of` or `write_set`.
  SplitSearch(const CriterionT& by, const Regularisation& rules, const LayoutView& bins, const Scales<channels>* units,
              std::span<const Node<channels>> batch, const SplitLimits& within)
      : criterion(by), regularisation(rules), layout(bins), scales(units), nodes(batch), limits(within) {
    if (limits.lists.features == nullptr) limits.lists = FeatureLists{nullptr, detail::length(layout.features)};
  }

  /// The length of each node's list.
  HEDGEROW_HOST_DEVICE Index slots() const { return limits.lists.count; }

  /// The slot's feature. It is negative if the slot holds none, or if the node is padding.
  HEDGEROW_HOST_DEVICE std::int32_t feature_in(Index node, Index slot) const {
    return is_padding(node) ? SplitRule::none : limits.lists(node, slot);
  }

  /// The sums of the slot's feature, by code. That of code 0 is not to be relied on.
  HEDGEROW_HOST_DEVICE const Totals<channels>* cells_of(Index node, Index slot) const {
    return histograms + node * node_cells() + first_cell(slot, limits.lists(node, slot));
  }

  HEDGEROW_HOST_DEVICE NodeInfo info(Index node) const { return nodes[node].info(regularisation, limits.tree); }

  /// A tracker for one feature of a node. The search must outlast it.
  HEDGEROW_HOST_DEVICE BestSplitTracker<StatisticT, CriterionT> tracker(Index node, Index feature) const {
    return BestSplitTracker<StatisticT, CriterionT>(*this, node, feature);
  }

  /// The sum of the cells with codes in [begin, end). It skips code 0.
  HEDGEROW_HOST_DEVICE static Totals<channels> sum(const Totals<channels>* cells, int begin, int end) {
    Totals<channels> total;
    for (int code = detail::max(begin, 1); code < end; ++code) total = total + cells[code];
    return total;
  }

  /// Writes a node's words of `sets`, for a split that came from `consider_threshold` or `consider_category`, or that
  /// does not split.
  HEDGEROW_HOST_DEVICE void write_set(Index node, const Split<channels>& split, std::span<std::uint32_t> sets) const {
    std::uint32_t* const set = sets.data() + node * layout.set_words;
    for (Index word = 0; word < layout.set_words; ++word) set[word] = 0;
    if (!split.rule.splits() || split.rule.kind != SplitKind::one) return;
    Index slot = 0;
    while (limits.lists(node, slot) != split.rule.feature) ++slot;
    const Totals<channels>* cells = cells_of(node, slot);
    const int codes = layout.features[split.rule.feature].codes;
    const Totals<channels> missing = nodes[node].totals - sum(cells, 0, codes), apart = cells[split.rule.code];
    const bool apart_goes_left = split.left == (split.rule.missing_left ? apart + missing : apart);
    for (int code = 1; code < codes; ++code) {
      const bool goes_right = (code == split.rule.code) != apart_goes_left && cells[code][StatisticT::weight] > 0;
      if (goes_right) set[(code - 1) / 32] |= 1U << (code - 1) % 32;
    }
  }

  CriterionT criterion;
  Regularisation regularisation;
  LayoutView layout;
  const Scales<channels>* scales;
  std::span<const Node<channels>> nodes;
  const Totals<channels>* histograms = nullptr;
  SplitLimits limits;

  /// @cond the library's own
  SplitSearch of_nodes(Index first, Index count) const {
    SplitSearch part = *this;
    part.nodes = nodes.subspan(first, count);
    if (histograms != nullptr) part.histograms += first * node_cells();
    if (limits.counts.through != nullptr) part.limits.counts.through += first * layout.cells;
    part.limits.lists.features += first * limits.lists.stride;
    return part;
  }

  HEDGEROW_HOST_DEVICE const Scales<channels>& scales_of(Index node) const { return scales[nodes[node].tree]; }

  /// The feature that a criterion is told of in place of this one.
  HEDGEROW_HOST_DEVICE std::int32_t source_of(Index feature) const {
    return limits.sources == nullptr ? static_cast<std::int32_t>(feature) : limits.sources[feature];
  }

  /// An item is one slot of one node.
  HEDGEROW_HOST_DEVICE Index items() const { return detail::length(nodes) * slots(); }

  HEDGEROW_HOST_DEVICE bool is_padding(Index node) const { return nodes[node].totals[StatisticT::weight] <= 0; }
  HEDGEROW_HOST_DEVICE bool is_categorical(Index feature) const {
    return feature >= 0 && layout.features[feature].categorical;
  }

  /// Whether there are thresholds to try: the feature is numeric, and the node is not padding.
  HEDGEROW_HOST_DEVICE bool scans(Index node, Index feature) const {
    return feature >= 0 && !is_padding(node) && !layout.features[feature].categorical;
  }

  HEDGEROW_HOST_DEVICE Index node_cells() const { return limits.planes.count() * plane_cells(); }
  HEDGEROW_HOST_DEVICE Index plane_cells() const {
    return limits.listed_cells ? slots() * layout.most_codes : layout.cells;
  }
  HEDGEROW_HOST_DEVICE Index first_cell(Index slot, Index feature) const {
    return limits.listed_cells ? slot * layout.most_codes : layout.features[feature].first_cell;
  }
  /// @endcond
};

/// Keeps the best of one node's candidate splits on one feature. It applies the criterion and the monotone
/// constraints. Of candidates that tie, the first is kept.
template <class StatisticT, class CriterionT>
class BestSplitTracker {
  static constexpr int channels = StatisticT::channels;

 public:
  HEDGEROW_HOST_DEVICE BestSplitTracker(const SplitSearch<StatisticT, CriterionT>& search, Index node, Index feature)
      : search_(search),
        criterion_(search.criterion),
        scales_(search.scales_of(node)),
        info_(search.info(node)),
        directions_(search.limits.directions),
        cuts_(search.layout.cuts + search.layout.features[feature].first_cell),
        whole_(search.nodes[node].totals),
        node_(static_cast<std::int32_t>(node)),
        feature_(static_cast<std::int32_t>(feature)),
        source_(search.source_of(feature)),
        parent_score_(criterion_.score(scales_.to_real(whole_), info_)),
        best_{{}, least_gain()} {}

  /// Considers the threshold after any code of a numeric feature, with the missing values on either side. `below` is
  /// the sum of the present values up to and including that code, and `present` the sum of them all. Code 0 separates
  /// the missing values from all others.
  HEDGEROW_HOST_DEVICE void consider_threshold(int code, const Totals<channels>& below,
                                               const Totals<channels>& present) {
    // With every present value on the left, the split would mirror that at code 0, but would send larger values astray.
    if (below[StatisticT::weight] >= present[StatisticT::weight]) return;
    const Totals<channels> missing = whole_ - present;
    const bool has_missing = !(missing == Totals<channels>{});
    const bool left_is_heavier = below[StatisticT::weight] >= present[StatisticT::weight] - below[StatisticT::weight];
    consider(below + missing, SplitKind::threshold, code, has_missing || left_is_heavier);
    if (has_missing) consider(below, SplitKind::threshold, code, false);
  }

  /// Considers setting one category apart from the others, with the missing values on either side. `cell` is the sum
  /// for its code, and `present` the sum for all codes. The heavier side goes left, with all that the node lacks.
  HEDGEROW_HOST_DEVICE void consider_category(int code, const Totals<channels>& cell, const Totals<channels>& present) {
    constexpr int weight = StatisticT::weight;
    if (cell[weight] <= 0) return;
    const bool has_missing = !(whole_ == present);
    const bool is_alone = cell[weight] == present[weight];  // then it must go right, since a set cannot be empty
    for (int with_missing = 0; with_missing <= (has_missing ? 1 : 0); ++with_missing) {
      const Totals<channels> apart = with_missing == 1 ? whole_ - present + cell : cell;
      const bool goes_right = is_alone || apart[weight] <= whole_[weight] - apart[weight];
      const bool missing_left = !has_missing || goes_right != (with_missing == 1);
      consider(goes_right ? whole_ - apart : apart, SplitKind::one, code, missing_left);
    }
  }

  /// Considers any one rule, given the sum of the rows that it sends left.
  HEDGEROW_HOST_DEVICE void consider(const Totals<channels>& left, SplitKind kind, int code, bool missing_left) {
    if (!divides(left)) return;
    const SplitRule tried = rule(kind, code, missing_left);
    const Candidate<channels> candidate = candidate_of(left, tried);
    offer(left, candidate, criterion_.gain(candidate, info_), tried);
  }

  /// The gain of such a rule, or zero if the node could not take it. The best split stays as it is.
  HEDGEROW_HOST_DEVICE Real gain_of(const Totals<channels>& left, const SplitRule& tried) const {
    if (!divides(left)) return 0;
    const Candidate<channels> candidate = candidate_of(left, tried);
    const Real gain = criterion_.gain(candidate, info_);
    return gain > least_gain() && allows(candidate, gain, tried) ? gain : 0;
  }

  /// The best split so far. It does not split if no candidate could be taken.
  HEDGEROW_HOST_DEVICE Split<channels> best() const { return best_.rule.splits() ? best_ : Split<channels>{}; }

  /// @cond the library's own
  /// As `consider`, but the gain is a share of that of the sums that new rows are expected to have. Returns whether the
  /// split is now the best.
  HEDGEROW_HOST_DEVICE bool consider(const Totals<channels>& left, const Totals<channels>& expected, Real share,
                                     SplitRule tried) {
    return divides(left) &&
           offer(left, candidate_of(left, tried), share * criterion_.gain(candidate_of(expected, tried), info_), tried);
  }

  HEDGEROW_HOST_DEVICE SplitRule rule(SplitKind kind, int code, bool missing_left) const {
    return {feature_, static_cast<std::uint16_t>(code), missing_left, kind};
  }

  /// Whether min_data_in_leaf applies. The tracker enforces it for every rule but a run of categories.
  HEDGEROW_HOST_DEVICE bool counts_rows() const { return search_.limits.counts.through != nullptr; }
  HEDGEROW_HOST_DEVICE detail::FeatureRows rows() const {
    return search_.limits.counts.of(search_.layout, node_, feature_);
  }

  HEDGEROW_HOST_DEVICE const Totals<channels>& whole() const { return whole_; }
  HEDGEROW_HOST_DEVICE Real parent_score() const { return parent_score_; }
  /// @endcond

 private:
  HEDGEROW_HOST_DEVICE Real least_gain() const { return detail::least_gain_for(parent_score_); }

  HEDGEROW_HOST_DEVICE bool divides(const Totals<channels>& left) const {
    return left[StatisticT::weight] > 0 && left[StatisticT::weight] < whole_[StatisticT::weight];
  }

  /// The compiler drops the load of the cut unless the criterion reads it.
  HEDGEROW_HOST_DEVICE Candidate<channels> candidate_of(const Totals<channels>& left, const SplitRule& tried) const {
    const float cut =
        tried.kind == SplitKind::threshold ? detail::value_of(cuts_[tried.code + 1]) : detail::missing_value;
    return {scales_.to_real(left), scales_.to_real(whole_ - left), parent_score_, source_, cut, tried.missing_left};
  }

  HEDGEROW_HOST_DEVICE bool offer(const Totals<channels>& left, const Candidate<channels>& candidate, Real gain,
                                  SplitRule tried) {
    if (!(gain > best_.gain) || !allows(candidate, gain, tried)) return false;
    best_ = Split<channels>{left, gain, tried};
    return true;
  }

  /// A lone category is taken to go right.
  HEDGEROW_HOST_DEVICE bool leaves_enough_rows(const SplitRule& tried) const {
    if (tried.kind == SplitKind::lowest || tried.kind == SplitKind::highest) return true;
    const detail::FeatureRows counts = rows();
    const Index missing_right = tried.missing_left ? 0 : counts.with(0);
    return counts.may_part(tried.kind == SplitKind::one ? counts.with(tried.code) + missing_right
                                                        : counts.through[tried.code] - missing_right);
  }

  HEDGEROW_HOST_DEVICE bool allows(const Candidate<channels>& candidate, Real gain, const SplitRule& tried) const {
    if (!criterion_.admits(candidate, gain, info_) || (counts_rows() && !leaves_enough_rows(tried))) return false;
    const int direction = detail::direction_of(tried, directions_);
    if (direction == 0) return true;
    const Real left = detail::bounded_value(criterion_, candidate.left, info_);
    const Real right = detail::bounded_value(criterion_, candidate.right, info_);
    return direction > 0 ? left <= right : left >= right;
  }

  const SplitSearch<StatisticT, CriterionT>& search_;
  const CriterionT& criterion_;
  Scales<channels> scales_;
  NodeInfo info_;
  const int* directions_;
  const detail::Key* cuts_;
  Totals<channels> whole_;
  std::int32_t node_, feature_, source_;
  Real parent_score_;
  Split<channels> best_;
};

}  // namespace hedgerow::inline v1
