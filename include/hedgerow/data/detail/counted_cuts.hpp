// Cuts for features with many values: each pass counts weight in ranges of keys on the backend, and the host divides
// the ranges that are still too heavy.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/data/detail/counting_cpu.hpp>

namespace hedgerow::inline v1::detail {

template <Backend B>
class CountedCuts {
 public:
  /// Takes those of the features from `first_feature` that are `wanted`.
  CountedCuts(const Team<B>& team, Index first_feature, const std::vector<bool>& wanted, int bins, Index budget)
      : team_(team),
        first_feature_(first_feature),
        counted_(team.context()),
        tries_(team.context()),
        counters_(team.context()) {
    for (const bool counted : wanted) finders_.push_back(counted ? CutFinder(bins, budget) : CutFinder());
    prepare();
  }

  bool done() const { return counters_.size() == 0; }
  std::span<const Quantile> bins_of(Index feature) const { return finders_[feature - first_feature_].bins(); }

  void add(const RowBatch& batch, const SketchedRows<B>& rows) {
    if (done()) return;
    CountingLoop<B>::run(team_.context(), batch,
                         {rows, first_feature_, counted_.span(), tries_.data(), counters_.data()});
  }

  /// Collective. Returns a feature whose counters contradict the pass before, if there is one.
  std::optional<Index> end_pass() {
    if (done()) return std::nullopt;
    const std::vector<KeyCell> counters = merged_counters();
    std::span<const KeyCell> rest = counters;
    for (Index i = 0; i < length(finders_); ++i) {
      const auto mine = rest.first(finders_[i].counters());
      rest = rest.subspan(mine.size());
      if (!mine.empty() && !finders_[i].absorb(mine)) return first_feature_ + i;
    }
    prepare();
    return std::nullopt;
  }

 private:
  void prepare() {
    std::vector<CountedFeature> counted;
    std::vector<TrieNode> tries;
    Index counters = 0;
    for (const CutFinder& finder : finders_) {
      counted.push_back({length(tries), counters, static_cast<std::uint32_t>(finder.trie().size()), finder.counters()});
      tries.insert(tries.end(), finder.trie().begin(), finder.trie().end());
      counters += finder.counters();
    }
    counted_ = Buffer(team_.context(), counted);
    tries_ = Buffer(team_.context(), tries);
    counters_.resize(counters);
    team_.context().fill(counters_.span(), {});
  }

  std::vector<KeyCell> merged_counters() {
    std::vector<KeyCell> counters = team_.context().download(counters_.span());
    if (team_.alone()) return counters;
    std::vector<std::int64_t> weights, bounds;  // the complement of a least key is a greatest one
    for (const KeyCell& cell : counters) {
      weights.push_back(cell.weight);
      bounds.insert(bounds.end(), {~cell.min, cell.max});
    }
    team_.all_reduce(weights, Reduction::sum, Memory::host);
    team_.all_reduce(bounds, Reduction::max, Memory::host);
    for (std::size_t i = 0; i < counters.size(); ++i) {
      counters[i] = {weights[i], ~static_cast<Key>(bounds[2 * i]), static_cast<Key>(bounds[2 * i + 1])};
    }
    return counters;
  }

  Team<B> team_;
  Index first_feature_;
  std::vector<CutFinder> finders_;
  Buffer<CountedFeature, B> counted_;
  Buffer<TrieNode, B> tries_;
  Buffer<KeyCell, B> counters_;
};

}  // namespace hedgerow::inline v1::detail
