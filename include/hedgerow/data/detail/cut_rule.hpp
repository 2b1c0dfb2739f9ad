// The rule that turns a feature's weighted values into cuts.
//
// A value heavier than `bin` takes one bin, each run of other values takes ceil(weight / bin) equal bins, and `bin` is
// the least weight for which these fit: zero when every value can have its own. The rule looks at values only through
// cells that hold one value or at most a quarter of a bin, so any cells that fine give the same cuts as a full sort.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/core/keys.hpp>
#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1::detail {

/// All the keys that share some prefix.
struct alignas(16) KeyCell {
  std::int64_t weight = 0;
  Key min = ~Key{0};
  Key max = 0;

  HEDGEROW_HOST_DEVICE void merge(const KeyCell& other) {
    *this = {weight + other.weight, lesser(min, other.min), greater(max, other.max)};
  }
};

/// The lowest value in a bin, and the share of the weight that is below it.
struct Quantile {
  float value = 0;
  float below = 0;
};

/// Where a bin may begin.
enum class Edges {
  of_prefixes,  ///< Only where any cells that are fine enough have an edge, which is within 1/8 of a bin of the target.
  of_cells,     ///< At the nearest edge, for cells that are the same however the rows were divided.
};

class CutRule {
 public:
  struct Scratch {
    std::int64_t below;  // the weight before the cell of the same number
    Index heavy;         // an entry in the list of cells that may be heavier than a bin
  };

  /// The cells are in order, and none is empty. `scratch` has room for one more.
  HEDGEROW_HOST_DEVICE CutRule(std::span<const KeyCell> cells, int bins, Scratch* scratch)
      : cells_(cells), bins_(bins), scratch_(scratch), heavy_count_(length(cells)) {
    scratch[0] = {0, 0};
    for (Index i = 0; i < length(cells); ++i) scratch[i + 1] = {scratch[i].below + cells[i].weight, i + 1};
    if (length(cells) > bins) find_bin();
  }

  HEDGEROW_HOST_DEVICE bool too_coarse(const KeyCell& cell) const {
    return cell.min != cell.max && 4 * scaled(cell.weight) > bin_;
  }

  /// Writes where each bin begins, and returns their number. No cell may be too coarse.
  HEDGEROW_HOST_DEVICE int write_bins(Quantile* out, Edges edges = Edges::of_prefixes) const {
    const Real total = static_cast<double>(scratch_[length(cells_)].below);
    int count = 0;
    Index previous = -1, cell = 0;
    for_each_run(bin_, [&](Weight start, Weight weight, std::uint32_t bins) {
      const Weight step = weight / bins;
      const auto excess = static_cast<std::uint32_t>(weight - step * bins);
      for (std::uint32_t k = 0; k < bins; ++k) {
        const Weight target = start + step * k + excess * k / bins;
        while (below(cell + 1) <= target) ++cell;
        const Index edge = edge_near(target, cell, edges);
        if (edge == previous || edge == length(cells_)) continue;
        out[count++] = {value_of(cells_[edge].min), (static_cast<double>(scratch_[edge].below) / total).to_float()};
        previous = edge;
      }
    });
    return count;
  }

 private:
  /// A weight times the number of bins, so that a bin may hold a fraction of a row.
  using Weight = Unsigned128;

  HEDGEROW_HOST_DEVICE Weight scaled(std::int64_t weight) const {
    return Weight(static_cast<std::uint64_t>(weight)) * bins_;
  }
  HEDGEROW_HOST_DEVICE Weight below(Index cell) const { return scaled(scratch_[cell].below); }

  /// Calls `visit(start, weight, bins)` for each heavy cell and each run of light ones.
  template <class Visit>
  HEDGEROW_HOST_DEVICE void for_each_run(Weight bin, Visit visit) const {
    Weight start = 0;
    const auto end_run = [&](Weight end) {
      if (end > start) visit(start, end - start, static_cast<std::uint32_t>((end - start + bin - 1) / bin));
    };
    for (Index i = 0; i < heavy_count_; ++i) {
      const Index cell = scratch_[i].heavy;
      if (scaled(cells_[cell].weight) <= bin) continue;
      end_run(below(cell));
      visit(below(cell), scaled(cells_[cell].weight), 1U);
      start = below(cell + 1);
    }
    end_run(below(length(cells_)));
  }

  /// Bisects, since a heavier bin never needs more bins. Without heavy values the answer is an equal share, so the
  /// trials start just below that and climb; each that fails rules out more cells as heavy, and shortens the next.
  HEDGEROW_HOST_DEVICE void find_bin() {
    Weight enough = below(length(cells_)), climb = 0;
    for (Weight trial = scratch_[length(cells_)].below - 1; bin_ < enough;
         trial = lesser(bin_ + climb / 16, (bin_ + enough) / 2)) {
      Index needed = 0;
      for_each_run(trial, [&](Weight, Weight, std::uint32_t bins) { needed += bins; });
      if (needed <= bins_) {
        climb = 16 * (enough = trial);
        continue;
      }
      bin_ = trial + 1;
      climb = lesser(16 * climb + 1, 16 * enough);
      Index kept = 0;
      for (Index i = 0; i < heavy_count_; ++i) {
        if (scaled(cells_[scratch_[i].heavy].weight) > bin_) scratch_[kept++].heavy = scratch_[i].heavy;
      }
      heavy_count_ = kept;
    }
  }

  /// The nearer end of the widest key prefix around the target that holds one value or at most a quarter of a bin.
  HEDGEROW_HOST_DEVICE Index edge_near(Weight target, Index cell, Edges edges) const {
    const bool alone = edges == Edges::of_cells || 4 * scaled(cells_[cell].weight) > bin_;
    Index first = alone ? cell : 0, last = alone ? cell + 1 : length(cells_);
    while (last - first > 1 && 4 * (below(last) - below(first)) > bin_) {
      const Key bit = highest_bit(cells_[first].min ^ cells_[last - 1].max);
      const Index middle = first_where(first, last, [&](Index i) { return (cells_[i].min & bit) != 0; });
      (cell < middle ? last : first) = middle;
    }
    return target - below(first) <= below(last) - target ? first : last;
  }

  HEDGEROW_HOST_DEVICE static Key highest_bit(Key bits) { return Key{1} << exponent_of(static_cast<double>(bits)); }

  std::span<const KeyCell> cells_;
  std::uint32_t bins_;
  Scratch* scratch_;
  Index heavy_count_;
  Weight bin_ = 0;
};

}  // namespace hedgerow::inline v1::detail
