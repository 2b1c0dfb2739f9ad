// From the records of the trees that grew together to trees with their final leaves: the stage `leaves`.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/detail/growth/category_sets.hpp>
#include <hedgerow/tree/detail/growth/finished_tree.hpp>
#include <hedgerow/tree/detail/growth/stage_calls.hpp>
#include <hedgerow/tree/detail/vector/leaves.hpp>

namespace hedgerow::inline v1::detail {

template <Backend BackendT, class Estimator>
class TreeFinisher {
 public:
  TreeFinisher(const Team<BackendT>& team, Estimator estimator) : team_(team), estimator_(std::move(estimator)) {}

  bool estimates_leaves() const { return changes_leaves(estimator_); }

  void clear() {
    trees_.clear();
    leaves_.reset(0);
  }

  /// Brings the records to the host. `make` and `settle_leaves` follow, and all three block. `meanwhile` is as for a
  /// download.
  void fetch(const Buffer<NodeRecord, BackendT>& records, FunctionRef<> meanwhile) {
    records_.resize(records.size());
    context().download(records.data(), records.size(), records_.data(), meanwhile);
  }

  void make(Index trees, CategorySets<BackendT>& category_sets, const LeafLimit& limit,
            std::span<const FeatureBins> features) {
    auto sets = category_sets.take(records_);
    const std::span<const NodeRecord> records(records_.data(), records_.size());
    team_.on_all([&] {
      for (Index tree = 0; tree < trees; ++tree)
        check_sets(trees_.emplace_back(records, tree, trees, sets, limit).tree, features);
    });
  }

  /// Collective. Gives the leaves their final values, both in the trees and in the nodes' records.
  template <class Nodes, class Partitioners, class Gradients, class StatisticT, class CriterionT>
  void settle_leaves(Nodes& nodes, Partitioners& partitioners, const Gradients& gradients, const Parameters& parameters,
                     const NodeValues<StatisticT, CriterionT>& values) {
    if constexpr (std::same_as<StatisticT, GradientAndHessian>) {
      if (gradients.outputs() > 1) return settle_vectors(nodes, partitioners, gradients, values);
    }
    bool corrected = false;
    for (Index tree = 0; tree < length(trees_); ++tree) {
      if (estimates_leaves())
        estimate(trees_[tree], gradients.in_leaves(tree, find_leaves(partitioners, tree)), nodes, values.eta);
      trees_[tree].fill_light_leaves(parameters.monotone_constraints);
      team_.on_all([&] { check_values(trees_[tree].tree); });
      partitioners.note_splits(trees_[tree].tree);
      corrected = trees_[tree].correct(records_) || corrected;
    }
    if (!corrected) return;
    context().copy(records_.data(), length(records_), nodes.records().data());
    context().synchronize();
  }

  /// Adds one of the trees to the margins of its outputs. Unless its leaves are estimated or are vectors, that may come
  /// before the trees are made.
  template <class Partitioners>
  void add_values(Partitioners& partitioners, const NodeRecord* records, Index tree, std::span<float> margins) {
    if (length(margins) > partitioners.rows()) return vectors_.add(leaves_.span(), margins);
    partitioners.add_values(records, tree, margins.data());
  }

  void move_to(std::vector<Tree>& grown) {
    for (FinishedTree& finished : trees_) grown.push_back(std::move(finished.tree));
    clear();
  }

  void require_tree() const { require(!trees_.empty(), "there is no tree: call grow first"); }

  // These are for a tree that grew alone.

  FinishedTree& first() { return trees_[0]; }
  const FinishedTree& first() const { return trees_[0]; }

  template <class Partitioners>
  std::span<const std::int32_t> leaves(Partitioners& partitioners) {
    return leaves_.size() < partitioners.rows() ? find_leaves(partitioners, 0) : leaves_.span();
  }

 private:
  DeviceContext<BackendT>& context() const { return team_.context(); }

  /// An estimator is asked about each output in turn.
  template <class Nodes, class Partitioners, class Gradients, class Values>
  void settle_vectors(const Nodes& nodes, Partitioners& partitioners, const Gradients& gradients,
                      const Values& values) {
    FinishedTree& finished = trees_[0];
    const TreeRows rows = gradients.in_leaves(0, find_leaves(partitioners, 0));
    vectors_.fit(finished, rows, gradients.outputs(), gradients.weighted_rows(), values, nodes.all().data());
    for (Index output = 0; estimates_leaves() && output < gradients.outputs(); ++output) {
      vectors_.revise(finished.tree, output,
                      [&] { estimate(finished, gradients.of_output(rows, output), nodes, values.eta); });
    }
    vectors_.finish(finished.tree, estimates_leaves());
    team_.on_all([&] { check_values(finished.tree); });
    partitioners.note_splits(finished.tree);
  }

  template <class Nodes>
  void estimate(FinishedTree& finished, const TreeRows& rows, const Nodes& nodes, double eta) {
    const std::vector<double> values = estimator_.leaf_values(team_, finished.tree, rows);
    if (values.empty()) return;
    const auto all = download(context(), nodes.all());
    team_.on_all(
        [&] { finished.take_values(values, eta, [&](std::size_t place) { return all[finished.id_of(place)]; }); });
  }

  template <class Partitioners>
  std::span<const std::int32_t> find_leaves(Partitioners& partitioners, Index tree) {
    HostArray<std::int32_t> places(records_.size());
    trees_[tree].for_each_id([&](std::int32_t id, std::int32_t place) { places[id] = place; });
    leaves_.reset(partitioners.rows());
    partitioners.find_leaves(Buffer<std::int32_t, BackendT>(context(), places).data(), tree, leaves_.data());
    return leaves_.span();
  }

  Team<BackendT> team_;
  Estimator estimator_;
  VectorLeaves<BackendT> vectors_{team_};
  HostArray<NodeRecord> records_;
  HostArray<FinishedTree> trees_;
  Buffer<std::int32_t, BackendT> leaves_{context()};  // empty until they are asked for
};

}  // namespace hedgerow::inline v1::detail
