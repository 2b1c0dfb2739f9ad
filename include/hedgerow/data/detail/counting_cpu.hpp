// Counting on the CPU, where an atomic for each value would cost more than all the rest.
#pragma once

#include <algorithm>
#include <mutex>

#include <hedgerow/backend/cpu/cpu.hpp>
#include <hedgerow/data/detail/counting.hpp>

namespace hedgerow::inline v1::detail {

template <>
struct CountingLoop<Cpu> {
  /// A task takes a few features of a dense batch, whose counters then stay in cache. Each task on a sparse batch must
  /// search every row, so there are only a few for each worker. Where that leaves workers idle, tasks also divide the
  /// rows, and count privately.
  static void run(DeviceContext<Cpu>& context, const RowBatch& batch, const Counting<Cpu>& counting) {
    constexpr Index cached_counters = 32768, least_rows = 65536;
    const Index workers = context.backend().workers(), rows = batch.rows, features = length(counting.features);
    const Index widest = counting.most_counters;
    const Index width =
        batch.is_sparse ? divide_up(features, workers) : std::clamp<Index>(cached_counters / widest, 1, 16);
    const Index groups = divide_up(features, width), wanted = batch.is_sparse ? 1 : 4 * (workers - 1) / groups;
    const Index slices = std::clamp<Index>(wanted, 1, divide_up(rows, greater(least_rows, widest)));
    Buffer<KeyCell, Cpu> scratch(context, slices > 1 ? workers * width * widest : 0);
    std::mutex mutex;

    context.backend().for_each_task(groups * slices, [&](Index task, int worker) {
      const Index first = task % groups * width, last = lesser(first + width, features), slice = task / groups;
      const Index first_counter = counting.features[first].first_counter;
      const Index count =
          counting.features[last - 1].first_counter + counting.features[last - 1].counters - first_counter;
      const Block block{rows * slice / slices, rows * (slice + 1) / slices, counting.first_feature + first,
                        counting.first_feature + last, first_counter};
      KeyCell* shared = counting.counters + first_counter;
      if (count == 0) return;
      if (slices == 1) return count_block(batch, counting, block, shared);

      KeyCell* mine = scratch.data() + worker * width * widest;
      std::fill_n(mine, count, KeyCell{});
      count_block(batch, counting, block, mine);
      const std::lock_guard lock(mutex);
      for (Index i = 0; i < count; ++i) shared[i].merge(mine[i]);
    });
  }

  struct Block {
    Index first_row, last_row, first_feature, last_feature, first_counter;
  };

  struct AddPlainly {
    const Counting<Cpu>& counting;
    KeyCell* counters;
    Index first_counter, row;
    std::int64_t weight;

    HEDGEROW_HOST_DEVICE void operator()(Index feature, float value) const {
      const Index counter = counting.counter_of(row, feature, value);
      if (counter >= 0) counters[counter - first_counter].merge({weight, key_of(value), key_of(value)});
    }
  };

  static void count_block(const RowBatch& shared_batch, const Counting<Cpu>& shared, Block block, KeyCell* counters) {
    const RowBatch batch = shared_batch;  // locals cannot alias the counters
    const Counting<Cpu> counting = shared;
    for (Index row = block.first_row; row < block.last_row; ++row) {
      const AddPlainly add{counting, counters, block.first_counter, row, counting.rows.weight_of(row)};
      if (add.weight != 0) batch.for_each_in(row, block.first_feature, block.last_feature, add);
    }
  }
};

}  // namespace hedgerow::inline v1::detail
