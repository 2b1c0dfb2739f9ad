// The best split of each node in a batch.
#pragma once

#include <span>

#include <hedgerow/tree/detail/split_search.hpp>

namespace hedgerow::inline v1 {

/// Writes a split for each node, from its histogram. A node that should stay a leaf gets a rule that does not split.
/// Histograms are already merged, so every rank finds the same splits without a word. All memory is the backend's.
template <class E, int N>
concept EvaluatesSplits =
    requires(E evaluator, LayoutView layout, const Scales<N>* scales, std::span<const Node<N>> nodes,
             std::span<const Totals<N>> histograms,
             std::span<Split<N>> splits) { evaluator.evaluate(layout, scales, nodes, histograms, splits); };

/// Tries missing values on both sides of every cut. A node that saw none sends them left.
template <Backend B, Statistic S = GradientAndHessian, Criterion<S::channels> C = NewtonGain>
class SplitEvaluator {
  static constexpr int n = S::channels;

 public:
  explicit SplitEvaluator(DeviceContext<B>& context, Regularisation regularisation = {}, C criterion = {})
      : context_(&context), regularisation_(regularisation), criterion_(criterion), candidates_(context) {}

  void evaluate(const LayoutView& layout, const Scales<n>* scales, std::span<const Node<n>> nodes,
                std::span<const Totals<n>> histograms, std::span<Split<n>> splits) {
    detail::require(splits.size() == nodes.size() && detail::length(histograms) == detail::length(nodes) * layout.cells,
                    nodes.size(), " nodes of ", layout.cells, " cells cannot have ", histograms.size(), " cells and ",
                    splits.size(), " splits");
    if (nodes.empty()) return;
    candidates_.resize(detail::length(nodes) * detail::length(layout.features));
    const detail::SplitSearch<S, C> search{criterion_, regularisation_, layout, scales, nodes, histograms.data()};
    detail::SplitLoop<B>::run(*context_, search, candidates_.data(), splits.data());
  }

 private:
  DeviceContext<B>* context_;
  Regularisation regularisation_;
  C criterion_;
  Buffer<Split<n>, B> candidates_;
};

}  // namespace hedgerow::inline v1
