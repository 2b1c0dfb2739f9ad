// Cuts for features with no more values than they would get counters: one pass collects the values, and they are
// sorted. This is what keeps the time for a wide sparse table in step with its entries.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/data/detail/sketch/absent_zeros.hpp>
#include <hedgerow/data/detail/sketch/cut_chooser.hpp>

namespace hedgerow::inline v1::detail {

/// The slots of one feature that this rank fills. Other ranks leave them zero, so a sum over ranks gathers them all.
struct Slots {
  std::int64_t next, end;
};

template <class BackendT>
struct Collect {
  SketchedRows<BackendT> rows;
  Index first_feature;
  Slots* slots;
  std::uint64_t* keys;  // the feature's place among those of the pass, counting from 1, and then the value's key
  std::int64_t* weights;

  HEDGEROW_HOST_DEVICE void operator()(Index row, Index feature, float value) const {
    const std::int64_t weight = slots[feature - first_feature].end == 0 ? 0 : rows.weight_of(row);
    if (weight != 0 && rows.counts(row, feature, value)) add(feature, value, weight);
  }

  HEDGEROW_HOST_DEVICE void add_zeros(Index feature, std::int64_t weight) const { add(feature, 0, weight); }

  HEDGEROW_HOST_DEVICE void add(Index feature, float value, std::int64_t weight) const {
    Slots& mine = slots[feature - first_feature];
    const std::int64_t slot = BackendT::atomic_add(&mine.next, std::int64_t{1});
    if (slot >= mine.end) return;  // it is not collected, or the source has changed, which its fingerprint shows
    keys[slot] = static_cast<std::uint64_t>(feature - first_feature + 1) << 32 | key_of(value);
    weights[slot] = weight;
  }
};

struct DistinctValues {
  static constexpr Edges edges = Edges::of_prefixes;  // so that counting would give the same cuts

  std::span<const std::uint64_t> keys;
  const std::int64_t* weights;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE Index operator()(const ThreadGroup& group, Index place, KeyCell* out) const {
    const Index begin = first_of(place), count = first_of(place + 1) - begin;
    const auto is_new = [&](Index i) { return i == 0 || keys[begin + i] != keys[begin + i - 1]; };
    const auto cell_from = [&](Index i) {
      const auto key = static_cast<Key>(keys[begin + i]);
      KeyCell cell{weights[begin + i], key, key};
      for (Index tie = i + 1; tie < count && !is_new(tie); ++tie) cell.weight += weights[begin + tie];
      return cell;
    };
    return write_kept(group, count, is_new, cell_from, out);
  }

  HEDGEROW_HOST_DEVICE Index first_of(Index place) const {
    return partition_point(0, length(keys), [&](Index i) { return static_cast<Index>(keys[i] >> 32) <= place; });
  }
};

/// Bounds on the number of a feature's values.
struct ValueCount {
  Index mine = 0, on_lower_ranks = 0, in_all = 0;
};

template <Backend BackendT>
class SortedCuts {
 public:
  /// Takes the features from `first_feature`. Those with a count of zero get no cuts.
  SortedCuts(const Team<BackendT>& team, Index first_feature, std::span<const ValueCount> counts)
      : team_(team),
        first_feature_(first_feature),
        slots_(team.context()),
        keys_(team.context()),
        weights_(team.context()) {
    HostArray<Slots> slots;
    Index total = 0;
    for (const ValueCount& count : counts) {
      const Index begin = total + count.on_lower_ranks;
      slots.push_back(count.mine == 0 ? Slots{0, 0} : Slots{begin, begin + count.mine});
      sizes_.push_back(count.in_all);
      total += count.in_all;
    }
    slots_ = Buffer(team.context(), slots);
    keys_.reset(total);
    weights_.reset(total);
    team.context().fill(keys_.span(), 0);
    team.context().fill(weights_.span(), 0);
  }

  void add(const RowBatch& batch, const SketchedRows<BackendT>& rows) {
    if (keys_.size() == 0) return;
    for_each_value(team_.context(), batch, first_feature_, slots_.size(), collect(rows));
  }

  /// Collective, after one pass.
  BinLists finish(int bins, const AbsentZeros<BackendT>& zeros, bool with_shares) {
    zeros.offer(collect({}), slots_.size());
    team_.all_reduce(std::span(reinterpret_cast<std::int64_t*>(keys_.data()), keys_.span().size()), Reduction::sum,
                     BackendT::memory);
    team_.all_reduce(weights_.span(), Reduction::sum, BackendT::memory);
    team_.context().sort(keys_.span(), weights_.span());
    return choose_cuts(team_.context(), sizes_, bins, DistinctValues{keys_.span(), weights_.data()}, with_shares);
  }

 private:
  Collect<BackendT> collect(const SketchedRows<BackendT>& rows) {
    return {rows, first_feature_, slots_.data(), keys_.data(), weights_.data()};
  }

  Team<BackendT> team_;
  Index first_feature_;
  HostArray<Index> sizes_;
  Buffer<Slots, BackendT> slots_;
  Buffer<std::uint64_t, BackendT> keys_;
  Buffer<std::int64_t, BackendT> weights_;
};

}  // namespace hedgerow::inline v1::detail
