// The sketch's hot loop: adding a batch's values to their counters.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/data/detail/sketch/cut_rule.hpp>
#include <hedgerow/data/detail/sketch/key_trie.hpp>
#include <hedgerow/data/detail/sketch/sketched_rows.hpp>

namespace hedgerow::inline v1::detail {

/// Where one feature's counters lie among those of the pass. A feature that is not being counted has none.
struct alignas(8) CountedFeature {
  std::uint32_t first_counter, counters;
};

template <class BackendT>
struct Counting {
  SketchedRows<BackendT> rows;
  Index first_feature;
  std::span<const CountedFeature> features;
  Index most_counters;  // of any feature
  KeyTrie trie;
  KeyCell* counters;

  /// The value's counter, or a negative number if this pass does not count it.
  HEDGEROW_HOST_DEVICE Index counter_of(Index row, Index feature, float value) const {
    const CountedFeature counted = features[feature - first_feature];
    if (counted.counters == 0 || !rows.counts(row, feature, value)) return -1;
    const std::uint32_t counter = trie.counter_of(feature - first_feature, key_of(value));
    return counter - counted.first_counter < counted.counters ? Index{counter} : -1;
  }

  HEDGEROW_HOST_DEVICE void operator()(Index row, Index feature, float value) const {
    const std::int64_t weight = rows.weight_of(row);
    if (weight != 0) add(counter_of(row, feature, value), value, weight);
  }

  HEDGEROW_HOST_DEVICE void add_zeros(Index feature, std::int64_t weight) const {
    add(counter_of(0, feature, 0), 0, weight);
  }

  HEDGEROW_HOST_DEVICE void add(Index counter, float value, std::int64_t weight) const {
    if (counter < 0) return;
    BackendT::atomic_add(&counters[counter].weight, weight);
    BackendT::atomic_min(&counters[counter].min, key_of(value));
    BackendT::atomic_max(&counters[counter].max, key_of(value));
  }
};

template <class BackendT>
struct ReferenceCountingLoop {
  static void run(DeviceContext<BackendT>& context, const RowBatch& batch, const Counting<BackendT>& counting) {
    for_each_value(context, batch, counting.first_feature, length(counting.features), counting);
  }
};

template <class BackendT>
struct port::CountingLoop : ReferenceCountingLoop<BackendT> {};

}  // namespace hedgerow::inline v1::detail
