// Counting dense rows on a GPU, in shared memory where a feature's counters fit there.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/data/detail/feature_tiles.cuh>
#include <hedgerow/data/detail/sketch/counting.hpp>

namespace hedgerow::inline v1::detail {

/// One feature's counters, used where they are.
class GlobalCounters {
 public:
  __device__ GlobalCounters(const FeatureTiles&, std::span<KeyCell> counters) : counters_(counters) {}

  /// Bounds that are out of date only cost an atomic, so one load does for both.
  __device__ void add(std::uint32_t counter, Key key, std::int64_t weight) const {
    KeyCell& cell = counters_[counter];
    const std::uint64_t bounds = load_now(reinterpret_cast<const std::uint64_t*>(&cell.min));
    Cuda::atomic_add(&cell.weight, weight);
    if (key < static_cast<Key>(bounds)) atomicMin(&cell.min, key);
    if (key > bounds >> 32) atomicMax(&cell.max, key);
  }

  __device__ void flush() const {}

 private:
  std::span<KeyCell> counters_;
};

/// A block's own counters for one feature. They keep the low 32 bits of a weight, and pass on what is carried.
class SharedCounters {
 public:
  struct Cell {
    std::uint32_t weight;
    Key min, max;
  };

  __device__ SharedCounters(const FeatureTiles& tiles, std::span<KeyCell> totals)
      : tiles_(tiles), totals_(totals), cells_(tiles.table<Cell>()) {
    tiles.for_each_entry(totals.size(), [&](unsigned counter) { cells_[counter] = Cell{0, ~Key{0}, 0}; });
    __syncthreads();
  }

  __device__ void add(std::uint32_t counter, Key key, std::int64_t weight) const {
    const std::int64_t sum = weight + atomicAdd(&cells_[counter].weight, static_cast<std::uint32_t>(weight));
    atomicMin(&cells_[counter].min, key);
    atomicMax(&cells_[counter].max, key);
    if (sum >> 32 != 0) Cuda::atomic_add(&totals_[counter].weight, sum >> 32 << 32);
  }

  __device__ void flush() const {
    __syncthreads();
    tiles_.for_each_entry(totals_.size(), [&](unsigned counter) {
      const Cell mine = cells_[counter];
      if (mine.min > mine.max) return;
      Cuda::atomic_add(&totals_[counter].weight, std::int64_t{mine.weight});
      atomicMin(&totals_[counter].min, mine.min);
      atomicMax(&totals_[counter].max, mine.max);
    });
  }

 private:
  const FeatureTiles& tiles_;
  std::span<KeyCell> totals_;
  FeatureTable<Cell> cells_;
};

/// Atomics on one address queue, so a thread sums each run of equal values before it adds them.
template <class Counters, bool Weighted>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(FeatureTiles::threads)
    counting_kernel(FeatureTiles tiles, InputView values, Counting<Cuda> counting) {
  const Index root = tiles.feature(), feature = counting.first_feature + root;
  const CountedFeature counted = counting.features[root];
  const Counters counters(tiles, std::span<KeyCell>(counting.counters + counted.first_counter, counted.counters));

  Key run_key = 0;
  std::int64_t run_weight = 0;
  const auto end_run = [&] {
    if (run_weight == 0) return;
    const std::uint32_t counter = counting.trie.counter_of(root, run_key) - counted.first_counter;
    if (counter < counted.counters) counters.add(counter, run_key, run_weight);
    run_weight = 0;
  };
  const std::int32_t one = counting.rows.scale.round_weight(1);
  const auto load = [&](Index row) { return values(row, feature); };
  const auto add = [&](Index row, float value) {
    const std::int32_t weight = Weighted ? counting.rows.weight_of(row) : one;
    if (weight == 0 || !counting.rows.counts(row, feature, value)) return;
    if (key_of(value) != run_key) end_run();
    run_key = key_of(value);
    run_weight += weight;
  };
  if (counted.counters > 0) tiles.for_each_row(load, add);
  end_run();
  counters.flush();
}

template <std::same_as<Cuda> BackendT>
struct CountingLoop<BackendT> {
  static void run(DeviceContext<Cuda>& context, const RowBatch& batch, const Counting<Cuda>& counting) {
    if (batch.is_sparse) return ReferenceCountingLoop<Cuda>::run(context, batch, counting);
    Cuda& gpu = context.backend();
    const Index bytes = counting.most_counters * Index{sizeof(SharedCounters::Cell)};
    if (FeatureTiles::fit(gpu, bytes)) return launch<SharedCounters>(gpu, batch, counting, bytes);
    launch<GlobalCounters>(gpu, batch, counting, 0);
  }

  template <class Counters>
  static void launch(Cuda& gpu, const RowBatch& batch, const Counting<Cuda>& counting, Index bytes_each) {
    const FeatureTiles tiles(gpu, batch.rows, length(counting.features), bytes_each);
    const auto kernel =
        counting.rows.weights.empty() ? counting_kernel<Counters, false> : counting_kernel<Counters, true>;
    gpu.launch(tiles.shape(), kernel, tiles, batch.dense, counting);
  }
};

}  // namespace hedgerow::inline v1::detail
