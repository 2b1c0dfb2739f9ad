// The categories of one feature that one node has, shared among the lanes of a group, and their order.
#pragma once

#include <cstdint>

#include <hedgerow/backend/detail/group/with_scratch.hpp>
#include <hedgerow/tree/detail/split/numeric_search.hpp>
#include <hedgerow/tree/detail/split/shrinkage.hpp>

namespace hedgerow::inline v1::detail {

/// A category's place in an order, as one positive integer: the leading bits of its key, and then its code for ties.
struct CategoryRank {
  static constexpr Index code_mask = 0xffff, key_mask = INT64_MAX & ~code_mask;

  /// The key is compared on its bits, so that the order is total whatever a criterion returns.
  HEDGEROW_HOST_DEVICE static Index of(Real key, int code, SplitKind end) {
    const std::uint64_t bits = is_nan(key) ? 0 : bits_of(key + 0);  // -0 becomes +0
    const std::uint64_t ordered = bits >> 63 != 0 ? ~bits : bits | std::uint64_t{1} << 63;
    const Index rank = (static_cast<Index>(ordered >> 1) & key_mask) | code;
    return end == SplitKind::highest ? from_other_end(rank) : rank;
  }

  HEDGEROW_HOST_DEVICE static Index from_other_end(Index rank) { return rank ^ key_mask; }
  HEDGEROW_HOST_DEVICE static int code(Index rank) { return static_cast<int>(rank & code_mask); }
};

/// Two sums that one scan adds up.
template <class First, class Second>
struct SumPair {
  First first{};
  Second second{};

  HEDGEROW_HOST_DEVICE SumPair operator+(const SumPair& other) const {
    return {first + other.first, second + other.second};
  }
};

/// A node's cells for one slot, which may be still to derive. If it `keeps` those, it says where.
template <class StatisticT, class CriterionT>
HEDGEROW_HOST_DEVICE FeatureCells<StatisticT::channels> pending_cells(const SplitSearch<StatisticT, CriterionT>& search,
                                                                      const Subtraction<StatisticT::channels>& pending,
                                                                      Index node, Index slot, bool keeps) {
  const Index pair = node - length(search.nodes) / 2, cells = search.node_cells();
  if (pending.parent_histograms == nullptr || pair < 0) return {search.cells_of(node, slot)};
  const Index first = search.first_cell(slot, search.limits.lists(node, slot));
  return {search.histograms + pair * cells + first, pending.parent_histograms + pending.parents[pair] * cells + first,
          keeps ? pending.derived + pair * cells + first : nullptr};
}

/// The length of one list of a feature's categories, for any group.
HEDGEROW_HOST_DEVICE inline Index category_list_room(const LayoutView& layout) {
  return 32 * layout.set_words + GroupShape::most_lanes;
}

/// Most cells of a deep node are empty, so each lane lists those of its codes that are not, and later passes read only
/// these.
template <class ThreadGroup, class StatisticT, class CriterionT>
struct NodeCategories {
  static constexpr int channels = StatisticT::channels;

  /// It derives the cells on the way, if they are to be. `scratch` has room for one list.
  HEDGEROW_HOST_DEVICE NodeCategories(const ThreadGroup& group, const SplitSearch<StatisticT, CriterionT>& within,
                                      Index node, Index of_feature, const FeatureCells<channels>& source,
                                      Index* scratch)
      : search(within),
        info(within.info(node)),
        cells(source.derived != nullptr ? source.derived : source.built),
        tree(within.nodes[node].tree),
        feature(static_cast<int>(of_feature)),
        codes(within.layout.features[feature].codes),
        mine{scratch + group.lane()} {
    // A GPU's thread loads several cells before it stores any, so that it waits for them together.
    constexpr int at_once = ThreadGroup::is_single ? 1 : 4;
    const int lanes = ThreadGroup::lanes(), end = codes;
    Totals<channels> sum;
    LaneList<ThreadGroup> list = mine;
    for (int first = 1 + static_cast<int>(group.lane()); first < end; first += at_once * lanes) {
      Totals<channels> loaded[at_once];
      for (int k = 0; k < at_once; ++k) loaded[k] = source[min(first + k * lanes, end - 1)];
      for (int k = 0; k < at_once; ++k) {
        const int code = first + k * lanes;
        if (code >= end) break;
        if (source.derived != nullptr) source.derived[code] = loaded[k];
        sum = sum + loaded[k];
        list[list.count] = code;
        list.count += static_cast<int>(loaded[k][StatisticT::weight] > 0);
      }
    }
    mine = list;
    const auto of_all = sum_over(group, SumPair<Totals<channels>, Index>{sum, mine.count});
    total = of_all.first;
    count = of_all.second;
  }

  /// Calls `visit(place, code, cell)` for each of this lane's. The next one's loads are under way meanwhile.
  template <class Visit>
  HEDGEROW_HOST_DEVICE void for_each_mine(Visit visit) const {
    const LaneList<ThreadGroup> list = mine;
    if (list.count == 0) return;
    const auto code_at = [&](Index at) { return CategoryRank::code(list[min(at, list.count - 1)]); };
    int code = code_at(0), next_code = code_at(1);
    Totals<channels> cell = cells[code];
    for (Index at = 0; at < list.count; ++at) {
      const int later_code = code_at(at + 2);
      const Totals<channels> next_cell = cells[next_code];
      visit(at, code, cell);
      cell = next_cell;
      code = next_code;
      next_code = later_code;
    }
  }

  HEDGEROW_HOST_DEVICE bool empty() const { return count == 0 || total[StatisticT::weight] <= 0; }

  HEDGEROW_HOST_DEVICE Shrinkage<StatisticT> shrinkage() const {
    const SplitLimits& limits = search.limits;
    const FittedNoise fitted = limits.tree.each == nullptr ? FittedNoise{} : limits.tree.each[tree].fitted;
    const Real noise =
        limits.noise == nullptr ? 0 : limits.noise[tree] * fitted.left_in(feature, count, total[StatisticT::weight]);
    return {search.scales[tree], noise, total, count};
  }

  HEDGEROW_HOST_DEVICE Index rank(const Shrinkage<StatisticT>& by, int code, const Totals<channels>& cell,
                                  SplitKind end) const {
    Sums<channels> sums = by.with_prior(cell);
    for (int c = 0; c < channels; ++c) sums[c] *= search.scales[tree].channels[c].unit();
    if constexpr (HasSortKey<CriterionT, channels>) {
      return CategoryRank::of(search.criterion.sort_key(sums, info), code, end);
    } else {
      return CategoryRank::of(search.criterion.leaf_value(sums, info), code, end);
    }
  }

  const SplitSearch<StatisticT, CriterionT>& search;
  NodeInfo info;
  const Totals<channels>* cells;
  int tree, feature, codes;
  LaneList<ThreadGroup> mine;  // their codes, or the ranks that have taken the place of those
  Totals<channels> total;      // of all lanes, as is the count
  Index count;
};

}  // namespace hedgerow::inline v1::detail
