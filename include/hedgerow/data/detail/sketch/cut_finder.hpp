// One feature's side of the sketch: which ranges of keys to count in each pass, until the cut rule is satisfied.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/core/detail/unsigned128.hpp>
#include <hedgerow/data/detail/sketch/counting.hpp>
#include <hedgerow/data/detail/sketch/found_bins.hpp>

namespace hedgerow::inline v1::detail {

/// Where a feature stands between two passes.
struct CutFinder {
  Index first_cell = 0, cells = 0;
  Index next_first_cell = 0;  // of the room for the cells that the coming pass leaves
  Index counters = 0;         // for the coming pass, or zero once the bins are found
  std::int64_t weight = 0;    // of all its values, once a pass has found it
  bool changed = false;       // whether the last pass contradicted the one before
};

/// Cells in the order of their keys. Those that are too coarse have children, which are the coming pass's counters.
struct DividedCells {
  KeyCell* cells;
  std::uint32_t* children_end;

  HEDGEROW_HOST_DEVICE DividedCells from(Index first) const { return {cells + first, children_end + first}; }
  HEDGEROW_HOST_DEVICE std::uint32_t first_child(Index cell) const { return cell == 0 ? 0 : children_end[cell - 1]; }
  HEDGEROW_HOST_DEVICE std::uint32_t children(Index cell) const { return children_end[cell] - first_child(cell); }

  /// An item of the list in which each of `count` cells follows its children. A cell that has any is empty there.
  /// `cell` is that of the last item to be asked for, which saves a search for the one after it.
  HEDGEROW_HOST_DEVICE KeyCell among(const KeyCell* counters, Index count, Index item, Index& cell) const {
    const auto ends_before = [&](Index i) { return i + children_end[i] < item; };
    if (ends_before(cell)) ++cell;
    if (ends_before(cell) || (cell > 0 && !ends_before(cell - 1))) cell = partition_point(0, count, ends_before);
    if (item < cell + children_end[cell]) return counters[item - cell];
    return children(cell) == 0 ? cells[cell] : KeyCell{};
  }
};

/// How many low bits of its keys to drop, to divide a cell into as many children as `most` allows.
HEDGEROW_HOST_DEVICE inline std::uint32_t shift_for(const KeyCell& cell, Index most) {
  std::uint32_t shift = 0;
  while ((cell.max >> shift) - (cell.min >> shift) >= most) ++shift;
  return shift;
}

/// Before a pass, leads the keys of each divided cell to its counters.
struct GrowTrie {
  const CutFinder* finders;
  const CountedFeature* counted;
  DividedCells all_cells;
  KeyTrie trie;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index feature) const {
    if (counted[feature].counters == 0) return;
    const DividedCells mine = all_cells.from(finders[feature].first_cell);
    for (Index cell = group.lane(); cell < finders[feature].cells; cell += ThreadGroup::lanes()) {
      if (mine.children(cell) == 0) continue;
      trie.divide(feature, mine.cells[cell].min, shift_for(mine.cells[cell], mine.children(cell)),
                  counted[feature].first_counter + mine.first_child(cell));
    }
  }
};

/// After a pass, puts its counters in the place of the cells that they divide. Then it writes the feature's bins, or
/// divides the cells that are still too coarse.
struct AbsorbCounters {
  CutFinder* finders;
  const CountedFeature* counted;
  const KeyCell* counters;  // summed over all ranks
  DividedCells earlier, later;
  CellScratch* scratch;
  int bins;
  Index budget;  // of counters for a pass. It changes the number of passes, never the cuts
  BinWriter out;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index feature) const {
    if (counted[feature].counters == 0) return;
    const CutFinder before = finders[feature];
    const std::span<const KeyCell> cells = merge(group, before, counters + counted[feature].first_counter);
    const CutRule<ThreadGroup> rule(group, cells, bins, scratch + before.next_first_cell);

    CutFinder after{.first_cell = before.next_first_cell, .cells = length(cells), .weight = rule.total()};
    after.changed = !in_order(group, cells) || (before.weight != 0 && after.weight != before.weight);
    if (!after.changed) after.counters = divide(group, rule, later.from(after.first_cell), after.cells);
    if (!after.changed && after.counters == 0) out.write(group, feature, rule, Edges::of_prefixes);
    if (group.lane() == 0) finders[feature] = after;
  }

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE std::span<const KeyCell> merge(const ThreadGroup& group, const CutFinder& finder,
                                                      const KeyCell* own_counters) const {
    const DividedCells parents = earlier.from(finder.first_cell);
    Index parent = 0;
    const auto cell_at = [&](Index item) { return parents.among(own_counters, finder.cells, item, parent); };
    const auto has_weight = [&](Index item) { return cell_at(item).weight != 0; };
    KeyCell* cells = later.cells + finder.next_first_cell;
    return std::span<const KeyCell>(cells,
                                    write_kept(group, finder.cells + finder.counters, has_weight, cell_at, cells));
  }

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE static bool in_order(const ThreadGroup& group, std::span<const KeyCell> cells) {
    return sum_up(group, length(cells), [&](Index i) { return i > 0 && cells[i - 1].max >= cells[i].min; }).total == 0;
  }

  /// A quarter of the budget is shared equally among the coarse cells, and the rest by weight. Returns the number of
  /// children.
  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE Index divide(const ThreadGroup& group, const CutRule<ThreadGroup>& rule, DividedCells mine,
                                    Index count) const {
    const auto is_coarse = [&](Index i) { return rule.too_coarse(mine.cells[i]); };
    const Index coarse = sum_up(group, count, is_coarse).total;
    if (coarse == 0) return 0;
    const Index weight = sum_up(group, count, [&](Index i) { return is_coarse(i) ? mine.cells[i].weight : 0; }).total;
    const auto children_of = [&](Index i) -> Index {
      if (!is_coarse(i)) return 0;
      const KeyCell cell = mine.cells[i];
      const auto by_weight = static_cast<Index>((Unsigned128(budget) * cell.weight / weight).low);
      const std::uint32_t shift = shift_for(cell, max<Index>(2, (3 * by_weight + budget / coarse) / 4));
      return (cell.max >> shift) - (cell.min >> shift) + 1;
    };
    return lay_out(group, count, children_of,
                   [&](Index i, Index, Index end) { mine.children_end[i] = static_cast<std::uint32_t>(end); });
  }
};

}  // namespace hedgerow::inline v1::detail
