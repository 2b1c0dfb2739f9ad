// The rule that turns a feature's weighted values into cuts.
//
// A value heavier than `bin` takes one bin, each run of other values takes ceil(weight / bin) equal bins, and `bin` is
// the least weight for which these fit: zero when every value can have its own. The rule looks at values only through
// cells that hold one value or at most a quarter of a bin, so any cells that fine give the same cuts as a full sort.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/core/keys.hpp>

namespace hedgerow::inline v1::detail {

/// All the keys that share some prefix.
struct alignas(16) KeyCell {
  std::int64_t weight = 0;
  Key min = ~Key{0};
  Key max = 0;

  void merge(const KeyCell& other) { *this = {weight + other.weight, lesser(min, other.min), greater(max, other.max)}; }
};

class CutRule {
 public:
  /// The cells are in order, and none is empty.
  CutRule(std::span<const KeyCell> cells, int bins) : cells_(cells), bins_(bins) {
    below_.reserve(cells.size() + 1);
    for (const KeyCell& cell : cells) below_.push_back(below_.back() + Weight(cell.weight) * bins_);
    for (std::size_t i = 0; i < cells.size(); ++i) heavy_.push_back(i);
    if (length(cells) > bins) find_bin();
  }

  bool too_coarse(const KeyCell& cell) const { return cell.min != cell.max && 4 * Weight(cell.weight) * bins_ > bin_; }

  /// The lowest value of each bin after the first. No cell may be too coarse.
  std::vector<float> cuts() const {
    std::vector<float> cuts;
    std::size_t previous = 0;
    for_each_run(bin_, [&](Weight start, Weight weight, Weight bins) {
      for (Weight k = 0; k < bins; ++k) {
        const std::size_t edge = edge_near(start + weight * k / bins);
        if (edge == previous || edge == cells_.size()) continue;
        cuts.push_back(value_of(cells_[edge].min));
        previous = edge;
      }
    });
    return cuts;
  }

 private:
  /// A weight times the number of bins, so that a bin may hold a fraction of a row.
  using Weight = Unsigned128;

  Weight weight_of(std::size_t cell) const { return below_[cell + 1] - below_[cell]; }

  /// Calls `visit(start, weight, bins)` for each heavy cell and each run of light ones.
  template <class Visit>
  void for_each_run(Weight bin, Visit visit) const {
    Weight start = 0;
    const auto end_run = [&](Weight end) {
      if (end > start) visit(start, end - start, (end - start + bin - 1) / bin);
    };
    for (const std::size_t cell : heavy_) {
      if (weight_of(cell) <= bin) continue;
      end_run(below_[cell]);
      visit(below_[cell], weight_of(cell), Weight{1});
      start = below_[cell + 1];
    }
    end_run(below_.back());
  }

  /// Bisects, since a heavier bin never needs more bins. The first trial is usually just too light, which rules out
  /// nearly every cell as heavy and makes the other trials short.
  void find_bin() {
    Weight enough = below_.back();
    for (Weight trial = enough / bins_ / 2; bin_ < enough; trial = (bin_ + enough) / 2) {
      Weight needed = 0;
      for_each_run(trial, [&](Weight, Weight, Weight bins) { needed += bins; });
      if (needed <= bins_) {
        enough = trial;
      } else {
        bin_ = trial + 1;
        std::erase_if(heavy_, [&](std::size_t cell) { return weight_of(cell) <= bin_; });
      }
    }
  }

  /// The nearer end of the widest key prefix around the target that holds one value or at most a quarter of a bin.
  std::size_t edge_near(Weight target) const {
    std::size_t first = 0, last = cells_.size();
    while (last - first > 1 && 4 * (below_[last] - below_[first]) > bin_) {
      const Key bit = std::bit_floor(cells_[first].min ^ cells_[last - 1].max);
      const auto range = cells_.subspan(first, last - first);
      const auto upper =
          std::ranges::partition_point(range, [&](const KeyCell& cell) { return (cell.min & bit) == 0; });
      const std::size_t middle = first + (upper - range.begin());
      (target < below_[middle] ? last : first) = middle;
    }
    return target - below_[first] <= below_[last] - target ? first : last;
  }

  std::span<const KeyCell> cells_;
  Weight bins_;
  Weight bin_ = 0;
  std::vector<Weight> below_ = {0};  // the weight before each cell
  std::vector<std::size_t> heavy_;   // every cell that may be heavier than a bin
};

}  // namespace hedgerow::inline v1::detail
