// The sketch's hot loop: adding a batch's values to their counters.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/backend/context.hpp>
#include <hedgerow/core/fixed_point.hpp>
#include <hedgerow/data/detail/cut_finder.hpp>

namespace hedgerow::inline v1::detail {

/// Where one feature's trie and counters lie among those of the pass.
struct CountedFeature {
  Index feature;
  Index first_node, first_counter;
  std::uint32_t nodes, counters;
};

template <class B>
struct Counting {
  InputView values;
  InputView weights;  // empty for ones
  FixedPoint scale;
  Index first_row;
  std::span<const CountedFeature> features;
  const TrieNode* tries;
  KeyCell* counters;
  std::int64_t* first_infinite;  // as row * columns + feature

  HEDGEROW_HOST_DEVICE std::int32_t weight_of(Index row) const {
    return scale.round_weight(weights.empty() ? 1 : weights(row));
  }

  /// Calls `add(counter, key)` if this pass counts the value.
  template <class Add>
  HEDGEROW_HOST_DEVICE void visit(Index row, const CountedFeature& counted, Add add) const {
    const float value = values(row, counted.feature);
    if (is_missing(value)) return;
    if (is_infinite(value)) B::atomic_min(first_infinite, (first_row + row) * values.columns() + counted.feature);
    const Key key = key_of(value);
    const std::uint32_t counter = descend(tries + counted.first_node, counted.nodes, key) - counted.nodes;
    if (counter < counted.counters) add(counted.first_counter + counter, key);
  }
};

template <class B>
struct AddAtomically {
  KeyCell* counters;
  std::int64_t weight;
  HEDGEROW_HOST_DEVICE void operator()(Index counter, Key key) const {
    B::atomic_add(&counters[counter].weight, weight);
    B::atomic_min(&counters[counter].min, key);
    B::atomic_max(&counters[counter].max, key);
  }
};

/// Neighbouring items are different features, so a GPU's loads are contiguous and its atomics are spread.
template <class B>
struct CountValue {
  Counting<B> counting;
  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index row = item / length(counting.features);
    const std::int32_t weight = counting.weight_of(row);
    if (weight == 0) return;
    counting.visit(row, counting.features[item % length(counting.features)],
                   AddAtomically<B>{counting.counters, weight});
  }
};

template <class B>
struct CountingLoop {
  static void run(DeviceContext<B>& context, const Counting<B>& counting) {
    context.for_each(counting.values.rows() * length(counting.features), CountValue<B>{counting});
  }
};

}  // namespace hedgerow::inline v1::detail
