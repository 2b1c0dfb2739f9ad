// Counting on the CPU, where an atomic for each value would cost more than all the rest.
#pragma once

#include <algorithm>
#include <mutex>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/data/detail/sketch/counting.hpp>
#include <hedgerow/data/detail/value_block.hpp>

namespace hedgerow::inline v1::detail {

struct CountedBlock {
  Index first_row, last_row, first_feature, last_feature, first_counter;
};

/// Takes a feature's values through the trie a level at a time, so that there is no branch to mispredict.
class DenseCounter {
 public:
  void count(const InputView& values, const Counting<Cpu>& counting, const CountedBlock& block, KeyCell* counters,
             Vectors vectors) {
    for (Index first = block.first_row; first < block.last_row; first += ValueBlock::most_rows) {
      const Index rows = min(ValueBlock::most_rows, block.last_row - first);
      for (Index row = 0; row < rows; ++row) weights_[row] = counting.rows.weight_of(first + row);
      block_.load(values, first, rows, block.first_feature, block.last_feature - block.first_feature);
      for (Index feature = block.first_feature; feature < block.last_feature; ++feature) {
        const Index root = feature - counting.first_feature;
        const CountedFeature counted = counting.features[root];
        if (counted.counters == 0) continue;
        const float* column = block_.values[feature - block.first_feature];
        if (block_.find_keys(feature - block.first_feature, rows, keys_, vectors)) {
          for (Index row = 0; row < rows; ++row) {
            if (weights_[row] != 0) counting.rows.counts(first + row, feature, column[row]);
          }
        }
        add(counting.trie, counted, list_present(root, rows), counters + (counted.first_counter - block.first_counter));
      }
    }
  }

 private:
  struct Descent {
    std::uint32_t row, node;
  };

  Index list_present(Index root, Index rows) {
    Index count = 0;
    for (Index row = 0; row < rows; ++row) {
      pending_[count] = {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(root)};
      count += static_cast<Index>((keys_[row] != ValueBlock::missing_key) & (weights_[row] != 0));
    }
    return count;
  }

  void add(KeyTrie trie, CountedFeature counted, Index pending, KeyCell* counters) {
    const std::uint32_t first_counter = trie.size + counted.first_counter;
    Index arrived = 0;
    while (pending > 0) {
      for (Index i = 0; i < pending; ++i) {
        const auto [row, at] = pending_[i];
        const TrieNode node = trie.nodes[at];
        pending_[i].node = node.child(at, keys_[row]) | (node.shift == TrieNode::settled ? UINT32_MAX : 0);
      }
      Index kept = 0;
      for (Index i = 0; i < pending; ++i) {
        const Descent next = pending_[kept] = arrived_[arrived] = pending_[i];
        kept += static_cast<Index>(next.node < trie.size);
        arrived += static_cast<Index>(next.node - first_counter < counted.counters);
      }
      pending = kept;
    }
    for (Index i = 0; i < arrived; ++i) {
      const auto [row, at] = arrived_[i];
      counters[at - first_counter].merge({weights_[row], keys_[row], keys_[row]});
    }
  }

  ValueBlock block_;
  std::int32_t weights_[ValueBlock::most_rows];
  Key keys_[ValueBlock::most_rows];
  Descent pending_[ValueBlock::most_rows], arrived_[ValueBlock::most_rows];
};

template <std::same_as<Cpu> BackendT>
struct CountingLoop<BackendT> {
  /// A task takes a few features of a dense batch, whose counters then stay in cache. Each task on a sparse batch must
  /// search every row, so there are only a few for each worker. Where that leaves workers idle, tasks also divide the
  /// rows, and count privately.
  static void run(DeviceContext<Cpu>& context, const RowBatch& batch, const Counting<Cpu>& counting) {
    constexpr Index cached_counters = 131072, least_rows = 65536;
    const Index workers = context.backend().workers(), rows = batch.rows, features = length(counting.features);
    const Index widest = counting.most_counters;
    const Index width = batch.is_sparse ? divide_up(features, workers)
                                        : std::clamp<Index>(cached_counters / widest, 1, ValueBlock::most_features);
    const Index groups = divide_up(features, width), wanted = batch.is_sparse ? 1 : 4 * (workers - 1) / groups;
    const Index slices = std::clamp<Index>(wanted, 1, divide_up(rows, max(least_rows, widest)));
    Buffer<KeyCell, Cpu> scratch(context, slices > 1 ? workers * width * widest : 0);
    Buffer<DenseCounter, Cpu> dense(context, batch.is_sparse ? 0 : min(workers, groups * slices));
    std::mutex mutex;

    context.backend().for_each_task(groups * slices, [&](Index task, int worker) {
      const Index first = task % groups * width, last = min(first + width, features), slice = task / groups;
      const Index first_counter = counting.features[first].first_counter;
      const Index count =
          counting.features[last - 1].first_counter + counting.features[last - 1].counters - first_counter;
      const CountedBlock block{rows * slice / slices, rows * (slice + 1) / slices, counting.first_feature + first,
                               counting.first_feature + last, first_counter};
      KeyCell* shared = counting.counters + first_counter;
      if (count == 0) return;
      const auto count_into = [&](KeyCell* counters) {
        if (batch.is_sparse) return count_rows(batch, counting, block, counters);
        dense.data()[worker].count(batch.dense, counting, block, counters, context.backend().vectors());
      };
      if (slices == 1) return count_into(shared);

      KeyCell* mine = scratch.data() + worker * width * widest;
      std::fill_n(mine, count, KeyCell{});
      count_into(mine);
      const std::lock_guard lock(mutex);
      for (Index i = 0; i < count; ++i) shared[i].merge(mine[i]);
    });
  }

  struct AddWithoutAtomics {
    const Counting<Cpu>& counting;
    KeyCell* counters;
    Index first_counter, row;
    std::int64_t weight;

    HEDGEROW_HOST_DEVICE void operator()(Index feature, float value) const {
      const Index counter = counting.counter_of(row, feature, value);
      if (counter >= 0) counters[counter - first_counter].merge({weight, key_of(value), key_of(value)});
    }
  };

  static void count_rows(const RowBatch& shared_batch, const Counting<Cpu>& shared, CountedBlock block,
                         KeyCell* counters) {
    const RowBatch batch = shared_batch;  // locals cannot alias the counters
    const Counting<Cpu> counting = shared;
    for (Index row = block.first_row; row < block.last_row; ++row) {
      const AddWithoutAtomics add{counting, counters, block.first_counter, row, counting.rows.weight_of(row)};
      if (add.weight != 0) batch.for_each_in(row, block.first_feature, block.last_feature, add);
    }
  }
};

}  // namespace hedgerow::inline v1::detail
