// Symmetric trees, as in CatBoost: all the nodes of a level split by one rule.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/tree/detail/split/level_search.hpp>
#include <hedgerow/tree/split_evaluator.hpp>
#include <hedgerow/tree/stages/setup.hpp>

namespace hedgerow::inline v1 {

/// Gives every node of a level the rule that gains the most over them all. A node in which the criterion would not
/// admit the rule adds nothing to that gain, but is split all the same.
template <Backend B, Statistic S = GradientAndHessian, Criterion<S::channels> C = NewtonGain>
class SymmetricEvaluator {
  static constexpr int n = S::channels;

 public:
  /// Parameters that would give the nodes of a level different splits are an InputError.
  explicit SymmetricEvaluator(const StageSetup<B, S, C>& setup)
      : context_(&setup.context()),
        regularisation_(setup.regularisation()),
        criterion_(setup.criterion),
        proposer_(*context_, regularisation_, criterion_) {
    detail::check_symmetric(setup.parameters);
  }

  /// As EvaluatesSplits describes, for a batch that is a whole level. All its nodes must have the same features.
  void evaluate(const LayoutView& layout, const Scales<n>* scales, std::span<const Node<n>> nodes,
                std::span<const Totals<n>> histograms, std::span<Split<n>> splits, std::span<std::uint32_t> sets = {},
                SplitLimits limits = {}) {
    evaluate_level(
        [&](BatchVisitor<n> visit) { visit(NodeBatch<n>{layout, scales, nodes, histograms, splits, sets, limits}); });
  }

  /// Passes over the level twice, or three times if it has categorical features.
  void evaluate_level(LevelBatches<n> for_each_batch);

 private:
  SplitSearch<S, C> search_of(const NodeBatch<n>& batch) const {
    const SplitSearch<S, C> search(criterion_, regularisation_, batch.layout, batch.scales, batch.nodes,
                                   batch.histograms, batch.limits);
    detail::check_batch(*context_, search, batch.splits, batch.sets);
    return search;
  }

  void clear(const LayoutView& layout) {
    gains_.reset(layout.cells);
    pooled_.reset(layout.cells);
    pooled_node_.reset(1);
    rivals_.reset(2);
    rival_sets_.reset(2 * layout.set_words);
    proposed_gain_.reset(1);
    detail::fill(*context_, gains_, {});
    detail::fill(*context_, pooled_, {});
    detail::fill(*context_, pooled_node_, {});
    detail::fill(*context_, rivals_, {});
    detail::fill(*context_, proposed_gain_, 0);
  }

  /// Returns the batch of the one node that pools the level.
  NodeBatch<n> add_up(LevelBatches<n> for_each_batch) {
    NodeBatch<n> pooled;
    for_each_batch([&](const NodeBatch<n>& batch) {
      const SplitSearch<S, C> search = search_of(batch);
      if (pooled.nodes.empty()) clear(batch.layout);
      detail::GroupLoop<B>::run(*context_, search.slots(),
                                detail::AddToLevel<S, C>{search, gains_.data(), pooled_.data(), pooled_node_.data()});
      pooled = NodeBatch<n>{batch.layout,
                            batch.scales,
                            pooled_node_.span(),
                            pooled_.span(),
                            rivals_.span().first(1),
                            rival_sets_.span().first(batch.layout.set_words),
                            batch.limits};
    });
    pooled.limits.lists = FeatureLists{};
    pooled.limits.listed_cells = false;
    return pooled;
  }

  /// Makes the first rival.
  void choose_from_table(const SplitSearch<S, C>& pooled) {
    candidates_.reset(pooled.slots());
    context_->for_each(pooled.slots(), detail::BestOfFeature<S, C>{pooled, gains_.data(), candidates_.data()}, 16);
    detail::SplitLoop<B>::choose(*context_, candidates_.data(), pooled.slots(), rivals_.span().first(1));
  }

  /// Makes the second rival, and finds its gain in the level's nodes.
  void propose_set(const NodeBatch<n>& pooled, LevelBatches<n> for_each_batch) {
    SplitLimits limits = pooled.limits;
    limits.lists = FeatureLists{pooled.layout.categorical.data(), detail::length(pooled.layout.categorical)};
    proposer_.evaluate(pooled.layout, pooled.scales, pooled.nodes, pooled.histograms, rivals_.span().last(1),
                       rival_sets_.span().last(pooled.layout.set_words), limits);
    for_each_batch([&](const NodeBatch<n>& batch) {
      apply(1, batch);
      context_->for_each(1, detail::AddGains<n>{batch.splits, proposed_gain_.data()});
    });
  }

  void apply(Index rival, const NodeBatch<n>& batch) {
    const std::uint32_t* set = rival_sets_.data() + rival * batch.layout.set_words;
    detail::GroupLoop<B>::run(
        *context_, detail::length(batch.nodes),
        detail::ApplyRule<S, C>{search_of(batch), rivals_.data() + rival, set, batch.splits.data(), batch.sets.data()});
  }

  DeviceContext<B>* context_;
  Regularisation regularisation_;
  C criterion_;
  SplitEvaluator<B, S, C> proposer_;
  Buffer<detail::SideGains, B> gains_{*context_};
  Buffer<Totals<n>, B> pooled_{*context_};
  Buffer<Node<n>, B> pooled_node_{*context_};
  Buffer<Split<n>, B> candidates_{*context_}, rivals_{*context_};
  Buffer<std::uint32_t, B> rival_sets_{*context_};
  Buffer<Real, B> proposed_gain_{*context_};
};

/// The stage of that evaluator, which `grow_policy=symmetric` chooses.
struct SymmetricSplits {
  template <Backend B, class S, class C>
  auto make(const StageSetup<B, S, C>& setup) const {
    return SymmetricEvaluator<B, S, C>(setup);
  }
};

// Defined apart, so that `extern template` keeps it from being compiled again.

template <Backend B, Statistic S, Criterion<S::channels> C>
void SymmetricEvaluator<B, S, C>::evaluate_level(LevelBatches<n> for_each_batch) {
  const NodeBatch<n> pooled = add_up(for_each_batch);
  if (pooled.nodes.empty()) return;
  const SplitSearch<S, C> search = search_of(pooled);
  choose_from_table(search);
  if (!pooled.layout.categorical.empty()) propose_set(pooled, for_each_batch);
  detail::GroupLoop<B>::run(
      *context_, 1, detail::ChooseRule<S, C>{search, rivals_.data(), rival_sets_.data(), proposed_gain_.data()});
  for_each_batch([&](const NodeBatch<n>& batch) { apply(0, batch); });
}

}  // namespace hedgerow::inline v1
