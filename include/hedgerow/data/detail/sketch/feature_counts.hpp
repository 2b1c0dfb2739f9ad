// The sketch's first pass, which finds the scale of the weights and how many values each feature may have.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/data/detail/input/weights.hpp>
#include <hedgerow/data/detail/sketch/sorted_cuts.hpp>

namespace hedgerow::inline v1::detail {

template <class BackendT>
struct CountEntry {
  std::int64_t* counts;
  HEDGEROW_HOST_DEVICE void operator()(Index, Index feature, float) const {
    BackendT::atomic_add(counts + feature, std::int64_t{1});
  }
};

/// A feature that has no values takes no memory.
struct CountsByFeature {
  HostArray<Index> features;  // in ascending order
  HostArray<ValueCount> counts;

  ValueCount operator[](Index feature) const {
    const Index at = std::lower_bound(features.begin(), features.end(), feature) - features.begin();
    return at < length(features) && features[at] == feature ? counts[at] : ValueCount{};
  }
};

template <Backend BackendT>
class FeatureCounts {
 public:
  FeatureCounts(const Team<BackendT>& team, Index features) : team_(team), entries_(team.context(), features) {
    team.context().fill(entries_.span(), 0);
  }

  /// The weights are in backend memory, or empty for ones. Blocks.
  void add_weights(Index first_row, Index rows, const InputView& weights) {
    if (weights.empty()) return summary_.add_ones(rows);
    check_weights(team_.context(), weights, first_row);
    summary_.add(team_.context(), weights);
  }

  /// A dense row may have a value for every feature, so it need not be read.
  void add_dense(Index rows) { dense_rows_ += rows; }

  void add(const RowBatch& batch) {
    if (!batch.is_sparse) return add_dense(batch.rows);
    omits_zeros_ = omits_zeros_ || batch.omits_zeros();
    for_each_value(team_.context(), batch, 0, entries_.size(), CountEntry<BackendT>{entries_.data()});
  }

  /// Collective, as are the next two.
  FixedPoint scale() { return summary_.scale(team_); }

  /// Whether any rank's rows do.
  bool omits_zeros() { return team_.all_reduce(omits_zeros_ ? 1 : 0, Reduction::max) > 0; }

  /// A rank's absent zeros count as one value, but not in a feature of which no rank stores any.
  CountsByFeature counts() {
    HostArray<std::int64_t> mine = download(team_.context(), entries_);
    entries_ = Buffer<std::int64_t, BackendT>(team_.context());
    for (std::int64_t& count : mine) count += dense_rows_;
    CountsByFeature found;
    const std::vector<std::int64_t> zeros = team_.all_gather({omits_zeros_ ? 1 : 0});
    const Index rank = team_.collective().rank();
    constexpr Index at_once = 1 << 16;
    for (Index first = 0; first < length(mine); first += at_once) {
      const Index features = min(at_once, length(mine) - first);
      const std::vector<std::int64_t> all = team_.all_gather({mine.begin() + first, mine.begin() + first + features});
      for (Index feature = 0; feature < features; ++feature) {
        ValueCount count{};
        Index stored = 0;
        for (Index other = 0; other < length(zeros); ++other) {
          const Index values = all[other * features + feature] + zeros[other];
          stored += values - zeros[other];
          if (other < rank) count.on_lower_ranks += values;
          if (other == rank) count.mine = values;
          count.in_all += values;
        }
        if (stored == 0) continue;
        found.features.push_back(first + feature);
        found.counts.push_back(count);
      }
    }
    return found;
  }

 private:
  Team<BackendT> team_;
  WeightSummary summary_;
  Index dense_rows_ = 0;
  bool omits_zeros_ = false;
  Buffer<std::int64_t, BackendT> entries_;
};

}  // namespace hedgerow::inline v1::detail
