// Sorting the rows within each group.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/core/detail/unsigned128.hpp>
#include <hedgerow/metric/detail/groups.hpp>

namespace hedgerow::inline v1::detail {

/// Sorts from the highest value down. It is never the greatest Key, so PlaceByCounting can add 1 to it.
HEDGEROW_HOST_DEVICE inline Key descending_key(float value) { return ~key_of(value); }

/// Sorts by group first. With 64-bit values it is the sketch's sort, which is so compiled only once.
HEDGEROW_HOST_DEVICE inline std::uint64_t key_in_group(Index group, Key key) {
  return static_cast<std::uint64_t>(group) << 32 | key;
}

struct KeyByGroup {
  std::span<const Index> starts;
  MatrixView<const float> values;
  std::uint64_t* keys;
  Index* rows;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    RowGroup group;
    for (Index row = share.begin; row < share.end; row += share.step) {
      if (row >= group.end) group = RowGroup::holding(starts, row);
      keys[row] = key_in_group(group.number, descending_key(values(row, 0)));
      rows[row] = row;
    }
  }
};

struct KeyByValue {
  MatrixView<const float> values;
  Key* keys;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const { keys[row] = descending_key(values(row, 0)); }
};

/// A row's place is the number of its group's rows that come before it. Counting them takes quadratic time, but reads
/// only the cache, where a radix sort moves all the rows through memory several times.
struct PlaceByCounting {
  static constexpr bool vectorises = true;

  std::span<const Index> starts;
  const Key* unsorted;
  std::uint64_t* keys;
  Index* rows;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    RowGroup group;
    for (Index row = share.begin; row < share.end; row += share.step) {
      if (row >= group.end) group = RowGroup::holding(starts, row);
      const Key* others = unsorted + group.begin;
      const Key mine = unsorted[row];
      const auto size = static_cast<int>(group.size()), own = static_cast<int>(row - group.begin);
      int before = 0;
      for (int other = 0; other < size; ++other)  // an equal key comes first if its row does
        before += static_cast<int>(others[other] < mine + static_cast<Key>(other < own));
      keys[group.begin + before] = key_in_group(group.number, mine);
      rows[group.begin + before] = row;
    }
  }
};

struct ComparisonsInGroup {
  std::span<const Index> starts;
  HEDGEROW_HOST_DEVICE Unsigned128 operator()(Index number) const {
    const auto size = static_cast<Unsigned128>(RowGroup::numbered(starts, number).size());
    return size * size;
  }
};

/// What is at each place of a GroupOrder.
struct Places {
  Targets targets;
  const std::uint64_t* keys;
  const Index* rows;

  HEDGEROW_HOST_DEVICE RowGroup group(Index place) const {
    return RowGroup::numbered(targets.group_starts, static_cast<Index>(keys[place] >> 32));
  }
  HEDGEROW_HOST_DEVICE float value(Index place) const { return value_of(~static_cast<Key>(keys[place])); }
  HEDGEROW_HOST_DEVICE float label(Index place) const { return targets.labels(rows[place], 0); }

  /// The labels and scores of a group of weight zero are not checked, and must not be used.
  HEDGEROW_HOST_DEVICE bool counts(Index place) const { return targets.weight(place) > 0; }
};

/// Each group's rows from the highest value down. Equal values keep the order of their rows.
template <Backend BackendT>
class GroupOrder {
 public:
  /// Blocks.
  GroupOrder(DeviceContext<BackendT>& context, const Targets& targets, const MatrixView<const float>& values)
      : GroupOrder(context, targets, values, has_small_groups(context, targets)) {}

  /// The same groups from the highest label down.
  GroupOrder ideal() const { return GroupOrder(*context_, targets_, targets_.labels, small_groups_); }

  Places places() const { return {targets_, keys_.data(), rows_.data()}; }

 private:
  GroupOrder(DeviceContext<BackendT>& context, const Targets& targets, const MatrixView<const float>& values,
             bool small_groups)
      : context_(&context),
        targets_(targets),
        small_groups_(small_groups),
        keys_(context, targets.rows()),
        rows_(context, targets.rows()) {
    if (small_groups) {
      Buffer<Key, BackendT> unsorted(context, targets.rows());
      context.for_each(targets.rows(), KeyByValue{values, unsorted.data()});
      context.for_each_share(targets.rows(),
                             PlaceByCounting{targets.group_starts, unsorted.data(), keys_.data(), rows_.data()}, 512);
    } else {
      context.for_each_share(targets.rows(), KeyByGroup{targets.group_starts, values, keys_.data(), rows_.data()});
      context.sort(keys_.span(), rows_.span());
    }
  }

  static bool has_small_groups(DeviceContext<BackendT>& context, const Targets& targets) {
    const Index most = BackendT::memory == Memory::host ? Tuning::cpu_counted_group : Tuning::gpu_counted_group;
    return context.reduce(targets.groups(), ComparisonsInGroup{targets.group_starts}, Plus{}, Unsigned128{0}) <=
           Unsigned128(most) * targets.rows();
  }

  DeviceContext<BackendT>* context_;
  Targets targets_;
  bool small_groups_;
  Buffer<std::uint64_t, BackendT> keys_;
  Buffer<Index, BackendT> rows_;
};

}  // namespace hedgerow::inline v1::detail
