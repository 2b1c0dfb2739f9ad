// The best split of each node in a batch whose histograms have a plane for each output.
#pragma once

#include <cstdint>
#include <utility>

#include <hedgerow/tree/detail/vector/feature_search.hpp>
#include <hedgerow/tree/stages/setup.hpp>

namespace hedgerow::inline v1::detail {

/// An item is one slot of one node. A derived node follows its sibling, whose cells it then finds in the cache.
template <class CriterionT>
struct SearchAllOutputs {
  static constexpr bool vectorises = true;

  PlaneNodes<CriterionT> of;
  Proposals proposals;
  Split<2>* candidates;
  CandidateSets sets;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item, Index* scratch) const {
    const auto& search = of.search;
    const Index together = of.pending.parent_histograms == nullptr ? 1 : 2, turn = item / together;
    const Index node = turn / search.slots() + item % together * (length(search.nodes) / 2);
    const Index slot = turn % search.slots(), feature = search.feature_in(node, slot);
    Split<2> best;
    if (feature >= 0) {
      best = VectorFeatureSearch<ThreadGroup, CriterionT>(group, of, proposals, node, slot, scratch)
                 .run(search.is_categorical(feature) ? sets.of(node, feature) : nullptr);
    }
    if (group.lane() == 0) candidates[node * search.slots() + slot] = best;
  }
};

/// Vector leaves need GradientAndHessian, as check_choices enforces. With any other statistic this is never called.
template <Backend BackendT, class StatisticT, class CriterionT>
class VectorEvaluator {
 public:
  explicit VectorEvaluator(const StageSetup<BackendT, StatisticT, CriterionT>&) {}
  void derive_and_evaluate(const NodeBatch<StatisticT::channels>&, const Subtraction<StatisticT::channels>&) {}
};

template <Backend BackendT, class CriterionT>
class VectorEvaluator<BackendT, GradientAndHessian, CriterionT> {
 public:
  explicit VectorEvaluator(const StageSetup<BackendT, GradientAndHessian, CriterionT>& setup)
      : context_(&setup.context()), regularisation_(setup.regularisation()), criterion_(setup.criterion) {}

  void derive_and_evaluate(const NodeBatch<2>& batch, Subtraction<2> pending) {
    const LayoutView& layout = batch.layout;
    const SplitSearch<GradientAndHessian, CriterionT> search(criterion_, regularisation_, layout, batch.scales,
                                                             batch.nodes, batch.histograms, batch.limits);
    const Index nodes = length(batch.nodes);
    if (!layout.categorical.empty() || needs_unsearched_cells(search, pending))
      subtract(*context_, std::exchange(pending, {}), search.histograms, nodes / 2, search.node_cells());

    nodes_.reset(nodes * batch.limits.planes.count());
    scores_.reset(nodes_.size());
    const PlaneNodes<CriterionT> of{search, pending, nodes_.data(), scores_.data()};
    GroupShape shape{.lanes = GroupShape::fewest_lanes, .grain = 16};
    for_each_group(*context_, nodes_.size(), SumPlanes<CriterionT>{of}, shape);
    const Proposals proposals = layout.categorical.empty() ? Proposals{} : proposer_.propose(of);

    using Search = VectorFeatureSearch<SingleThread, CriterionT>;
    while (shape.lanes < GroupShape::most_lanes && shape.lanes * Search::codes_in_registers < layout.most_codes)
      shape.lanes *= 2;
    candidates_.reset(search.items());
    sets_.reset(nodes * CandidateSets::node_words(layout));
    const CandidateSets sets(layout, sets_.data());
    for_each_with_scratch(*context_, search.items(),
                          SearchAllOutputs<CriterionT>{of, proposals, candidates_.data(), sets}, shape,
                          Search::lists * Choices::most(layout), scratch_);
    loop_.choose(candidates_.data(), search.slots(), batch.splits);
    context_->for_each_share(length(batch.sets),
                             CopyChosenSets<2>{sets, batch.splits.data(), layout.set_words, batch.sets.data()});
  }

 private:
  DeviceContext<BackendT>* context_;
  Regularisation regularisation_;
  CriterionT criterion_;
  Proposer<BackendT, CriterionT> proposer_{*context_, regularisation_, criterion_};
  SplitLoop<BackendT> loop_{*context_};
  Buffer<Node<2>, BackendT> nodes_{*context_};
  Buffer<Real, BackendT> scores_{*context_};
  Buffer<Split<2>, BackendT> candidates_{*context_};
  Buffer<std::uint32_t, BackendT> sets_{*context_};
  Buffer<Index, BackendT> scratch_{*context_};
};

}  // namespace hedgerow::inline v1::detail
