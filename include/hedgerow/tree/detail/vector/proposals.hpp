// Sets of categories for a tree with vector leaves to try.
//
// No one order of the categories suits all outputs. So each output proposes the set that it would choose alone, by the
// usual search with its guard against chance, and the most promising proposals are then judged on all outputs.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/vector/plane_nodes.hpp>
#include <hedgerow/tree/split_evaluator.hpp>

namespace hedgerow::inline v1::detail {

/// The proposals of a batch. There is a split and a set for each of its PlaneNodes.
struct Proposals {
  static constexpr int most = 8;  // for a node

  const Split<2>* splits = nullptr;
  const std::uint32_t* sets = nullptr;
  const std::int32_t* shortlists = nullptr;  // for each node, the planes of the best, and then -1
};

/// Keeps only the features that need proposals, which one-hot ones do not. An item is one slot of a plane node.
template <class CriterionT>
struct ListProposedFeatures {
  SplitSearch<GradientAndHessian, CriterionT> search;
  std::int32_t* lists;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (GridWalk at(share, search.slots()); !at.done(); at.advance()) {
      const std::int32_t feature = search.limits.lists(at.row / search.limits.planes.count(), at.column);
      const bool is_proposed =
          search.is_categorical(feature) && !is_one_hot(search.layout.features[feature], search.regularisation);
      lists[at.item] = is_proposed ? feature : SplitRule::none;
    }
  }
};

/// Describes each plane as a tree. Its weight is noted at the root, for the deeper levels.
struct DescribePlane {
  const Node<2>* first;            // of the batch
  const Node<2>* planes_of_first;  // its plane nodes
  const TreeFacts* of_tree;
  const Scales<2>* scales_of_tree;
  Index features, outputs;
  TreeFacts* facts;
  Scales<2>* scales;

  HEDGEROW_HOST_DEVICE void operator()(Index plane) const {
    TreeFacts own = *of_tree;
    if (own.fitted.features != nullptr && plane < outputs) own.fitted.features += plane * features;
    own.fitted.tree_weight = planes_of_first[plane].totals[1];
    scales[plane] = *scales_of_tree;
    if (first->depth == 0 && first->totals[1] > 0) facts[plane] = own;  // padding has a depth of 0 too
  }
};

/// An item is a plane node. Its proposal's place in the shortlist is the number of better ones that its node has.
struct ShortlistProposal {
  const Split<2>* splits;
  Index planes;
  std::int32_t* shortlists;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    if (!splits[item].rule.splits()) return;
    const Index node = item / planes, plane = item % planes;
    Index ahead = 0;
    for (Index other = 0; other < planes && ahead < Proposals::most; ++other) {
      const Real gain = splits[node * planes + other].gain;
      ahead += gain > splits[item].gain || (gain == splits[item].gain && other < plane) ? 1 : 0;
    }
    if (ahead < Proposals::most) shortlists[node * Proposals::most + ahead] = static_cast<std::int32_t>(plane);
  }
};

template <Backend BackendT, class CriterionT>
class Proposer {
 public:
  Proposer(DeviceContext<BackendT>& context, const Regularisation& rules, const CriterionT& criterion)
      : context_(&context), alone_(context, without_gamma(rules), criterion) {}

  /// No cells may be pending. The result lasts until the next call.
  Proposals propose(const PlaneNodes<CriterionT>& of) {
    const auto& search = of.search;
    const Index planes = of.planes().count(), nodes = length(search.nodes), count = nodes * planes;
    facts_.reset(planes);
    scales_.reset(planes);
    context_->for_each(
        planes, DescribePlane{search.nodes.data(), of.nodes, search.limits.tree.each, search.scales,
                              length(search.layout.features), of.planes().outputs, facts_.data(), scales_.data()});
    lists_.reset(count * search.slots());
    context_->for_each_share(lists_.size(), ListProposedFeatures<CriterionT>{search, lists_.data()});

    SplitLimits limits = search.limits;
    limits.lists = FeatureLists{lists_.data(), search.slots(), search.slots()};
    limits.tree.each = facts_.data();
    limits.planes = Planes{};
    limits.counts.sharing = of.planes().count();
    splits_.reset(count);
    sets_.reset(count * search.layout.set_words);
    alone_.evaluate(search.layout, scales_.data(), {of.nodes, static_cast<std::size_t>(count)},
                    {search.histograms, static_cast<std::size_t>(nodes * search.node_cells())}, splits_.span(),
                    sets_.span(), limits);

    shortlists_.reset(nodes * Proposals::most);
    fill(*context_, shortlists_, -1);
    context_->for_each(count, ShortlistProposal{splits_.data(), planes, shortlists_.data()});
    return Proposals{splits_.data(), sets_.data(), shortlists_.data()};
  }

 private:
  /// Gamma applies to the gain of all outputs together, and so must not veto one output's proposal.
  static Regularisation without_gamma(Regularisation rules) {
    rules.gamma = 0;
    return rules;
  }

  DeviceContext<BackendT>* context_;
  SplitEvaluator<BackendT, GradientAndHessian, CriterionT> alone_;
  Buffer<TreeFacts, BackendT> facts_{*context_};
  Buffer<Scales<2>, BackendT> scales_{*context_};
  Buffer<std::int32_t, BackendT> lists_{*context_}, shortlists_{*context_};
  Buffer<Split<2>, BackendT> splits_{*context_};
  Buffer<std::uint32_t, BackendT> sets_{*context_};
};

}  // namespace hedgerow::inline v1::detail
