// The best split of each node in a batch.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/detail/fused/cpu/loop.hpp>
#include <hedgerow/tree/detail/fused/sparse/loop.hpp>
#include <hedgerow/tree/detail/split/cpu/category_search.hpp>
#include <hedgerow/tree/detail/split/cpu/numeric_search.hpp>
#include <hedgerow/tree/detail/split/group_loop.hpp>

namespace hedgerow::inline v1 {

/// The arguments of `evaluate`, for the optional members that take them together.
template <int ChannelCount>
struct NodeBatch {
  LayoutView layout = {};
  const Scales<ChannelCount>* scales = nullptr;
  std::span<const Node<ChannelCount>> nodes = {};
  std::span<const Totals<ChannelCount>> histograms = {};
  std::span<Split<ChannelCount>> splits = {};
  std::span<std::uint32_t> sets = {};
  SplitLimits limits = {};
};

/// What an evaluator builds a batch's histograms from, if it builds its own.
template <int ChannelCount>
struct FusedRows {
  PageView page = {};
  std::span<const Quantised<ChannelCount>> values = {};
  NodeRows rows = {};  ///< Of all the batch's nodes or, if there are `parents`, of the first half.

  /// As in a Subtraction, or null. Then each node of the second half is its parent less its sibling.
  const std::int32_t* parents = nullptr;
  const Totals<ChannelCount>* above = nullptr;  ///< What the evaluator kept of the parents' level.
  Totals<ChannelCount>* kept = nullptr;  ///< Room for it to keep this level in any form, or null if that is not needed.
  Index own_bytes = INT64_MAX;           ///< As `cells_to_fuse` was told.
};

/// A function of a `const NodeBatch<ChannelCount>&`, borrowed for the length of a call.
template <int ChannelCount>
using BatchVisitor = detail::FunctionRef<const NodeBatch<ChannelCount>&>;

/// Calls a BatchVisitor on each batch of a level in turn. A batch's histograms last for its visit, and each call builds
/// them again, so every rank must make as many.
template <int ChannelCount>
using LevelBatches = detail::FunctionRef<BatchVisitor<ChannelCount>>;

// clang-format off
/// Chooses a split for each node of a batch, from its histogram. The histograms are sums over all ranks, and every rank
/// must find the same splits. All spans and pointers are to backend memory, and the call need not block. A functor
/// reads the arguments through a SplitSearch.
///
///     void evaluate(const LayoutView& layout, const Scales<ChannelCount>* scales,
///                   std::span<const Node<ChannelCount>> nodes, std::span<const Totals<ChannelCount>> histograms,
///                   std::span<Split<ChannelCount>> splits, std::span<std::uint32_t> sets, const SplitLimits& limits);
///
/// - Write every item of `splits`. A node that is to stay a leaf, or that is padding, gets a default Split.
/// - A rule's feature must be one of the node's slots, and `left` must be exactly the sum of the rows that go left.
/// - Write all of `sets`, which has `layout.set_words` words for each node. They are zero unless the node's rule has
///   categories, and then they hold at least one. An evaluator may pass over categorical features.
/// - What a node lacks should go to its heavier child. So put only the lighter side's categories in a set, and if the
///   node has no missing values, let `missing_left` name the heavier side. BestSplitTracker does both.
/// - An evaluator may force a split that the criterion would reject, as symmetric trees do. Give it a gain of zero. A
///   child of it that is lighter than `min_child_weight` then stays a leaf and takes its sibling's value. So does any
///   child without weight.
///
/// These members are optional. They are not inherited, since a base's would bypass the `evaluate` of a derived class. A
/// `NodeBatch` has the arguments of `evaluate` as fields.
///
///     // Is called instead if a level exceeds histogram_budget, for an evaluator that must see all of its batches.
///     // for_each_batch(visit) builds the histograms anew and calls visit(batch) on each, so every rank must call it
///     // as often.
///     void evaluate_level(LevelBatches<ChannelCount> for_each_batch);
///     // Is called instead while the second half of the histograms is still to be derived, which it may do as it goes.
///     void derive_and_evaluate(const NodeBatch<ChannelCount>& batch, const Subtraction<ChannelCount>& pending);
///     // A pair that lets it build the histograms itself, so that they need not be stored. A lone rank with one page
///     // and the default `histograms` asks for each tree. The first returns the cells of FusedRows::kept that a node
///     // needs, or 0 to decline. The second is then called instead of all others, with no batch.histograms. It returns
///     // the bytes that it holds of its own, which are at most own_bytes. With a sparse page nothing is ever kept.
///     Index cells_to_fuse(const PageView& page, Index own_bytes);
///     Index build_and_evaluate(const NodeBatch<ChannelCount>& batch, const FusedRows<ChannelCount>& rows);
template <class Evaluator, int ChannelCount>
concept EvaluatesSplits =
  requires(Evaluator e, NodeBatch<ChannelCount> b) { e.evaluate(b.layout, b.scales, b.nodes, b.histograms, b.splits, b.sets, b.limits); };
// clang-format on

namespace detail {

template <class Evaluator, int ChannelCount>
void evaluate_batch(Evaluator& evaluator, const NodeBatch<ChannelCount>& batch) {
  evaluator.evaluate(batch.layout, batch.scales, batch.nodes, batch.histograms, batch.splits, batch.sets, batch.limits);
}

template <Backend BackendT, class StatisticT, class CriterionT>
void check_batch(DeviceContext<BackendT>& context, const SplitSearch<StatisticT, CriterionT>& search,
                 std::span<Split<StatisticT::channels>> splits, std::span<std::uint32_t> sets) {
  require(splits.size() == search.nodes.size(), search.nodes.size(), " nodes cannot have ", splits.size(), " splits");
  require(length(sets) == length(search.nodes) * search.layout.set_words, search.nodes.size(), " sets of ",
          search.layout.set_words, " words do not make ", sets.size());
  context.check_readable(search.layout.features.data(), "the layout's features");
  context.check_readable(search.scales, "the scales");
  context.check_readable(search.nodes.data(), "the nodes");
  context.check_readable(search.histograms, "the histograms");
  context.check_readable(splits.data(), "the splits");
  context.check_readable(sets.data(), "the sets");
  context.check_readable(search.limits.lists.features, "the lists of features");
  context.check_readable(search.limits.directions, "the directions");
  context.check_readable(search.limits.noise, "the noise");
}

}  // namespace detail

/// Tries missing values on both sides of every cut. What a node never saw, a missing value or a category, goes to its
/// heavier child. Given a collective, its calls are collective, and ranks on CPUs divide a large batch among them.
template <Backend BackendT, Statistic StatisticT = GradientAndHessian,
          Criterion<StatisticT::channels> CriterionT = NewtonGain, Loops Which = Loops::tuned>
class SplitEvaluator {
  static constexpr int channels = StatisticT::channels;

 public:
  /// The context must outlive it.
  explicit SplitEvaluator(DeviceContext<BackendT>& context, Regularisation regularisation = {},
                          CriterionT criterion = {}, AnyCollective collective = {})
      : team_(context, std::move(collective)),
        regularisation_(regularisation),
        criterion_(criterion),
        candidates_(context),
        candidate_sets_(context),
        scratch_(context),
        loop_(context),
        fused_(context),
        sparse_(context) {
    detail::check_criterion<CriterionT, channels>();
  }

  /// As EvaluatesSplits describes, as are the next three.
  void evaluate(const LayoutView& layout, const Scales<channels>* scales, std::span<const Node<channels>> nodes,
                std::span<const Totals<channels>> histograms, std::span<Split<channels>> splits,
                std::span<std::uint32_t> sets = {}, SplitLimits limits = {}) {
    derive_and_evaluate(NodeBatch<channels>{layout, scales, nodes, histograms, splits, sets, limits}, {});
  }

  void derive_and_evaluate(const NodeBatch<channels>& batch, const Subtraction<channels>& pending);

  Index cells_to_fuse([[maybe_unused]] const PageView& page, [[maybe_unused]] Index own_bytes) const {
    if constexpr (fuses_dense) {
      if (!page.sparse()) return fused_.cells_for(page, own_bytes);
    }
    return fuses && sparse_.takes(page) ? 1 : 0;
  }

  Index build_and_evaluate(const NodeBatch<channels>& batch, const FusedRows<channels>& rows);

  bool takes_several_trees() const { return true; }  ///< As Stages describes.

 private:
  static constexpr bool fuses = Which == Loops::tuned && channels == 2;
  static constexpr bool fuses_dense = fuses && detail::FusedLoop<BackendT>::exists;

  using Loop =
      std::conditional_t<Which == Loops::tuned, detail::SplitLoop<BackendT>, detail::ReferenceSplitLoop<BackendT>>;

  void search_alone(const SplitSearch<StatisticT, CriterionT>& search, Subtraction<channels> pending,
                    std::span<Split<channels>> splits, std::uint32_t* sets) {
    DeviceContext<BackendT>& context = team_.context();
    const LayoutView& layout = search.layout;
    candidates_.reset(search.items());
    const detail::CandidateSets of_features = room_for_sets(layout, detail::length(splits));
    const Index width = loop_.search(search, pending, candidates_.data());
    if (!layout.categorical.empty())
      detail::search_categories<Which>(context, search, pending, candidates_.data(), of_features, scratch_);
    loop_.choose(candidates_.data(), width, splits);
    copy_chosen_sets(layout, of_features, splits, sets);
  }

  detail::CandidateSets room_for_sets(const LayoutView& layout, Index nodes) {
    candidate_sets_.reset(nodes * detail::CandidateSets::node_words(layout));
    return {layout, candidate_sets_.data()};
  }

  void copy_chosen_sets(const LayoutView& layout, const detail::CandidateSets& of_features,
                        std::span<Split<channels>> splits, std::uint32_t* sets) {
    team_.context().for_each_share(
        detail::length(splits) * layout.set_words,
        detail::CopyChosenSets<channels>{of_features, splits.data(), layout.set_words, sets});
  }

  /// A GPU is always quicker alone.
  bool worth_dividing(Index cells) {
    if (team_.alone() || cells < detail::Tuning::cells_per_message) return false;
    if (!all_on_cpus_) all_on_cpus_ = team_.all_reduce(BackendT::memory == Memory::host ? 1 : 0, Reduction::min) == 1;
    return *all_on_cpus_;
  }

  /// Each rank writes its own nodes' splits and sets among zeros, so a sum gathers them.
  void search_together(const SplitSearch<StatisticT, CriterionT>& search, const Subtraction<channels>& pending,
                       std::span<Split<channels>> splits, std::span<std::uint32_t> sets) {
    static_assert(sizeof(Split<channels>) == (channels + 2) * sizeof(std::int64_t), "padding would be summed too");
    DeviceContext<BackendT>& context = team_.context();
    const Index nodes = detail::length(splits), rank = team_.collective().rank(), ranks = team_.collective().size();
    const Index first = nodes * rank / ranks, count = nodes * (rank + 1) / ranks - first;
    detail::subtract(context, pending, search.histograms, nodes / 2, search.node_cells());
    context.fill(splits, Split<channels>{Totals<channels>{}, 0, SplitRule{0}});
    Buffer<std::int64_t, BackendT> pairs_of_words(context, detail::divide_up(detail::length(sets), 2));
    context.fill(pairs_of_words.span(), 0);
    auto* words = reinterpret_cast<std::uint32_t*>(pairs_of_words.data());
    if (count > 0)
      search_alone(search.of_nodes(first, count), {}, splits.subspan(first, count),
                   words + first * search.layout.set_words);
    team_.all_reduce({reinterpret_cast<std::int64_t*>(splits.data()), splits.size() * (channels + 2)}, Reduction::sum,
                     BackendT::memory);
    team_.all_reduce(pairs_of_words.span(), Reduction::sum, BackendT::memory);
    context.copy(words, detail::length(sets), sets.data());
  }

  Team<BackendT> team_;
  std::optional<bool> all_on_cpus_;
  Regularisation regularisation_;
  CriterionT criterion_;
  Buffer<Split<channels>, BackendT> candidates_;
  Buffer<std::uint32_t, BackendT> candidate_sets_;
  Buffer<Index, BackendT> scratch_;  // for the search among categories
  Loop loop_;
  detail::FusedLoop<BackendT> fused_;
  detail::SparseFusedLoop<BackendT> sparse_;
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT, Loops Which>
void SplitEvaluator<BackendT, StatisticT, CriterionT, Which>::derive_and_evaluate(
    const NodeBatch<channels>& batch, const Subtraction<channels>& pending) {
  const SplitSearch<StatisticT, CriterionT> search(criterion_, regularisation_, batch.layout, batch.scales, batch.nodes,
                                                   batch.histograms, batch.limits);
  detail::check_batch(team_.context(), search, batch.splits, batch.sets);
  if (batch.nodes.empty()) return;
  if (worth_dividing(detail::length(batch.histograms)))
    return search_together(search, pending, batch.splits, batch.sets);
  search_alone(search, pending, batch.splits, batch.sets.data());
}

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT, Loops Which>
Index SplitEvaluator<BackendT, StatisticT, CriterionT, Which>::build_and_evaluate(const NodeBatch<channels>& batch,
                                                                                  const FusedRows<channels>& rows) {
  require(cells_to_fuse(rows.page, INT64_MAX) > 0,
          "this evaluator cannot build that page's histograms: ask cells_to_fuse");
  const SplitSearch<StatisticT, CriterionT> search(criterion_, regularisation_, batch.layout, batch.scales, batch.nodes,
                                                   batch.limits);
  detail::check_batch(team_.context(), search, batch.splits, batch.sets);
  detail::check_rows(team_.context(), rows.page, rows.values, rows.rows);
  require(rows.rows.segments.size() * (rows.parents == nullptr ? 1 : 2) == batch.nodes.size(), batch.nodes.size(),
          " nodes cannot have ", rows.rows.segments.size(), " lists of rows");
  team_.context().fill(batch.sets, 0);
  require(!rows.page.sparse() || (rows.parents == nullptr && rows.kept == nullptr),
          "nothing is kept of a sparse page's nodes");
  if (batch.nodes.empty()) return 0;
  if constexpr (fuses) {
    if (rows.page.sparse()) return sparse_.run(search, rows, loop_, batch.splits);
  }
  if constexpr (fuses_dense) {
    const detail::CandidateSets of_features = room_for_sets(batch.layout, detail::length(batch.splits));
    const Index bytes = fused_.run(search, rows, batch.splits, of_features);
    copy_chosen_sets(batch.layout, of_features, batch.splits, batch.sets.data());
    return bytes;
  } else {
    return 0;
  }
}

}  // namespace hedgerow::inline v1
