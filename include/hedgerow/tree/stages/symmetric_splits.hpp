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
template <Backend BackendT, Statistic StatisticT = GradientAndHessian,
          Criterion<StatisticT::channels> CriterionT = NewtonGain>
class SymmetricEvaluator {
  static constexpr int channels = StatisticT::channels;

 public:
  /// Parameters that would give the nodes of a level different splits are an InputError.
  explicit SymmetricEvaluator(const StageSetup<BackendT, StatisticT, CriterionT>& setup)
      : context_(&setup.context()),
        regularisation_(setup.regularisation()),
        criterion_(setup.criterion),
        proposer_(*context_, regularisation_, criterion_) {
    detail::check_symmetric(setup.parameters);
  }

  /// As EvaluatesSplits describes, for a batch that is a whole level. All its nodes must have the same features.
  void evaluate(const LayoutView& layout, const Scales<channels>* scales, std::span<const Node<channels>> nodes,
                std::span<const Totals<channels>> histograms, std::span<Split<channels>> splits,
                std::span<std::uint32_t> sets = {}, SplitLimits limits = {}) {
    evaluate_level([&](BatchVisitor<channels> visit) {
      visit(NodeBatch<channels>{layout, scales, nodes, histograms, splits, sets, limits});
    });
  }

  /// Passes over the level twice, or three times if it has categorical features.
  void evaluate_level(LevelBatches<channels> for_each_batch);

 private:
  SplitSearch<StatisticT, CriterionT> search_of(const NodeBatch<channels>& batch) const {
    const SplitSearch<StatisticT, CriterionT> search(criterion_, regularisation_, batch.layout, batch.scales,
                                                     batch.nodes, batch.histograms, batch.limits);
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
  NodeBatch<channels> add_up(LevelBatches<channels> for_each_batch) {
    NodeBatch<channels> pooled;
    for_each_batch([&](const NodeBatch<channels>& batch) {
      const SplitSearch<StatisticT, CriterionT> search = search_of(batch);
      if (pooled.nodes.empty()) clear(batch.layout);
      detail::for_each_group(
          *context_, search.slots(),
          detail::AddToLevel<StatisticT, CriterionT>{search, gains_.data(), pooled_.data(), pooled_node_.data()});
      pooled = NodeBatch<channels>{batch.layout,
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

  /// Two rivals compete for the level's rule. The first is the best in the table of gains summed over the nodes.
  void choose_from_table(const SplitSearch<StatisticT, CriterionT>& pooled) {
    candidates_.reset(pooled.slots());
    context_->for_each(pooled.slots(),
                       detail::BestOfFeature<StatisticT, CriterionT>{pooled, gains_.data(), candidates_.data()}, 16);
    loop_.choose(candidates_.data(), pooled.slots(), rivals_.span().first(1));
  }

  /// The second is the set of categories that the pooled node would choose. This also finds its gain in the level.
  void propose_set(const NodeBatch<channels>& pooled, LevelBatches<channels> for_each_batch) {
    SplitLimits limits = pooled.limits;
    limits.lists = FeatureLists{pooled.layout.categorical.data(), detail::length(pooled.layout.categorical)};
    proposer_.evaluate(pooled.layout, pooled.scales, pooled.nodes, pooled.histograms, rivals_.span().last(1),
                       rival_sets_.span().last(pooled.layout.set_words), limits);
    for_each_batch([&](const NodeBatch<channels>& batch) {
      apply(1, batch);
      context_->for_each(1, detail::AddGains<channels>{batch.splits, proposed_gain_.data()});
    });
  }

  /// Gives each node of the batch its split by that rival's rule.
  void apply(Index rival, const NodeBatch<channels>& batch) {
    const std::uint32_t* set = rival_sets_.data() + rival * batch.layout.set_words;
    detail::for_each_group(*context_, detail::length(batch.nodes),
                           detail::ApplyRule<StatisticT, CriterionT>{search_of(batch), rivals_.data() + rival, set,
                                                                     batch.splits.data(), batch.sets.data()});
  }

  DeviceContext<BackendT>* context_;
  Regularisation regularisation_;
  CriterionT criterion_;
  SplitEvaluator<BackendT, StatisticT, CriterionT> proposer_;
  detail::SplitLoop<BackendT> loop_{*context_};
  Buffer<detail::SideGains, BackendT> gains_{*context_};
  Buffer<Totals<channels>, BackendT> pooled_{*context_};
  Buffer<Node<channels>, BackendT> pooled_node_{*context_};
  Buffer<Split<channels>, BackendT> candidates_{*context_}, rivals_{*context_};
  Buffer<std::uint32_t, BackendT> rival_sets_{*context_};
  Buffer<Real, BackendT> proposed_gain_{*context_};
};

/// The stage of that evaluator, which `grow_policy=symmetric` chooses.
struct SymmetricSplits {
  template <Backend BackendT, class StatisticT, class CriterionT>
  auto make(const StageSetup<BackendT, StatisticT, CriterionT>& setup) const {
    return SymmetricEvaluator<BackendT, StatisticT, CriterionT>(setup);
  }
};

// Defined apart, so that `extern template` keeps it from being compiled again.

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT>
void SymmetricEvaluator<BackendT, StatisticT, CriterionT>::evaluate_level(LevelBatches<channels> for_each_batch) {
  const NodeBatch<channels> pooled = add_up(for_each_batch);
  if (pooled.nodes.empty()) return;
  const SplitSearch<StatisticT, CriterionT> search = search_of(pooled);
  choose_from_table(search);
  if (!pooled.layout.categorical.empty()) propose_set(pooled, for_each_batch);
  detail::for_each_group(
      *context_, 1,
      detail::ChooseRule<StatisticT, CriterionT>{search, rivals_.data(), rival_sets_.data(), proposed_gain_.data()});
  for_each_batch([&](const NodeBatch<channels>& batch) { apply(0, batch); });
}

}  // namespace hedgerow::inline v1
