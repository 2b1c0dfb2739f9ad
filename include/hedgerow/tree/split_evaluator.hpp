// The best split of each node in a batch.
#pragma once

#include <span>

#include <hedgerow/tree/detail/category_search.hpp>

namespace hedgerow::inline v1 {

/// Writes a split for each node, from its histogram. A node that should stay a leaf gets a rule that does not split.
/// Histograms are already merged, so every rank finds the same splits without a word. If any feature is categorical,
/// `sets` gets `layout.set_words` words for each node, all zero unless its rule has categories. All memory is the
/// backend's.
template <class E, int N>
concept EvaluatesSplits =
    requires(E evaluator, LayoutView layout, const Scales<N>* scales, std::span<const Node<N>> nodes,
             std::span<const Totals<N>> histograms, std::span<Split<N>> splits, std::span<std::uint32_t> sets,
             SplitLimits limits) { evaluator.evaluate(layout, scales, nodes, histograms, splits, sets, limits); };

/// Tries missing values on both sides of every cut. A node that saw none sends them left.
template <Backend B, Statistic S = GradientAndHessian, Criterion<S::channels> C = NewtonGain>
class SplitEvaluator {
  static constexpr int n = S::channels;

 public:
  explicit SplitEvaluator(DeviceContext<B>& context, Regularisation regularisation = {}, C criterion = {})
      : context_(&context),
        regularisation_(regularisation),
        criterion_(criterion),
        candidates_(context),
        ranked_(context) {}

  void evaluate(const LayoutView& layout, const Scales<n>* scales, std::span<const Node<n>> nodes,
                std::span<const Totals<n>> histograms, std::span<Split<n>> splits, std::span<std::uint32_t> sets = {},
                SplitLimits limits = {}) {
    detail::require(splits.size() == nodes.size() && detail::length(histograms) == detail::length(nodes) * layout.cells,
                    nodes.size(), " nodes of ", layout.cells, " cells cannot have ", histograms.size(), " cells and ",
                    splits.size(), " splits");
    detail::require(detail::length(sets) == detail::length(nodes) * layout.set_words, nodes.size(), " sets of ",
                    layout.set_words, " words do not make ", sets.size());
    if (nodes.empty()) return;
    ranked_.resize(detail::length(nodes) * layout.categories);
    if (limits.lists.features == nullptr) limits.lists.count = detail::length(layout.features);
    const detail::SplitSearch<S, C> search{criterion_, regularisation_,   layout, scales,
                                           nodes,      histograms.data(), limits};
    candidates_.resize(search.items());
    detail::SplitLoop<B>::search(*context_, search, candidates_.data());
    if (layout.categories > 0) {
      context_->for_each(search.items(), detail::SearchCategories<S, C>{search, ranked_.data(), candidates_.data()}, 8);
    }
    detail::SplitLoop<B>::choose(*context_, candidates_.data(), search.slots(), splits);
    context_->for_each(detail::length(sets), detail::WriteCategorySet<S, C>{search, splits.data(), sets.data()}, 64);
  }

 private:
  DeviceContext<B>* context_;
  Regularisation regularisation_;
  C criterion_;
  Buffer<Split<n>, B> candidates_;
  Buffer<detail::RankedCategory, B> ranked_;
};

}  // namespace hedgerow::inline v1
