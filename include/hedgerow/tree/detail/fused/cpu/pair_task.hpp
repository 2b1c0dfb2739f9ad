// One CPU task of the fused loop: some features of a built node, and of its sibling if that is derived.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

#include <hedgerow/tree/detail/fused/cpu/float_scan.hpp>
#include <hedgerow/tree/detail/histogram/cpu/tile.hpp>
#include <hedgerow/tree/detail/split/cpu/category_search.hpp>
#include <hedgerow/tree/detail/split/cpu/node_scan.hpp>

namespace hedgerow::inline v1::detail {

/// A feature that has codes, and where its sums begin among a node's.
struct KeptFeature {
  std::int32_t feature;
  Index first;
};

/// What is kept of a node: its magnitude, and then PackedSums if it is narrow or else cells.
struct KeptNode {
  static constexpr Index header_cells = 4;  // a line of the cache
  static constexpr std::int64_t wide = INT64_MAX;

  Totals<2>* memory = nullptr;

  /// The sum of its rows' magnitudes, or `wide`.
  std::int64_t& magnitude() const { return memory[0][0]; }
  Totals<2>* cells(const KeptFeature& of) const { return memory + header_cells + of.first; }
  std::uint64_t* words(const KeptFeature& of) const {
    return reinterpret_cast<std::uint64_t*>(memory + header_cells) + of.first;
  }
};

/// The best split of one node on ascending features.
template <class StatisticT, class CriterionT>
class BestOfNode {
  static constexpr bool has_float_scan = HasFloatCeiling<StatisticT, CriterionT>;

  struct NoScan {
    NoScan(const SplitSearch<StatisticT, CriterionT>&, Index, Vectors) {}
  };

 public:
  BestOfNode(const SplitSearch<StatisticT, CriterionT>& search, Index node, Vectors vectors, const ScanScratch<2>& room,
             const CandidateSets& sets, Index* category_lists)
      : lists_(search.limits.lists),
        node_(node),
        unpacked_(room.derived),
        scan_(search, node, vectors, room),
        float_scan_(search, node, vectors),
        category_scan_(search, node, vectors, sets, category_lists) {}

  template <class Cells>
  void search(std::int32_t feature, FeatureBins bins, Cells cells) {
    if (!lists(feature)) return;
    Split<2> found;
    if (bins.categorical) {
      found = search_categories(feature, bins.codes, cells);
    } else if constexpr (has_float_scan && std::same_as<Cells, PackedSums>) {
      found = float_scan_(feature, cells);
    } else if constexpr (std::same_as<Cells, PackedSums>) {
      if (scan_.is_promising(feature, PackedLeftSums{cells.words, bins.codes})) found = scan_(feature, cells);
    } else {
      found = scan_(feature, cells);
    }
    if (better(found, best)) best = found;
  }

  Split<2> best;

 private:
  Split<2> search_categories(Index feature, int, const Totals<2>* cells) const {
    return category_scan_(feature, {cells});
  }

  [[gnu::noinline]] Split<2> search_categories(Index feature, int codes, PackedSums sums) const {
    for (int code = 1; code < codes; ++code) unpacked_[code] = sums[code];
    return category_scan_(feature, {unpacked_});
  }

  /// A list ascends, but for its negative entries.
  bool lists(std::int32_t feature) {
    if (lists_.features == nullptr) return true;
    while (slot_ < lists_.count && lists_(node_, slot_) < feature) ++slot_;
    return slot_ < lists_.count && lists_(node_, slot_) == feature;
  }

  FeatureLists lists_;
  Index node_, slot_ = 0;
  Totals<2>* unpacked_;
  NodeScan<StatisticT, CriterionT> scan_;
  std::conditional_t<has_float_scan, FloatScan<StatisticT>, NoScan> float_scan_;
  CategoryScan<StatisticT, CriterionT> category_scan_;
};

template <class StatisticT, class CriterionT>
struct PairTask {
  BestOfNode<StatisticT, CriterionT> built, sibling;
  KeptNode parent, kept_built, kept_sibling;  // their memory is null if there is none
  std::span<const KeptFeature> features;
  std::span<const FeatureBins> bins;  // of those
  Vectors vectors;

  /// For a narrow pair. Each feature is searched as soon as it has been summed. Returns the built node's magnitude.
  std::int64_t build_and_search(CpuTile& tile, const HistogramWork<2>& work, Piece rows) {
    return tile.sum(work, rows, bins, 0, vectors, [&](Index first, Index count, std::uint64_t* cells) {
      vectorised_in_words(vectors, [&](auto lanes) {
        for (Index at = first; at < first + count; ++at)
          search_packed(at, cells + (at - first) * CpuTile::feature_cells, lanes);
      });
    });
  }

  /// For a pair that is not narrow, whose built node has this histogram. The kept nodes already have their magnitudes.
  void search_stored(const Totals<2>* histogram, Totals<2>* room) {
    for (Index at = 0; at < length(features); ++at) {
      const Totals<2>* cells = histogram + bins[at].first_cell;
      built.search(features[at].feature, bins[at], cells);
      keep(kept_built, at, cells);
      if (parent.memory == nullptr) continue;
      cells = derive_cells(vectors, FeatureCells<2>{cells, parent.cells(features[at]), room}, bins[at].codes);
      sibling.search(features[at].feature, bins[at], cells);
      keep(kept_sibling, at, cells);
    }
  }

 private:
  template <int Lanes>
  void search_packed(Index at, std::uint64_t* cells, WordVector<Lanes>) {
    alignas(64) std::uint64_t room[256];
    const KeptFeature of = features[at];
    const int count = PackedSums::padded(bins[at].codes);
    std::uint64_t* const own = kept_built.memory != nullptr ? kept_built.words(of) : room;
    if (parent.memory != nullptr) {  // the next feature's, which have most likely left the cache
      for (int code = 0; code < count; code += 8) __builtin_prefetch(parent.words(of) + count + code);
    }
    cells[0] = 0;
    take_sums<typename WordVector<Lanes>::Type>(cells, count, own, std::make_integer_sequence<int, Lanes>());
    built.search(of.feature, bins[at], PackedSums{own});
    if (parent.memory == nullptr) return;
    const std::uint64_t* const above = parent.words(of);
    std::uint64_t* const derived = kept_sibling.memory != nullptr ? kept_sibling.words(of) : room;
    for (int code = 0; code < (count & -PackedSums::lanes); ++code) derived[code] = above[code] - own[code];
    sibling.search(of.feature, bins[at], PackedSums{derived});
  }

  void keep(KeptNode node, Index at, const Totals<2>* cells) const {
    if (node.memory == nullptr) return;
    if (node.magnitude() != KeptNode::wide) return pack_sums(cells, bins[at].codes, node.words(features[at]));
    std::copy_n(cells, Index{bins[at].codes}, node.cells(features[at]));
  }
};

}  // namespace hedgerow::inline v1::detail
