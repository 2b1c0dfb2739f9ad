// One feature's side of the sketch: which ranges of keys to count in each pass, until the cut rule is satisfied.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/data/detail/cut_rule.hpp>

namespace hedgerow::inline v1::detail {

/// A cell of an earlier pass. If it was divided, a key's child is `offset + (key >> shift)`.
struct TrieNode {
  static constexpr std::uint32_t settled = ~0U;
  std::uint32_t shift = settled;
  std::uint32_t offset = 0;
};

/// The place of a key's cell among a trie's nodes and then its counters. A key that earlier passes never saw ends in
/// the wrong place, which the caller must allow for, but it does end.
HEDGEROW_HOST_DEVICE inline std::uint32_t descend(const TrieNode* nodes, std::uint32_t node_count, Key key) {
  std::uint32_t at = 0;
  while (at < node_count) {
    const TrieNode node = nodes[at];
    if (node.shift == TrieNode::settled) break;
    at = greater(at + 1, node.offset + (key >> node.shift));
  }
  return at;
}

class CutFinder {
 public:
  /// The budget of counters for a pass changes the number of passes, never the cuts.
  CutFinder(int bins, Index budget) : bins_(bins), budget_(budget) { divide({KeyCell{1, 0, ~Key{0}}}); }

  /// One that is done, with no bins.
  CutFinder() : counters_(0) {}

  std::span<const TrieNode> trie() const { return trie_; }
  /// Zero once the bins are found.
  std::uint32_t counters() const { return counters_; }
  std::span<const Quantile> bins() const { return found_; }

  /// Takes one pass's counters, summed over all ranks. Returns false if they contradict the pass before.
  [[nodiscard]] bool absorb(std::span<const KeyCell> counters) {
    if (trie_.size() > 1 && !agrees_with_parents(counters)) return false;
    std::vector<KeyCell> found_now;
    std::ranges::copy_if(counters, std::back_inserter(found_now), [](const KeyCell& cell) { return cell.weight != 0; });
    const std::vector<KeyCell> kept = std::exchange(cells_, std::vector<KeyCell>(cells_.size() + found_now.size()));
    std::ranges::merge(kept, found_now, cells_.begin(), {}, &KeyCell::min, &KeyCell::min);

    std::vector<CutRule::Scratch> scratch(cells_.size() + 1);
    const CutRule rule(cells_, bins_, scratch.data());
    const auto too_coarse = [&](const KeyCell& cell) { return rule.too_coarse(cell); };
    std::vector<KeyCell> coarse;
    std::ranges::copy_if(cells_, std::back_inserter(coarse), too_coarse);
    if (coarse.empty()) {
      std::vector<Quantile> found(lesser<Index>(bins_, length(cells_)));
      found.resize(rule.write_bins(found.data()));
      *this = CutFinder();
      found_ = std::move(found);
    } else {
      std::erase_if(cells_, too_coarse);
      divide(coarse);
    }
    return true;
  }

 private:
  struct Parent {
    KeyCell cell;
    std::uint32_t children;
  };

  /// Divides each cell by its next few key bits. Half of the budget is shared equally, and half by weight.
  void divide(const std::vector<KeyCell>& coarse) {
    trie_.resize(trie_.size() + std::exchange(counters_, 0));
    parents_.clear();
    const auto nodes = static_cast<std::uint32_t>(trie_.size());
    Unsigned128 total = 0;
    for (const KeyCell& cell : coarse) total += cell.weight;
    for (const KeyCell& cell : coarse) {
      const auto by_weight = static_cast<Index>(Unsigned128(budget_) * cell.weight / total);
      const auto share = greater<Index>(2, (by_weight + budget_ / length(coarse)) / 2);
      std::uint32_t shift = 0;
      while ((cell.max >> shift) - (cell.min >> shift) >= share) ++shift;
      trie_[descend(trie_.data(), nodes, cell.min)] = {shift, nodes + counters_ - (cell.min >> shift)};
      parents_.push_back({cell, (cell.max >> shift) - (cell.min >> shift) + 1});
      counters_ += parents_.back().children;
    }
  }

  bool agrees_with_parents(std::span<const KeyCell> counters) const {
    for (const auto& [parent, children] : parents_) {
      KeyCell whole;
      for (const KeyCell& child : counters.first(children)) whole.merge(child);
      if (whole.weight != parent.weight || whole.min != parent.min || whole.max != parent.max) return false;
      counters = counters.subspan(children);
    }
    return true;
  }

  int bins_ = 0;
  Index budget_ = 0;
  std::vector<KeyCell> cells_;  // those that are fine enough so far
  std::vector<Parent> parents_;
  std::vector<TrieNode> trie_;
  std::uint32_t counters_ = 1;
  std::vector<Quantile> found_;
};

}  // namespace hedgerow::inline v1::detail
