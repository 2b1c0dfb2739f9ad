// The sketch's first pass, which finds the scale of the weights and how many values each feature may have.
#pragma once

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
    for_each_value(team_.context(), batch, 0, entries_.size(), CountEntry<BackendT>{entries_.data()});
  }

  /// Collective, as is the next.
  FixedPoint scale() { return summary_.scale(team_); }

  HostArray<ValueCount> counts() {
    std::vector<std::int64_t> mine = team_.context().download(entries_.span());
    HostArray<ValueCount> counts(mine.size());
    for (std::int64_t& count : mine) count += dense_rows_;
    const std::vector<std::int64_t> all = team_.all_gather(mine);
    const Index features = length(mine), rank = team_.collective().rank();
    for (Index at = 0; at < length(all); ++at) {
      ValueCount& count = counts[at % features];
      if (at / features < rank) count.on_lower_ranks += all[at];
      if (at / features == rank) count.mine = all[at];
      count.in_all += all[at];
    }
    return counts;
  }

 private:
  Team<BackendT> team_;
  WeightSummary summary_;
  Index dense_rows_ = 0;
  Buffer<std::int64_t, BackendT> entries_;
};

}  // namespace hedgerow::inline v1::detail
