// A grower that grows nothing: it keeps the splits of a forest, and fits their leaves to other rows.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/model/apply.hpp>
#include <hedgerow/model/detail/node_order.hpp>
#include <hedgerow/tree/detail/growth/refit_nodes.hpp>
#include <hedgerow/tree/grower.hpp>

namespace hedgerow::inline v1 {

/// It satisfies GrowsTrees. `grow` gives the forest's tree for `options.round` and `options.tree`, with the values,
/// covers and gains that it would have had on these rows. The pages must have the cuts of `cuts_of(forest)`, or more.
template <Backend BackendT, Statistic StatisticT = GradientAndHessian,
          Criterion<StatisticT::channels> CriterionT = NewtonGain, class LeafStage = LeavesByParameters>
class Refitter {
  static constexpr int channels = StatisticT::channels;

 public:
  Refitter(const StageSetup<BackendT, StatisticT, CriterionT>& setup, Forest forest, const LeafStage& leaves = {})
      : setup_(setup), forest_(std::move(forest)), leaf_estimator_(make_stage(leaves, setup)) {
    detail::check_criterion<CriterionT, channels>();
    detail::check_parameters(setup.parameters);
    require(setup.parameters.min_data_in_leaf <= 1,
            "a refit keeps every split, so it cannot keep to min_data_in_leaf: leave it out");
    require(setup.parameters.multi_strategy == MultiStrategy::one_output_per_tree,
            "a refit is not supported with multi_strategy=multi_output_tree");
    detail::check_forest(forest_);
    for (const Tree& tree : forest_.trees) {
      require(tree.vector_values.empty() && tree.weight == 1,
              "a model with vector leaves or dropout cannot be refitted");
    }
  }

  /// Collective, and blocks.
  Tree grow(const AnyPages<BackendT>& pages, std::span<const GradientPair> gradients, const TreeOptions& options = {});

  void add_leaf_values(std::span<float> margins) {
    require(detail::length(margins) == leaves_.size(), "the tree has ", leaves_.size(), " rows, not ", margins.size());
    context().check_readable(margins.data(), "the margins");
    context().for_each_share(leaves_.size(), detail::AddLeafValue{records_.data(), positions(), margins.data()});
  }

 private:
  DeviceContext<BackendT>& context() const { return setup_.context(); }

  Positions positions() { return Positions{leaves_.size(), reinterpret_cast<std::uint8_t*>(leaves_.data()), 4}; }

  Tree tree_for(const TreeOptions& options) const {
    const auto round =
        detail::trees_in(RoundRange(options.round, options.round + 1), forest_.round_ends, forest_.rounds());
    require(options.tree >= 0 && round.begin + options.tree < round.end, "round ", options.round,
            " of the model has no tree ", options.tree);
    return detail::in_canonical_order(forest_.trees[round.begin + options.tree]);
  }

  /// Collective. Returns each leaf's totals over all ranks. Those of the other nodes are zero.
  Buffer<Totals<channels>, BackendT> sum_leaves(Index nodes) {
    const Quantiser<BackendT, StatisticT>& quantiser = gradients_.quantiser();
    const Index rows = leaves_.size(), copies = detail::max<Index>(1, detail::min<Index>(rows / (16 * nodes), 64));
    Buffer<Totals<channels>, BackendT> sums(context(), copies * nodes);
    const std::span<std::int64_t> numbers = detail::flatten(sums.span());
    const auto add = [&](const Quantised<channels>* words) {
      context().for_each_share(
          rows, detail::AddToLeaves<BackendT, channels>{leaves_.data(), words, sums.data(), copies, nodes});
    };
    context().fill(numbers, 0);
    add(quantiser.rows().data());
    for (const detail::LowWords<channels>& words : quantiser.low_words()) {
      context().for_each(detail::length(numbers), detail::ShiftLeft{numbers.data(), words.bits});
      add(words.rows);
    }
    context().for_each(nodes * channels, detail::AddCopies{numbers.data(), copies, nodes * channels});
    setup_.team.all_reduce(numbers.first(nodes * channels), Reduction::sum, BackendT::memory);
    return sums;
  }

  /// Gives the tree its values, covers and gains. Returns its nodes as a grower has them, with their monotone bounds.
  detail::HostArray<Node<channels>> refit(Tree& tree, const detail::NodeValues<StatisticT, CriterionT>& values,
                                          const int* directions) {
    const Index size = detail::length(tree.nodes);
    Buffer<Totals<channels>, BackendT> sums = sum_leaves(size);
    Buffer<Node<channels>, BackendT> nodes(context(), size);
    Buffer<TreeNode, BackendT> refitted(context(), tree.nodes);
    context().for_each(1, detail::RefitNodes<StatisticT, CriterionT>{values, directions, size, sums.data(),
                                                                     nodes.data(), refitted.data()});
    context().copy(refitted.data(), size, tree.nodes.data());
    return detail::download(context(), nodes);
  }

  /// Takes the estimator's values. A leaf that is too light keeps the value that it was given from its parent's rows.
  void estimate_leaves(Tree& tree, const detail::HostArray<Node<channels>>& nodes, double eta) {
    const std::vector<double> values =
        leaf_estimator_.leaf_values(setup_.team, tree, gradients_.in_leaves(0, leaves_.span()));
    if (values.empty()) return;
    Tree estimated = tree;
    setup_.team.on_all(
        [&] { detail::set_leaf_values(estimated, values, eta, [&](std::size_t at) { return nodes[at]; }); });
    tree.nodes[0] = estimated.nodes[0];
    for (std::size_t at = 1; at < tree.nodes.size(); ++at) {
      const float cover = tree.nodes[at].cover;
      const std::int32_t parent = nodes[at].parent;
      const bool borrows = nodes[at].totals == nodes[parent].totals && cover < tree.nodes[parent].cover;
      if (!borrows && cover >= setup_.parameters.min_child_weight) tree.nodes[at] = estimated.nodes[at];
    }
  }

  StageSetup<BackendT, StatisticT, CriterionT> setup_;
  Forest forest_;
  MadeBy<LeafStage, StageSetup<BackendT, StatisticT, CriterionT>> leaf_estimator_;
  detail::TreeGradients<BackendT, StatisticT> gradients_{setup_.team, setup_.parameters, setup_.statistic};
  Buffer<std::int32_t, BackendT> leaves_{context()};
  Buffer<detail::NodeRecord, BackendT> records_{context()};
};

// Defined apart, so that `extern template` keeps it from being compiled again.

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT, class LeafStage>
Tree Refitter<BackendT, StatisticT, CriterionT, LeafStage>::grow(const AnyPages<BackendT>& pages,
                                                                 std::span<const GradientPair> gradients,
                                                                 const TreeOptions& options) {
  const Parameters& parameters = setup_.parameters;
  const double eta = options.eta.value_or(parameters.eta);
  detail::check_amount("eta", eta);
  detail::check_against_features(parameters, pages.layout());
  const detail::Constraints<BackendT> constraints(context(), parameters, detail::length(pages.layout().features()));
  const detail::TreeKeys random(parameters.seed, options);
  const detail::TreeTask task{gradients, options};
  gradients_.take(pages.rows(), {&task, 1});

  Tree tree;
  leaves_.reset(pages.rows());
  setup_.team.agree([&] {
    tree = tree_for(options);
    find_leaves(context(), tree, pages, leaves_.span());
  });
  const detail::NodeValues<StatisticT, CriterionT> values{setup_.criterion, setup_.regularisation(),
                                                          TreeInfo{options.round, random.nodes}, eta,
                                                          gradients_.quantiser().scales()};
  const auto nodes = refit(tree, values, constraints.directions());
  if (detail::changes_leaves(leaf_estimator_)) estimate_leaves(tree, nodes, eta);
  setup_.team.on_all([&] { detail::check_values(tree); });

  detail::HostArray<detail::NodeRecord> records;
  for (const TreeNode& node : tree.nodes) records.push_back(detail::NodeRecord{node});
  records_ = Buffer(context(), records);
  return tree;
}

}  // namespace hedgerow::inline v1
