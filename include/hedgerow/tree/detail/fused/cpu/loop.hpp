// Rows in and splits out on the CPU.
//
// A pair of siblings is narrow if its parent is, or without subtraction if its one node is. Such a pair's sums go from
// the tile to the search within the first-level cache, and nothing is cleared or flushed. Other pairs have so many rows
// that storing their histograms first costs little.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>

#include <hedgerow/tree/detail/fused/cpu/pair_task.hpp>
#include <hedgerow/tree/detail/fused/fused_loop.hpp>
#include <hedgerow/tree/detail/histogram/cpu/loop.hpp>

namespace hedgerow::inline v1::detail {

template <std::same_as<Cpu> BackendT>
class FusedLoop<BackendT> {
 public:
  static constexpr bool exists = true;

  explicit FusedLoop(DeviceContext<Cpu>& context) : context_(&context) {}

  /// It takes a dense page of features of one byte.
  Index cells_for(const PageView& page, Index own_bytes) const {
    const LayoutView& layout = page.layout;
    if (page.sparse() || layout.most_codes > 256 || layout.stored.empty()) return 0;
    Index cells = KeptNode::header_cells;
    for (const FeatureBins& bins : layout.stored) cells += PackedSums::padded(bins.codes);
    return tile_bytes(layout) + layout.cells * Index{sizeof(Totals<2>)} <= own_bytes ? cells : 0;
  }

  /// Returns the bytes that it holds.
  template <class StatisticT, class CriterionT, class Rows>
  Index run(const SplitSearch<StatisticT, CriterionT>& search, const Rows& from, std::span<Split<2>> splits,
            const CandidateSets& sets) {
    if (!histogram_loop_) histogram_loop_.emplace(*context_);
    const HistogramWork<2> work{from.page, from.values.data(), from.rows, nullptr, FeatureLists{}};
    list_features(from.page.layout);
    list_pairs(search.nodes, from, StatisticT::weight);
    measure(work);
    const Index slots = divide_up(length(features_), least_width), built = length(from.rows.segments);
    candidates_.reset(length(splits) * slots);
    std::fill_n(candidates_.data(), candidates_.size(), Split<2>{});
    ScanRoom<2> room(*context_, from.page.layout.most_codes);
    const Index list_room = 2 * category_list_room(from.page.layout);
    category_lists_.reset(cpu().workers() * list_room);

    for (Index next = 0; next < length(pairs_);) {
      next = plan_tasks(work, next, from.own_bytes - tile_bytes(from.page.layout));
      cpu().for_each_task(length(tasks_), [&](Index number, int worker) {
        const Task task = tasks_[number];
        const Pair& pair = pairs_[task.pair];
        const Index sibling = pair.parent.memory != nullptr ? built + pair.node : pair.node;
        const ScanScratch<2> scratch = room.of(worker);
        Index* const lists = category_lists_.data() + worker * list_room;
        PairTask<StatisticT, CriterionT> job{{search, pair.node, cpu().vectors(), scratch, sets, lists},
                                             {search, sibling, cpu().vectors(), scratch, sets, lists},
                                             pair.parent,
                                             pair.built,
                                             pair.sibling,
                                             {features_.data() + task.first, static_cast<std::size_t>(task.count)},
                                             from.page.layout.stored.subspan(task.first, task.count),
                                             cpu().vectors()};
        if (pair.is_narrow()) {
          const Segment rows = from.rows.segments[pair.node];
          const Piece piece{pair.node, rows.begin, rows.begin + rows.count};
          const std::int64_t magnitude = job.build_and_search(histogram_loop_->tile_of(worker), work, piece);
          if (task.first == 0) pair.keep_magnitudes(magnitude);
        } else {
          job.search_stored(stored_.data() + task.histogram * from.page.layout.cells, scratch.derived);
        }
        candidates_.data()[sibling * slots + task.first / least_width] = job.sibling.best;
        candidates_.data()[pair.node * slots + task.first / least_width] = job.built.best;
      });
    }
    ReferenceSplitLoop<Cpu>(*context_).choose(candidates_.data(), slots, splits);
    return tile_bytes(from.page.layout) + stored_.capacity() * Index{sizeof(Totals<2>)};
  }

 private:
  /// A task has from so many features up to a tile's, by powers of two.
  static constexpr Index least_width = 16;

  struct Pair {
    Index node;  // the built one
    KeptNode parent, built, sibling;
    std::int64_t magnitude;  // the parent's, or without one the built node's

    bool is_narrow() const { return magnitude != KeptNode::wide; }

    void keep_magnitudes(std::int64_t of_built) const {
      if (built.memory != nullptr) built.magnitude() = of_built;
      if (sibling.memory != nullptr) sibling.magnitude() = is_narrow() ? magnitude - of_built : KeptNode::wide;
    }
  };

  struct Task {
    Index pair, first, count;  // of its features
    Index histogram;           // among the stored ones
  };

  Cpu& cpu() const { return context_->backend(); }

  /// The size of the cells that the workers use in their tiles, which are a narrow node's only histogram.
  Index tile_bytes(const LayoutView& layout) const {
    const Index features = min(length(layout.stored), CpuTile::width);
    return cpu().workers() * features * CpuTile::feature_cells * Index{sizeof(std::uint64_t)};
  }

  void list_features(const LayoutView& layout) {
    features_.clear();
    node_cells_ = 0;
    for (std::int32_t feature = 0; feature < length(layout.features); ++feature) {
      if (layout.features[feature].codes == 0) continue;
      features_.push_back(KeptFeature{feature, node_cells_});
      node_cells_ += PackedSums::padded(layout.features[feature].codes);
    }
    node_cells_ += KeptNode::header_cells;
  }

  template <class Rows>
  void list_pairs(std::span<const Node<2>> nodes, const Rows& from, int weight) {
    const auto node_in = [&](const Totals<2>* level, Index place) {
      return KeptNode{level == nullptr ? nullptr : const_cast<Totals<2>*>(level) + place * node_cells_};
    };
    const Index built = length(from.rows.segments);
    pairs_.clear();
    for (Index node = 0; node < built; ++node) {
      if (nodes[node].totals[weight] <= 0) continue;
      Pair pair{node, {}, node_in(from.kept, node), {}, KeptNode::wide};
      if (from.parents != nullptr) {
        pair.parent = node_in(from.above, from.parents[node]);
        pair.sibling = node_in(from.kept, built + node);
        pair.magnitude = pair.parent.magnitude();
      }
      pairs_.push_back(pair);
    }
  }

  /// Finds the magnitudes of the built nodes that have no narrow parent, where that may repay reading their rows.
  void measure(const HistogramWork<2>& work) {
    unknown_.clear();
    for (Index at = 0; at < length(pairs_); ++at) {
      if (!pairs_[at].is_narrow()) unknown_.push_back(at);
    }
    cpu().for_each_task(length(unknown_), [&](Index task, int) {
      Pair& pair = pairs_[unknown_[task]];
      const Segment rows = work.rows.segments[pair.node];
      const bool has_use = pair.parent.memory == nullptr || pair.built.memory != nullptr;
      std::int64_t sum = has_use && rows.count <= Tuning::most_measured_rows ? 0 : KeptNode::wide;
      for (std::uint32_t place = rows.begin; place < rows.begin + rows.count && sum <= INT32_MAX; ++place)
        sum += CpuTile::magnitude_of(std::bit_cast<std::uint64_t>(work.values[work.rows[place]]));
      if (sum > INT32_MAX) sum = KeptNode::wide;
      if (pair.parent.memory == nullptr) pair.magnitude = sum;
      pair.keep_magnitudes(sum);
    });
  }

  /// Lists the tasks of the pairs from `first` on, and builds the histograms that those store. It returns the end of
  /// these pairs, which are as many as there is memory for.
  Index plan_tasks(HistogramWork<2> work, Index first, Index own_bytes) {
    const auto cost_of = [&](const Pair& pair) {  // for each feature
      return Tuning::rows_per_feature_search + (pair.is_narrow() ? Index{work.rows.segments[pair.node].count} : 0);
    };
    const Index features = length(features_), cells = work.page.layout.cells;
    Index end = first, cost = 0;
    for (segments_.clear(); end < length(pairs_); cost += cost_of(pairs_[end++]) * features) {
      if (pairs_[end].is_narrow()) continue;
      if (!segments_.empty() && (length(segments_) + 1) * cells * Index{sizeof(Totals<2>)} > own_bytes) break;
      segments_.push_back(work.rows.segments[pairs_[end].node]);
    }

    const Index share = cpu().workers() == 1 ? cost : cost / (Index{2} * cpu().workers());
    tasks_.clear();
    for (Index at = first, stored = 0; at < end; stored += pairs_[at++].is_narrow() ? 0 : 1) {
      Index width = CpuTile::width;
      while (width > least_width && min(width, features) * cost_of(pairs_[at]) > share) width /= 2;
      for (Index feature = 0; feature < features; feature += width)
        tasks_.push_back(Task{at, feature, min(width, features - feature), stored});
    }

    stored_.reset(length(segments_) * cells);
    work.rows.segments = {segments_.data(), segments_.size()};
    work.histograms = stored_.data();
    if (segments_.empty() || histogram_loop_->clear_and_run(work)) return end;
    context_->fill(stored_.span(), {});
    histogram_loop_->run(work);
    return end;
  }

  DeviceContext<Cpu>* context_;
  Index node_cells_ = 0;  // that are kept
  std::optional<HistogramLoop<Cpu>> histogram_loop_;
  HostArray<KeptFeature> features_;
  HostArray<Pair> pairs_;
  HostArray<Index> unknown_;
  HostArray<Task> tasks_;
  HostArray<Segment> segments_;  // of the nodes that are stored
  Buffer<Totals<2>, Cpu> stored_{*context_};
  Buffer<Index, Cpu> category_lists_{*context_};
  Buffer<Split<2>, Cpu> candidates_{*context_};
};

}  // namespace hedgerow::inline v1::detail
