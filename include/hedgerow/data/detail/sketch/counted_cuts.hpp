// Cuts for features with many values: each pass counts weight in ranges of keys, and divides the ranges that are still
// too heavy. The counters never leave the backend, and the host only gives each feature its room.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/data/detail/sketch/absent_zeros.hpp>
#include <hedgerow/data/detail/sketch/counting_cpu.hpp>
#include <hedgerow/data/detail/sketch/cut_finder.hpp>

namespace hedgerow::inline v1::detail {

/// Counters as numbers that ranks can reduce: weights to sum, and bounds of which to take the greatest.
struct CounterParts {
  KeyCell* counters;
  std::int64_t *weights, *bounds;
};

struct SplitCounter : CounterParts {
  HEDGEROW_HOST_DEVICE void operator()(Index i) const {
    weights[i] = counters[i].weight;
    bounds[2 * i] = ~counters[i].min;  // the complement of a least key is a greatest one
    bounds[2 * i + 1] = counters[i].max;
  }
};

struct JoinCounter : CounterParts {
  HEDGEROW_HOST_DEVICE void operator()(Index i) const {
    counters[i] = KeyCell{weights[i], ~static_cast<Key>(bounds[2 * i]), static_cast<Key>(bounds[2 * i + 1])};
  }
};

template <Backend BackendT>
class CountedCuts {
 public:
  /// For one pass. The trie numbers the counters of all passes in 32 bits, and each pass settles a bit of the keys.
  static constexpr Index most_counters = Index{1} << 25;

  /// Takes the features from `first_feature`. Those with a count of zero get no cuts. Blocks.
  CountedCuts(const Team<BackendT>& team, Index first_feature, std::span<const Index> counts, int bins, Index budget)
      : team_(team), first_feature_(first_feature), bins_(bins), budget_(budget), found_(context(), counts, bins) {
    // The first pass divides all keys evenly. Most of its counters stay empty, so more would tell little.
    const auto children = std::bit_floor(static_cast<std::uint32_t>(min<Index>(budget, 4096)));
    fill(context(), cells_, KeyCell{1, 0, ~Key{0}});
    context().fill(children_end_.span(), children);
    HostArray<CutFinder> finders(counts.size());
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] > 0) finders[i] = CutFinder{.cells = 1, .counters = children};
    }
    prepare(finders, length(counts));
  }

  bool done() const { return counters_.size() == 0; }

  /// Blocks.
  BinLists bins(bool with_shares) const { return found_.download(with_shares); }

  void add(const RowBatch& batch, const SketchedRows<BackendT>& rows) {
    if (!done()) CountingLoop<BackendT>::run(context(), batch, counting(rows));
  }

  /// Collective. Returns a feature whose counters contradict the pass before, if there is one.
  std::optional<Index> end_pass(const AbsentZeros<BackendT>& zeros) {
    if (done()) return std::nullopt;
    zeros.offer(counting({}), counted_.size());
    if (!team_.alone()) merge_ranks();
    absorb_counters();
    HostArray<CutFinder> finders = download(context(), finders_);
    for (Index i = 0; i < length(finders); ++i) {
      if (finders[i].changed) return first_feature_ + i;
    }
    prepare(finders, counters_.size());
    return std::nullopt;
  }

 private:
  DeviceContext<BackendT>& context() const { return team_.context(); }
  KeyTrie trie() { return {nodes_.data(), static_cast<std::uint32_t>(nodes_.size())}; }
  Counting<BackendT> counting(const SketchedRows<BackendT>& rows) {
    return {rows, first_feature_, counted_.span(), widest_, trie(), counters_.data()};
  }
  DividedCells divided() { return {cells_.data(), children_end_.data()}; }

  /// Makes room for the counters that the finders ask for, and leads the trie to them through its `new_nodes`.
  void prepare(HostArray<CutFinder>& finders, Index new_nodes) {
    HostArray<CountedFeature> counted;
    Index counters = 0;
    next_cells_ = widest_ = 0;
    for (CutFinder& finder : finders) {
      counted.push_back({static_cast<std::uint32_t>(counters), static_cast<std::uint32_t>(finder.counters)});
      counters += finder.counters;
      widest_ = max(widest_, finder.counters);
      finder.next_first_cell = next_cells_;
      if (finder.counters > 0) next_cells_ += finder.cells + finder.counters + 1;
    }
    counters_.reset(counters);
    if (done()) return;
    finders_ = Buffer(context(), finders);
    counted_ = Buffer(context(), counted);
    fill(context(), counters_, KeyCell{});
    nodes_.extend(nodes_.size() + new_nodes);
    fill(context(), nodes_, TrieNode{}, nodes_.size() - new_nodes);
    for_each_group(context(), finders_.size(), GrowTrie{finders_.data(), counted_.data(), divided(), trie()});
  }

  void merge_ranks() {
    Buffer<std::int64_t, BackendT> weights(context(), counters_.size()), bounds(context(), 2 * counters_.size());
    const CounterParts parts{counters_.data(), weights.data(), bounds.data()};
    context().for_each(counters_.size(), SplitCounter{parts});
    team_.all_reduce(weights.span(), Reduction::sum, BackendT::memory);
    team_.all_reduce(bounds.span(), Reduction::max, BackendT::memory);
    context().for_each(counters_.size(), JoinCounter{parts});
    context().synchronize();
    team_.confirm();
  }

  void absorb_counters() {
    Buffer<KeyCell, BackendT> cells(context(), next_cells_);
    Buffer<std::uint32_t, BackendT> children_end(context(), next_cells_);
    Buffer<CellScratch, BackendT> scratch(context(), next_cells_);
    const DividedCells later{cells.data(), children_end.data()};
    for_each_group(context(), finders_.size(),
                   AbsorbCounters{finders_.data(), counted_.data(), counters_.data(), divided(), later, scratch.data(),
                                  bins_, budget_, found_.writer()});
    cells_.swap(cells);
    children_end_.swap(children_end);
  }

  Team<BackendT> team_;
  Index first_feature_;
  int bins_;
  Index budget_;
  FoundBins<BackendT> found_;

  // What the passes so far have found.
  Buffer<CutFinder, BackendT> finders_{context()};
  Buffer<KeyCell, BackendT> cells_{context(), 1};
  Buffer<std::uint32_t, BackendT> children_end_{context(), 1};
  Buffer<TrieNode, BackendT> nodes_{context()};

  // The pass under way.
  Buffer<CountedFeature, BackendT> counted_{context()};
  Buffer<KeyCell, BackendT> counters_{context()};
  Index widest_ = 0, next_cells_ = 0;
};

}  // namespace hedgerow::inline v1::detail
