// The rule that refuses a feature whose values merge when they are narrowed to floats. It runs on the host.
//
// Bins are given out by rows: where a bin holds `bin` rows, a value with `rows` rows fills min(1, rows / bin) bins. A
// feature is refused if, at some size of bin that `max_bin` allows, its floats make fewer than half as many cuts
// between bins as its wide values do, and the rows that merge are more than strays. Outliers fill little of a large
// bin, so they cannot hide a loss.
//
// Rows are counted in hashed cells, which take bounded memory and add up alike in any order. Values that share a cell
// seem to fill fewer bins than they do. Among floats that would look like a loss, so the best of three tables is taken.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/core/messages.hpp>
#include <hedgerow/data/detail/input/narrowing/wide_value.hpp>

namespace hedgerow::inline v1::detail {

/// One feature's rows in each cell. Most features of a sparse matrix have few rows, so those are only listed.
class ValueCounts {
 public:
  static constexpr Index most_listed = ValueHash::cells;  // the list is never larger than the tables

  std::span<const ValueHash> listed() const { return listed_; }   ///< Empty once there are tables.
  std::span<const std::int64_t> cells() const { return cells_; }  ///< Empty until then.

  void add(ValueHash hash) { add(std::span<const ValueHash>(&hash, 1)); }

  void add(std::span<const ValueHash> hashes) {
    if (cells_.empty() && length(listed_) + length(hashes) >= most_listed) tabulate();
    if (!cells_.empty()) return count(hashes, cells_.data());
    for (const ValueHash hash : hashes) {
      if (hash.counts()) listed_.push_back(hash);
    }
  }

  void add(ValueHash hash, Index times) {
    if (!hash.counts()) return;
    if (cells_.empty() && length(listed_) + times >= most_listed) tabulate();
    for (int table = 0; table < ValueHash::tables && !cells_.empty(); ++table) cells_[hash.cell(table)] += times;
    for (Index again = 0; again < times && cells_.empty(); ++again) listed_.push_back(hash);
  }

  void add_cells(const std::int64_t* more, Index times = 1) {
    tabulate();
    for (Index cell = 0; cell < ValueHash::cells; ++cell) cells_[cell] += times * more[cell];
  }

  void merge(const ValueCounts& other) {
    if (!other.cells_.empty()) add_cells(other.cells_.data());
    add(other.listed());
  }

  void add_to(std::int64_t* sums) const {
    for (Index cell = 0; cell < length(cells_); ++cell) sums[cell] += cells_[cell];
    count(listed(), sums);
  }

  /// Whether narrowing has moved any row to another cell.
  bool changed() const {
    constexpr Index size = ValueHash::table_cells;
    Index moved = 0;
    for (const ValueHash hash : listed_) moved += hash.cell(0) + size != hash.cell(1) ? 1 : 0;
    for (Index cell = 0; cell < size && !cells_.empty(); ++cell) moved += cells_[cell] != cells_[cell + size] ? 1 : 0;
    return moved > 0;
  }

 private:
  static void count(std::span<const ValueHash> hashes, std::int64_t* sums) {
    static_assert(ValueHash::tables == 4);
    for (const ValueHash hash : hashes) {
      if (hash.counts()) ++sums[hash.cell(0)], ++sums[hash.cell(1)], ++sums[hash.cell(2)], ++sums[hash.cell(3)];
    }
  }

  void tabulate() {
    cells_.resize(ValueHash::cells);
    count(listed(), cells_.data());
    listed_ = HostArray<ValueHash>();
  }

  HostArray<ValueHash> listed_;
  HostArray<std::int64_t> cells_;
};

/// Judges one feature after another.
class NarrowingRule {
 public:
  /// More bins than this are judged as this many, so that a table has four cells for each.
  static constexpr int most_bins = ValueHash::table_cells / 4;

  explicit NarrowingRule(int max_bin) : bins_(min(max(2, max_bin - 1), most_bins)) {}

  /// Raises an InputError if the feature is refused.
  void verify(const ValueCounts& counts, Index feature, std::span<const std::string> feature_names) {
    load(counts);
    const Index rows = filled(0, INT64_MAX), top_value = heaviest(0);
    const Index top_float = heaviest_float();
    // A sixteenth of the rows may be strays. The heaviest float's allowance serves only the strays in it, or else a
    // column that is mostly zeros could lose all its other values.
    const Index strays = (rows - top_float) / 16 + min(max<Index>(top_float - top_value, 0), top_float / 16);
    const Index least_bin = partition_point(1, top_float, [&](Index bin) { return filled(0, bin) > bins_ * bin; });
    for (Index bin = least_bin; bin < top_float; bin *= 2) {
      const Index wide = filled(0, bin), floats = filled_by_floats(bin);
      if (2 * (floats - bin) >= wide - bin || wide - floats <= strays) continue;
      throw InputError(join(describe_feature(feature, feature_names), " has values that would fill about ",
                            divide_up(wide, bin), " bins, but only ", floats / bin,
                            " in the precision of a 32-bit float, in which trees compare them: rows that differ only "
                            "after about 7 digits become one. Subtract an origin, such as its median, or rescale it; "
                            "if its values are ids, make it categorical"));
    }
  }

  /// Whether a sample shows that too few rows merge to be more than strays, with a wide margin for chance. It must have
  /// enough rows beside its heaviest float, since the rule weighs those on their own.
  bool clears(const ValueCounts& sample) {
    constexpr Index enough = 512;
    load(sample);
    const Index top_float = heaviest_float(), rows = filled(0, INT64_MAX);
    if (rows - top_float < enough) return false;
    for (Index bin = rows / most_bins; bin < top_float; bin *= 2) {
      if (filled(0, bin) - filled_by_floats(bin) > (rows - top_float) / 64) return false;
    }
    return true;
  }

 private:
  /// Keeps the cells that have rows, in a time that follows the length of a list and not the size of the tables.
  void load(const ValueCounts& counts) {
    counts.add_to(scratch_.data());
    for (int table = 0; table < ValueHash::tables; ++table) {
      const auto take = [&](Index cell) {
        if (scratch_[cell] > 0) rows_[table].push_back(scratch_[cell]);
        scratch_[cell] = 0;
      };
      rows_[table].resize(0);
      if (length(counts.listed()) >= ValueHash::table_cells || !counts.cells().empty()) {
        for (Index cell = 0; cell < ValueHash::table_cells; ++cell) take(table * ValueHash::table_cells + cell);
      } else {
        for (const ValueHash hash : counts.listed()) take(hash.cell(table));
      }
    }
  }

  /// The bins that a table's cells fill, times `bin`.
  Index filled(int table, Index bin) const {
    Index sum = 0;
    for (const Index rows : rows_[table]) sum += min(rows, bin);
    return sum;
  }

  Index heaviest(int table) const {
    Index most = 0;
    for (const Index rows : rows_[table]) most = max(most, rows);
    return most;
  }

  Index filled_by_floats(Index bin) const { return max(filled(1, bin), max(filled(2, bin), filled(3, bin))); }
  Index heaviest_float() const { return min(heaviest(1), min(heaviest(2), heaviest(3))); }

  int bins_;
  HostArray<std::int64_t> scratch_ = HostArray<std::int64_t>(ValueHash::cells);  // all zero between calls
  HostArray<Index> rows_[ValueHash::tables];
};

}  // namespace hedgerow::inline v1::detail
