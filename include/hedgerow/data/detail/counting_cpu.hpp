// Counting on the CPU, where an atomic for each value would cost more than all the rest.
#pragma once

#include <algorithm>
#include <mutex>

#include <hedgerow/backend/cpu/cpu.hpp>
#include <hedgerow/data/detail/counting.hpp>

namespace hedgerow::inline v1::detail {

template <>
struct CountingLoop<Cpu> {
  struct AddPlainly {
    KeyCell* counters;
    Index first;
    std::int64_t weight;
    HEDGEROW_HOST_DEVICE void operator()(Index counter, Key key) const {
      KeyCell& cell = counters[counter - first];
      cell = {cell.weight + weight, lesser(cell.min, key), greater(cell.max, key)};
    }
  };

  /// A task takes a few features, whose counters then stay in cache. Where that leaves workers idle, tasks also divide
  /// the rows, and count privately.
  static void run(DeviceContext<Cpu>& context, const Counting<Cpu>& counting) {
    constexpr Index cached_counters = 32768, least_rows = 65536;
    const Index workers = context.backend().workers(), rows = counting.values.rows();
    const Index widest = std::ranges::max(counting.features, {}, &CountedFeature::counters).counters;
    const Index width = std::clamp<Index>(cached_counters / widest, 1, 16);
    const Index groups = divide_up(length(counting.features), width);
    const Index slices = std::clamp<Index>(4 * (workers - 1) / groups, 1, divide_up(rows, greater(least_rows, widest)));
    Buffer<KeyCell, Cpu> scratch(context, slices > 1 ? workers * width * widest : 0);
    std::mutex mutex;

    context.backend().for_each_task(groups * slices, [&](Index task, int worker) {
      const auto rest = counting.features.subspan(task % groups * width);
      const auto group = rest.first(lesser(width, length(rest)));
      const Index first = group.front().first_counter,
                  count = group.back().first_counter + group.back().counters - first;
      const Index slice = task / groups, begin = rows * slice / slices, end = rows * (slice + 1) / slices;
      KeyCell* shared = counting.counters + first;
      if (slices == 1) return count_rows(counting, group, begin, end, shared);

      KeyCell* mine = scratch.data() + worker * width * widest;
      std::fill_n(mine, count, KeyCell{});
      count_rows(counting, group, begin, end, mine);
      const std::lock_guard lock(mutex);
      for (Index i = 0; i < count; ++i) shared[i].merge(mine[i]);
    });
  }

  static void count_rows(const Counting<Cpu>& shared, std::span<const CountedFeature> group, Index begin, Index end,
                         KeyCell* counters) {
    const Counting<Cpu> counting = shared;  // a local cannot alias the counters
    for (Index row = begin; row < end; ++row) {
      const AddPlainly add{counters, group.front().first_counter, counting.weight_of(row)};
      if (add.weight == 0) continue;
      for (const CountedFeature& feature : group) counting.visit(row, feature, add);
    }
  }
};

}  // namespace hedgerow::inline v1::detail
