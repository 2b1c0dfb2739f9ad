// The best split of each node in a batch.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/detail/split/cpu/category_search.hpp>
#include <hedgerow/tree/detail/split/cpu/numeric_search.hpp>

namespace hedgerow::inline v1 {

/// Writes a split for each node, from its histogram. A node that should stay a leaf gets a rule that does not split.
/// Histograms are already merged, so every rank gets the same splits. If any feature is categorical,
/// `sets` gets `layout.set_words` words for each node, all zero unless its rule has categories. All memory is the
/// backend's.
template <class E, int N>
concept EvaluatesSplits =
    requires(E evaluator, LayoutView layout, const Scales<N>* scales, std::span<const Node<N>> nodes,
             std::span<const Totals<N>> histograms, std::span<Split<N>> splits, std::span<std::uint32_t> sets,
             SplitLimits limits) { evaluator.evaluate(layout, scales, nodes, histograms, splits, sets, limits); };

/// Tries missing values on both sides of every cut. What a node never saw, a missing value or a category, goes to its
/// heavier child. Given a collective, its calls are collective, and ranks on CPUs divide a large batch among them.
template <Backend B, Statistic S = GradientAndHessian, Criterion<S::channels> C = NewtonGain>
class SplitEvaluator {
  static constexpr int n = S::channels;

 public:
  /// The context must outlive it.
  explicit SplitEvaluator(DeviceContext<B>& context, Regularisation regularisation = {}, C criterion = {},
                          AnyCollective collective = {})
      : context_(&context),
        team_(context, std::move(collective)),
        regularisation_(regularisation),
        criterion_(criterion),
        candidates_(context),
        candidate_sets_(context),
        scratch_(context) {}

  /// As EvaluatesSplits describes.
  void evaluate(const LayoutView& layout, const Scales<n>* scales, std::span<const Node<n>> nodes,
                std::span<const Totals<n>> histograms, std::span<Split<n>> splits, std::span<std::uint32_t> sets = {},
                SplitLimits limits = {}) {
    derive_and_evaluate(layout, scales, nodes, histograms, splits, sets, limits, {});
  }

  /// @cond the library's own
  /// The second half of the histograms is derived first, or on the way.
  void derive_and_evaluate(const LayoutView& layout, const Scales<n>* scales, std::span<const Node<n>> nodes,
                           std::span<const Totals<n>> histograms, std::span<Split<n>> splits,
                           std::span<std::uint32_t> sets, SplitLimits limits, const detail::Subtraction<n>& pending);
  /// @endcond

 private:
  void search_alone(const detail::SplitSearch<S, C>& search, detail::Subtraction<n> pending, std::span<Split<n>> splits,
                    std::uint32_t* sets) {
    const LayoutView& layout = search.layout;
    candidates_.reset(search.items());
    candidate_sets_.reset(detail::length(splits) * detail::CandidateSets::node_words(layout));
    const detail::CandidateSets of_features(layout, candidate_sets_.data());
    detail::SplitLoop<B>::search(*context_, search, pending, candidates_.data());
    if (!layout.categorical.empty())
      detail::search_categories(*context_, search, pending, candidates_.data(), of_features, scratch_);
    detail::SplitLoop<B>::choose(*context_, candidates_.data(), search.slots(), splits);
    context_->for_each_share(detail::length(splits) * layout.set_words,
                             detail::CopyChosenSets<n>{of_features, splits.data(), layout.set_words, sets});
  }

  /// A CPU takes as long over so many cells as a network over a message. A GPU is always quicker alone.
  bool worth_dividing(Index cells) {
    if (team_.alone() || cells < 1 << 15) return false;
    if (!all_on_cpus_) all_on_cpus_ = team_.all_reduce(B::memory == Memory::host ? 1 : 0, Reduction::min) == 1;
    return *all_on_cpus_;
  }

  /// Each rank writes its own nodes' splits and sets among zeros, so a sum gathers them.
  void search_together(const detail::SplitSearch<S, C>& search, const detail::Subtraction<n>& pending,
                       std::span<Split<n>> splits, std::span<std::uint32_t> sets) {
    static_assert(sizeof(Split<n>) == (n + 2) * sizeof(std::int64_t), "padding would be summed too");
    const Index nodes = detail::length(splits), rank = team_.collective().rank(), ranks = team_.collective().size();
    const Index first = nodes * rank / ranks, count = nodes * (rank + 1) / ranks - first;
    detail::subtract(*context_, pending, search.histograms, nodes / 2, search.node_cells());
    context_->fill(splits, Split<n>{Totals<n>{}, 0, SplitRule{0}});
    Buffer<std::int64_t, B> pairs_of_words(*context_, detail::divide_up(detail::length(sets), 2));
    context_->fill(pairs_of_words.span(), 0);
    auto* words = reinterpret_cast<std::uint32_t*>(pairs_of_words.data());
    if (count > 0)
      search_alone(search.of_nodes(first, count), {}, splits.subspan(first, count),
                   words + first * search.layout.set_words);
    team_.all_reduce({reinterpret_cast<std::int64_t*>(splits.data()), splits.size() * (n + 2)}, Reduction::sum,
                     B::memory);
    team_.all_reduce(pairs_of_words.span(), Reduction::sum, B::memory);
    context_->copy(words, detail::length(sets), sets.data());
  }

  DeviceContext<B>* context_;
  Team<B> team_;
  std::optional<bool> all_on_cpus_;
  Regularisation regularisation_;
  C criterion_;
  Buffer<Split<n>, B> candidates_;
  Buffer<std::uint32_t, B> candidate_sets_;
  Buffer<Index, B> scratch_;  // for the search among categories
};

// Defined apart, so that `extern template` keeps it from being compiled again.

/// @cond the library's own
template <Backend B, Statistic S, Criterion<S::channels> C>
void SplitEvaluator<B, S, C>::derive_and_evaluate(const LayoutView& layout, const Scales<n>* scales,
                                                  std::span<const Node<n>> nodes, std::span<const Totals<n>> histograms,
                                                  std::span<Split<n>> splits, std::span<std::uint32_t> sets,
                                                  SplitLimits limits, const detail::Subtraction<n>& pending) {
  if (limits.lists.features == nullptr) limits.lists = {nullptr, detail::length(layout.features)};
  const detail::SplitSearch<S, C> search{criterion_, regularisation_, layout, scales, nodes, histograms.data(), limits};
  detail::require(
      splits.size() == nodes.size() && detail::length(histograms) == detail::length(nodes) * search.node_cells(),
      nodes.size(), " nodes of ", search.node_cells(), " cells cannot have ", histograms.size(), " cells and ",
      splits.size(), " splits");
  detail::require(detail::length(sets) == detail::length(nodes) * layout.set_words, nodes.size(), " sets of ",
                  layout.set_words, " words do not make ", sets.size());
  if (nodes.empty()) return;
  if (worth_dividing(detail::length(histograms))) return search_together(search, pending, splits, sets);
  search_alone(search, pending, splits, sets.data());
}
/// @endcond

}  // namespace hedgerow::inline v1
