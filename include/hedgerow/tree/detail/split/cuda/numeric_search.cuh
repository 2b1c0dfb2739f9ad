// The search of stored histograms on a GPU: a warp or a block takes each feature, and then a block each node.
#pragma once

#include <bit>

#include <hedgerow/tree/detail/split/cuda/feature_search.cuh>
#include <hedgerow/tree/detail/split/numeric_search.hpp>

namespace hedgerow::inline v1::detail {

/// One feature of one node. With a subtraction, neighbouring items are the same feature of two siblings, which read the
/// same built cells. Those that run at one time are few features of many nodes, so that later ones find the bars
/// raised.
template <class StatisticT, class CriterionT>
struct SearchItem {
  static constexpr int channels = StatisticT::channels;

  HEDGEROW_HOST_DEVICE SearchItem(const SplitSearch<StatisticT, CriterionT>& search,
                                  const Subtraction<channels>& pending, unsigned item) {
    const auto nodes = static_cast<unsigned>(search.nodes.size());
    const bool paired = pending.parent_histograms != nullptr, derived = paired && item % 2 == 1;
    const unsigned built = paired ? item % nodes / 2 : item % nodes;
    slot = item / nodes;
    node = derived ? built + nodes / 2 : built;
    const std::int32_t parent = derived ? pending.parents[built] : 0;
    feature = search.limits.lists(node, slot);
    if (feature < 0) return;
    bins = search.layout.features[feature];
    const Index first = search.first_cell(slot, feature), node_cells = search.node_cells();
    cells.built = search.histograms + built * node_cells + first;
    if (derived) cells.parent = pending.parent_histograms + parent * node_cells + first;
    if (derived && pending.kept) cells.derived = pending.derived + built * node_cells + first;
  }

  unsigned node, slot;
  std::int32_t feature;
  FeatureBins bins = {};
  FeatureCells<channels> cells = {};
};

/// A thread to each item of at most so many codes.
template <class StatisticT, class CriterionT>
struct SearchShortFeature {
  static constexpr int channels = StatisticT::channels;

  SplitSearch<StatisticT, CriterionT> search;
  Subtraction<channels> pending;
  int most_codes;
  Split<channels>* out;

  HEDGEROW_HOST_DEVICE void operator()(Index number) const {
    const SearchItem item(search, pending, static_cast<unsigned>(number));
    if (item.bins.categorical || item.bins.codes > most_codes) return;
    const bool scans = search.scans(item.node, item.feature);
    out[item.node * search.slots() + item.slot] =
        scans ? best_threshold(search, item.node, item.feature, item.cells) : Split<channels>{};
    for (int code = 0; scans && item.cells.derived != nullptr && code < item.bins.codes; ++code)
      item.cells.derived[code] = item.cells[code];
  }
};

/// The subtraction of whole histograms, by a launch's last blocks.
template <int ChannelCount>
struct WholeSubtraction {
  SubtractSibling<ChannelCount> subtract = {};
  Index cells = 0;
  unsigned blocks = 0;

  __device__ bool has_this_block() const { return blockIdx.x + blocks >= gridDim.x; }

  __device__ void run() const {
    const Index threads = Index{blocks} * blockDim.x;
    const Index first = thread_in_grid() + threads - threads_in_grid();
    if (first < cells) subtract(Share{first, cells, threads});
  }
};

/// It leaves out the items of at most `short_codes`.
template <class Searcher, class StatisticT, class CriterionT, int ChannelCount = StatisticT::channels>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(Searcher::most_threads* Searcher::per_block,
                                              Searcher::blocks_per_processor)
    search_features_kernel(SplitSearch<StatisticT, CriterionT> search, Subtraction<ChannelCount> pending,
                           WholeSubtraction<ChannelCount> whole, int short_codes, NodeBars bars,
                           Split<ChannelCount>* out) {
  if (!await_earlier_kernels()) return;
  if (whole.has_this_block()) return whole.run();
  const unsigned number = blockIdx.x * Searcher::per_block + Searcher::place_in_block();
  if (number >= search.items()) return;
  const SearchItem item(search, pending, number);
  const float read = bars.read(item.node);
  if (item.bins.categorical || item.bins.codes <= short_codes) return;

  Split<ChannelCount> mine;
  if (search.scans(item.node, item.feature)) {
    const float earlier = highest_float<Searcher>(read);
    float bar = earlier;
    mine = search_feature<Searcher>(search, item.node, item.feature, item.cells, bar);
    if (bar > earlier && Searcher::is_first()) bars.raise(item.node, bar);
  }
  if (holds_best<Searcher>(mine)) out[item.node * search.slots() + item.slot] = mine;
}

template <int ChannelCount>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads)
    choose_features_kernel(const Split<ChannelCount>* candidates, Index features, NodeBars bars,
                           Split<ChannelCount>* out) {
  if (!await_earlier_kernels()) return;
  Split<ChannelCount> mine;
#pragma unroll 4
  for (Index feature = threadIdx.x; feature < features; feature += blockDim.x) {
    const Split<ChannelCount> candidate = candidates[blockIdx.x * features + feature];
    if (better(candidate, mine)) mine = candidate;
  }
  if (!holds_best<WholeBlock>(mine)) return;
  out[blockIdx.x] = mine;
  if (bars.bars != nullptr) bars.bars[blockIdx.x] = 0;
}

template <std::same_as<Cuda> BackendT>
class SplitLoop<BackendT> {
 public:
  explicit SplitLoop(DeviceContext<Cuda>& context) : context_(&context), bars_(context) {}

  template <class StatisticT, class CriterionT, int ChannelCount = StatisticT::channels>
  Index search(const SplitSearch<StatisticT, CriterionT>& search, Subtraction<ChannelCount>& pending,
               Split<ChannelCount>* candidates) {
    const NodeBars bars = lend_bars(length(search.nodes));
    if (search.items() > INT32_MAX) return ReferenceSplitLoop<Cuda>(*context_).search(search, pending, candidates);
    Subtraction<ChannelCount> in_search = pending;
    WholeSubtraction<ChannelCount> whole;
    if (needs_unsearched_cells(search, pending)) {
      // The search then stores nothing, and the subtraction runs beside it.
      in_search.kept = false;
      whole.subtract = SubtractSibling<ChannelCount>{pending, search.histograms, search.node_cells()};
      whole.cells = length(search.nodes) / 2 * search.node_cells();
    }
    search_items(search, in_search, whole, bars, candidates);
    return search.slots();
  }

  /// It clears the bars of the search before it, if there was one.
  template <int ChannelCount>
  void choose(const Split<ChannelCount>* candidates, Index features, std::span<Split<ChannelCount>> out) {
    const auto threads = static_cast<int>(min<Index>(round_up(max<Index>(features, 1), warp_size), block_threads));
    context_->backend().launch(Cuda::Shape{.blocks = length(out), .threads = threads, .awaits = true},
                               choose_features_kernel<ChannelCount>, candidates, features,
                               NodeBars{std::exchange(lent_bars_, nullptr)}, out.data());
  }

  /// For a search of so many nodes. An error may have kept the last one from being followed by `choose`.
  NodeBars lend_bars(Index nodes) {
    if (lent_bars_ != nullptr || nodes > bars_.size()) {
      bars_.reset(max(2 * nodes, bars_.size()));
      fill(*context_, bars_, 0);
    }
    return {lent_bars_ = bars_.data()};
  }

 private:
  template <class StatisticT, class CriterionT, int ChannelCount>
  void search_items(const SplitSearch<StatisticT, CriterionT>& search, const Subtraction<ChannelCount>& pending,
                    WholeSubtraction<ChannelCount> whole, NodeBars bars, Split<ChannelCount>* candidates) {
    const Index codes = search.layout.most_numeric_codes;
    const bool many_short = length(search.nodes) * search.layout.short_features >= Tuning::least_short_items;
    const int short_codes = many_short ? static_cast<int>(Tuning::few_codes_for_warp) : -1;
    if (many_short)
      context_->for_each(search.items(),
                         SearchShortFeature<StatisticT, CriterionT>{search, pending, short_codes, candidates});
    if (codes <= short_codes) return context_->for_each_share(whole.cells, whole.subtract);
    const auto launch = [&]<class Searcher>(Searcher, Index threads) {
      const Index all_threads = threads * Searcher::per_block;
      whole.blocks = static_cast<unsigned>(min(divide_up(whole.cells, 2 * all_threads), 8 * Tuning::enough_groups));
      const Cuda::Shape shape{divide_up(search.items(), Searcher::per_block) + whole.blocks,
                              static_cast<int>(all_threads),
                              all_threads * (Searcher::run + 1) * sizeof(Totals<ChannelCount>), true};
      context_->backend().launch(shape, search_features_kernel<Searcher, StatisticT, CriterionT>, search, pending,
                                 whole, short_codes, bars, candidates);
    };
    using Short = BlockSearcher<ChannelCount, false>;
    using Long = BlockSearcher<ChannelCount, true>;
    const auto run_at_once = [&](int blocks_per_processor) {
      return search.items() <= Index{blocks_per_processor} * context_->backend().properties().multiProcessorCount;
    };
    if (run_at_once(Short::blocks_per_processor) && codes > Index{2} * warp_size && codes <= Short::most_threads)
      return launch(Short{}, Short::most_threads);
    const Index fewest_threads = std::bit_ceil(static_cast<unsigned>(divide_up(codes, Long::run)));
    if (fewest_threads <= warp_size) return launch(WarpSearcher<ChannelCount>{}, warp_size);
    launch(Long{}, run_at_once(Long::blocks_per_processor) ? Long::most_threads
                                                           : min<Index>(fewest_threads, Long::most_threads));
  }

  DeviceContext<Cuda>* context_;
  Buffer<float, Cuda> bars_;
  float* lent_bars_ = nullptr;
};

}  // namespace hedgerow::inline v1::detail
