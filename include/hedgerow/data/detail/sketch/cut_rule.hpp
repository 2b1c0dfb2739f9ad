// The rule that turns a feature's weighted values into cuts.
//
// A value heavier than `bin` takes one bin, each run of other values takes ceil(weight / bin) equal bins, and `bin` is
// the least weight for which these fit: zero when every value can have its own. The rule looks at values only through
// cells that hold one value or at most a quarter of a bin, so any cells that fine give the same cuts as a full sort.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/core/detail/unsigned128.hpp>
#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1::detail {

/// All the keys that share some prefix.
struct alignas(16) KeyCell {
  std::int64_t weight = 0;
  Key min = ~Key{0};
  Key max = 0;

  HEDGEROW_HOST_DEVICE void merge(const KeyCell& other) {
    *this = {weight + other.weight, detail::min(min, other.min), detail::max(max, other.max)};
  }
};

/// The lowest value in a bin, and the share of the weight that is below it.
struct BinStart {
  float value = 0;
  float below = 0;
};

/// Where a bin may begin.
enum class Edges {
  of_prefixes,  ///< Only where any cells that are fine enough have an edge, which is within 1/8 of a bin of the target.
  of_cells,     ///< At the nearest edge, for cells that are the same however the rows were divided.
};

/// A weight times the number of bins, so that a bin may hold a fraction of a row.
using ScaledWeight = Unsigned128;

struct CellScratch {
  std::int64_t below;  // the weight before the cell of the same number
  Index heavy;         // an entry in a lane's list of the cells that may be heavier than a bin
};

/// Each lane of the group has one of these, and looks after its share of the cells.
template <class ThreadGroup>
class CutRule {
 public:
  /// The cells are in order, and none is empty. `scratch` has room for one more.
  HEDGEROW_HOST_DEVICE CutRule(const ThreadGroup& group, std::span<const KeyCell> cells, int bins, CellScratch* scratch)
      : group_(group), cells_(cells), bins_(bins), scratch_(scratch), candidates_(share_of(group, length(cells))) {
    if (group.lane() == 0) scratch[0].below = 0;
    const auto weight_of = [&](Index cell) { return cells[cell].weight; };
    lay_out(group, length(cells), weight_of, [&](Index cell, Index, Index end) {
      scratch[cell].heavy = cell;
      scratch[cell + 1].below = end;
    });
    if (length(cells) > bins) find_bin();
  }

  HEDGEROW_HOST_DEVICE std::int64_t total() const { return scratch_[length(cells_)].below; }

  HEDGEROW_HOST_DEVICE bool too_coarse(const KeyCell& cell) const {
    return cell.min != cell.max && 4 * scaled(cell.weight) > bin_;
  }

  /// Writes where each bin begins, and returns their number. No cell may be too coarse. `marks` is scratch, and like
  /// `out` has room for the number of cells or of bins, whichever is less.
  HEDGEROW_HOST_DEVICE int write_bins(BinStart* out, ScaledWeight* marks, Edges edges = Edges::of_prefixes) const {
    const Index count = write_targets(marks);
    turn_into_edges(marks, count, edges);

    const auto edge = [&](Index k) { return static_cast<Index>(marks[k].low); };
    const auto is_new = [&](Index k) { return edge(k) < length(cells_) && (k == 0 || edge(k) != edge(k - 1)); };
    const auto start_of = [&](Index k) {
      const Real share = Real(static_cast<double>(scratch_[edge(k)].below)) / static_cast<double>(total());
      return BinStart{value_of(cells_[edge(k)].min), share.to_float()};
    };
    return static_cast<int>(write_kept(group_, count, is_new, start_of, out));
  }

 private:
  using Weight = ScaledWeight;

  HEDGEROW_HOST_DEVICE Weight scaled(std::int64_t weight) const {
    return Weight(static_cast<std::uint64_t>(weight)) * bins_;
  }
  HEDGEROW_HOST_DEVICE Weight below(Index cell) const { return scaled(scratch_[cell].below); }
  HEDGEROW_HOST_DEVICE bool heavier(Index cell, Weight bin) const { return scaled(cells_[cell].weight) > bin; }

  /// The cell after the last heavy one of the lower lanes.
  HEDGEROW_HOST_DEVICE Index start_of_first_run(Weight bin) const {
    if (ThreadGroup::is_single) return 0;
    Index at = candidates_.end;
    while (at > candidates_.begin && !heavier(scratch_[at - 1].heavy, bin)) --at;
    return group_.scan(at > candidates_.begin ? scratch_[at - 1].heavy + 1 : 0, Maximum{}).before;
  }

  /// Calls `visit(start, weight, bins)` for each heavy cell of this lane, and each run of light ones that it ends.
  template <class Visit>
  HEDGEROW_HOST_DEVICE void for_each_run(Weight bin, Visit visit) const {
    Weight start = below(start_of_first_run(bin));
    const auto end_run = [&](Weight end) {
      if (end > start) visit(start, end - start, static_cast<std::uint32_t>(((end - start + bin - 1) / bin).low));
    };
    for (Index at = candidates_.begin; at < candidates_.end; ++at) {
      const Index cell = scratch_[at].heavy;
      if (!heavier(cell, bin)) continue;
      end_run(below(cell));
      visit(below(cell), scaled(cells_[cell].weight), 1U);
      start = below(cell + 1);
    }
    if (group_.lane() == ThreadGroup::lanes() - 1) end_run(below(length(cells_)));
  }

  HEDGEROW_HOST_DEVICE Scanned<Index> bins_needed(Weight bin) const {
    Index needed = 0;
    for_each_run(bin, [&](Weight, Weight, std::uint32_t bins) { needed += bins; });
    return group_.scan(needed, Plus{});
  }

  /// Bisects, since a heavier bin never needs more bins. Without heavy values the answer is an equal share, so the
  /// trials start just below that and climb; each that fails rules out more cells as heavy, and shortens the next.
  HEDGEROW_HOST_DEVICE void find_bin() {
    Weight enough = below(length(cells_)), climb = 0;
    for (Weight trial = total() - 1; bin_ < enough; trial = min(bin_ + climb / 16, (bin_ + enough) / 2)) {
      if (bins_needed(trial).total <= bins_) {
        climb = 16 * (enough = trial);
        continue;
      }
      bin_ = trial + 1;
      climb = min(16 * climb + 1, 16 * enough);
      Index kept = candidates_.begin;
      for (Index at = candidates_.begin; at < candidates_.end; ++at) {
        if (heavier(scratch_[at].heavy, bin_)) scratch_[kept++].heavy = scratch_[at].heavy;
      }
      candidates_.end = kept;
    }
  }

  /// Writes the weight below each bin, as it would be if a bin could begin anywhere. Returns their number.
  HEDGEROW_HOST_DEVICE Index write_targets(Weight* targets) const {
    const Scanned<Index> needed = bins_needed(bin_);
    targets += needed.before;
    for_each_run(bin_, [&](Weight start, Weight weight, std::uint32_t bins) {
      const Weight step = weight / bins;
      const auto excess = static_cast<std::uint32_t>((weight - step * bins).low);
      for (std::uint32_t k = 0; k < bins; ++k) *targets++ = start + step * k + excess * k / bins;
    });
    group_.wait();
    return needed.total;
  }

  /// Replaces each target by the number of the cell at which its bin begins.
  HEDGEROW_HOST_DEVICE void turn_into_edges(Weight* targets, Index count, Edges edges) const {
    const Share mine = share_of(group_, count);
    for (Index k = mine.begin, cell = 0; k < mine.end; ++k) {
      const auto holds_target = [&](Index i) { return below(i + 1) > targets[k]; };
      if (k == mine.begin) cell = partition_point(0, length(cells_), [&](Index at) { return !holds_target(at); });
      while (!holds_target(cell)) ++cell;
      targets[k] = edge_near(targets[k], cell, edges);
    }
    group_.wait();
  }

  /// The nearer end of the widest key prefix around the target that holds one value or at most a quarter of a bin.
  HEDGEROW_HOST_DEVICE Index edge_near(Weight target, Index cell, Edges edges) const {
    const bool alone = edges == Edges::of_cells || 4 * scaled(cells_[cell].weight) > bin_;
    const auto too_wide = [&](Index begin, Index end) { return 4 * (below(end) - below(begin)) > bin_; };
    // Every prefix that reaches beyond these cells is too wide, so the search can start from them.
    Index first = cell, last = cell + 1;
    while (!alone && first > 0 && !too_wide(first, cell + 1)) --first;
    while (!alone && last < length(cells_) && !too_wide(cell, last)) ++last;
    while (last - first > 1 && too_wide(first, last)) {
      const Key bit = highest_bit(cells_[first].min ^ cells_[last - 1].min);
      const Index middle = partition_point(first, last, [&](Index i) { return (cells_[i].min & bit) == 0; });
      (cell < middle ? last : first) = middle;
    }
    return target - below(first) <= below(last) - target ? first : last;
  }

  HEDGEROW_HOST_DEVICE static Key highest_bit(Key bits) { return Key{1} << exponent_of(static_cast<double>(bits)); }

  ThreadGroup group_;
  std::span<const KeyCell> cells_;
  std::uint32_t bins_;
  CellScratch* scratch_;
  Share candidates_;  // where this lane's list lies in the scratch
  Weight bin_ = 0;
};

}  // namespace hedgerow::inline v1::detail
