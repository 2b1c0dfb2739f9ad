// The search for a node's best split on a categorical feature.
//
// Each category is tried alone. Unless the feature has very few, they are also ordered by their shrunk means, where the
// best subset is a run from one end, and each run is judged by its shrunk sums. A rule names only the category at which
// its run stops, and comes with its set.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/backend/detail/group/select.hpp>
#include <hedgerow/tree/detail/split/category_members.hpp>

namespace hedgerow::inline v1::detail {

/// A lane's best split. A tie goes to the lowest turn, and no two splits have the same.
template <int ChannelCount>
struct LaneSplit {
  Split<ChannelCount> split;
  Index turn = 0;

  /// A gain is positive, and zero without a split.
  HEDGEROW_HOST_DEVICE bool operator<(const LaneSplit& other) const {
    return split.gain == other.split.gain ? turn > other.turn : split.gain < other.split.gain;
  }
};

template <class ThreadGroup, int ChannelCount>
HEDGEROW_HOST_DEVICE Split<ChannelCount> best_of_group(const ThreadGroup& group, const Split<ChannelCount>& split,
                                                       Index turn) {
  return group.scan(LaneSplit<ChannelCount>{split, turn}, Maximum{}).total.split;
}

/// One feature of one node. The chosen categories are taken to go right.
template <class ThreadGroup, class StatisticT, class CriterionT>
class CategorySearch {
  static constexpr int channels = StatisticT::channels;
  using Spread = typename Shrinkage<StatisticT>::Spread;

 public:
  HEDGEROW_HOST_DEVICE CategorySearch(const ThreadGroup& group,
                                      NodeCategories<ThreadGroup, StatisticT, CriterionT>& categories,
                                      const BestSplitTracker<StatisticT, CriterionT>& tracker)
      : group_(group),
        categories_(categories),
        tracker_(tracker),
        singles_(tracker),
        shrinkage_(categories.shrinkage()) {}

  HEDGEROW_HOST_DEVICE void try_alone(int code, const Totals<channels>& cell) {
    if (only_runs()) return;
    const Totals<channels> whole = tracker_.whole(), present = categories_.total;
    singles_.consider(whole - cell, SplitKind::one, code, true);
    if (!(whole == present)) singles_.consider(present - cell, SplitKind::one, code, false);
  }

  HEDGEROW_HOST_DEVICE Real best_gain_alone() const { return singles_.best().gain; }

  /// Tries each of this lane's categories alone, and returns their part of the spread.
  HEDGEROW_HOST_DEVICE Spread scan() {
    Spread spread;
    categories_.for_each_mine([&](Index, int code, const Totals<channels>& cell) {
      spread = spread + shrinkage_.spread_of(cell);
      try_alone(code, cell);
    });
    return spread;
  }

  /// Follows the scan. `run` is scratch memory for a list of the categories.
  HEDGEROW_HOST_DEVICE void write_best(const Spread& spread, Split<channels>& out, std::uint32_t* set, Index* run) {
    const Split<channels> single = best_of_group(group_, singles_.best(), singles_.best().rule.code);
    if (group_.lane() == 0) tracker_.consider(missing(), SplitKind::all, 0, true);
    if (group_.lane() == 0 && single.rule.splits()) {
      const Real credit = one_hot() ? 1 : shrinkage_.credit(categories_.cells[single.rule.code]);
      if (tracker_.consider(single.left, single.left, credit, single.rule)) turn_ = 1;
    }
    if (!one_hot() && (shrinkage_.fit(sum_over(group_, spread)) || only_runs())) {
      consider_runs(run, min<Index>(categories_.count - 1, rules().max_cat_threshold));
    }
    const Split<channels> best = best_of_group(group_, tracker_.best(), turn_);
    if (!best.rule.splits()) return;
    const Split<channels> written = write_members(group_, categories_, shrinkage_, tracker_.whole(), best, set);
    if (group_.lane() == 0) out = written;
  }

 private:
  HEDGEROW_HOST_DEVICE const Regularisation& rules() const { return categories_.info.regularisation; }
  HEDGEROW_HOST_DEVICE bool one_hot() const { return categories_.codes - 1 < rules().max_cat_to_onehot; }
  HEDGEROW_HOST_DEVICE Totals<channels> missing() const { return tracker_.whole() - categories_.total; }

  /// A criterion's own order says which subsets it wants.
  HEDGEROW_HOST_DEVICE bool only_runs() const { return HasSortKey<CriterionT, channels> && !one_hot(); }

  /// Missing values stay with the others. Taking runs from both ends tries them on both sides of every boundary.
  HEDGEROW_HOST_DEVICE void consider_runs(Index* run, Index longest) {
    const LaneList<ThreadGroup> ranks = categories_.mine;
    Totals<channels> shrunk;
    categories_.for_each_mine([&](Index at, int code, const Totals<channels>& cell) {
      shrunk = shrunk + shrinkage_.shrunk(cell);
      ranks[at] = categories_.rank(shrinkage_, code, cell, SplitKind::lowest);
    });
    surplus_ = sum_over(group_, shrunk) - categories_.total;
    for (int end = 0; end < 2; ++end) {
      for (Index at = 0; end == 1 && at < ranks.count; ++at) ranks[at] = CategoryRank::from_other_end(ranks[at]);
      sort_lowest(group_, ranks, categories_.count, longest, run);
      consider_prefixes(run, longest, end == 0 ? SplitKind::lowest : SplitKind::highest, 2 + end * longest);
    }
  }

  HEDGEROW_HOST_DEVICE void consider_prefixes(const Index* run, Index longest, SplitKind end, Index first_turn) {
    const Share mine = share_of(group_, longest);
    const auto cell_at = [&](Index at) { return categories_.cells[CategoryRank::code(run[at])]; };
    const auto rows_at = [&](Index at) { return tracker_.rows().with(CategoryRank::code(run[at])); };
    Totals<channels> taken, expected;  // by the run so far
    Index rows = !ThreadGroup::is_single && tracker_.counts_rows() ? sum_up(group_, longest, rows_at).before : 0;
    if constexpr (!ThreadGroup::is_single) {
      for (Index at = mine.begin; at < mine.end; ++at) {
        taken = taken + cell_at(at);
        expected = expected + shrinkage_.shrunk(cell_at(at));
      }
      const auto before = group_.scan(SumPair<Totals<channels>, Totals<channels>>{taken, expected}, Plus{}).before;
      taken = before.first;
      expected = before.second;
    }
    for (Index at = mine.begin; at < mine.end; ++at) {
      taken = taken + cell_at(at);
      expected = expected + shrinkage_.shrunk(cell_at(at));
      if (tracker_.counts_rows()) rows += rows_at(at);
      if (tracker_.counts_rows() && !tracker_.rows().may_part(rows)) continue;
      const SplitRule rule = tracker_.rule(end, CategoryRank::code(run[at]), true);
      if (tracker_.consider(tracker_.whole() - taken, tracker_.whole() - shrinkage_.without_surplus(expected, surplus_),
                            1, rule))
        turn_ = first_turn + at;
    }
    group_.wait();
  }

  const ThreadGroup& group_;
  NodeCategories<ThreadGroup, StatisticT, CriterionT>& categories_;
  BestSplitTracker<StatisticT, CriterionT> tracker_, singles_;
  Index turn_ = 0;  // of this lane's best, in the order in which a single lane would consider all splits
  Shrinkage<StatisticT> shrinkage_;
  Totals<channels> surplus_;  // of all the shrunk sums over the true ones
};

/// An item is one slot of one node, or if every feature is listed, one of its categorical features. The cells that are
/// still `pending` are derived on the way. The scratch memory has room for two lists.
template <class StatisticT, class CriterionT>
struct SearchCategories {
  static constexpr int channels = StatisticT::channels;

  SplitSearch<StatisticT, CriterionT> search;
  Subtraction<channels> pending;
  Split<channels>* candidates;
  CandidateSets sets;

  /// About a lane for each category. A GPU searches the numeric features meanwhile.
  GroupShape shape() const {
    const auto wanted = static_cast<int>(std::bit_ceil(static_cast<unsigned>(32 * search.layout.set_words)));
    return GroupShape{.lanes = min(max(wanted, int{GroupShape::fewest_lanes}), int{GroupShape::most_lanes}),
                      .overlaps = true};
  }

  HEDGEROW_HOST_DEVICE bool lists_all() const { return search.limits.lists.features == nullptr; }
  HEDGEROW_HOST_DEVICE Index per_node() const {
    return lists_all() ? length(search.layout.categorical) : search.slots();
  }

  struct Place {
    Index node, slot;
  };

  /// A derived node follows its sibling, whose cells it then finds in the cache.
  HEDGEROW_HOST_DEVICE Place place_of(Index item) const {
    const Index turn = item / per_node(), nth = item % per_node();
    const Index node = pending.parent_histograms == nullptr ? turn : turn / 2 + turn % 2 * (length(search.nodes) / 2);
    return {node, lists_all() ? search.layout.categorical[nth] : nth};
  }

  /// Empties the candidate of a categorical feature, and returns whether it is to be searched.
  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE bool begin(const ThreadGroup& group, Index node, Index slot) const {
    if (!search.is_categorical(search.limits.lists(node, slot))) return false;
    if (group.lane() == 0) candidates[node * search.slots() + slot] = Split<channels>{};
    return !search.is_padding(node);
  }

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item, Index* scratch) const {
    const auto [node, slot] = place_of(item);
    if (!begin(group, node, slot)) return;
    const Index feature = search.limits.lists(node, slot);
    NodeCategories<ThreadGroup, StatisticT, CriterionT> categories(group, search, node, feature, cells_of(node, slot),
                                                                   scratch);
    if (categories.empty()) return;
    CategorySearch<ThreadGroup, StatisticT, CriterionT> among(group, categories, search.tracker(node, feature));
    among.write_best(among.scan(), candidates[node * search.slots() + slot], sets.of(node, feature),
                     scratch + category_list_room(search.layout));
  }

  HEDGEROW_HOST_DEVICE FeatureCells<channels> cells_of(Index node, Index slot) const {
    return pending_cells(search, pending, node, slot, /*keeps=*/true);
  }
};

}  // namespace hedgerow::inline v1::detail
