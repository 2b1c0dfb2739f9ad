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

  /// The first of three steps, which all block. `meanwhile` is as for a download.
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

  /// Collective. The nodes' records get the values too.
  template <class Nodes, class Partitioners, class Gradients>
  void settle_leaves(Nodes& nodes, Partitioners& partitioners, const Gradients& gradients, const Parameters& parameters,
                     double eta) {
    bool corrected = false;
    for (Index tree = 0; tree < length(trees_); ++tree) {
      if (estimates_leaves())
        estimate(trees_[tree], gradients.in_leaves(tree, find_leaves(partitioners, tree)), nodes, eta);
      trees_[tree].fill_light_leaves(parameters.monotone_constraints);
      team_.on_all([&] { check_values(trees_[tree].tree); });
      partitioners.note_splits(trees_[tree].tree);
      corrected = trees_[tree].correct(records_) || corrected;
    }
    if (!corrected) return;
    context().copy(records_.data(), length(records_), nodes.records().data());
    context().synchronize();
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
  HostArray<NodeRecord> records_;
  HostArray<FinishedTree> trees_;
  Buffer<std::int32_t, BackendT> leaves_{context()};  // empty until they are asked for
};

}  // namespace hedgerow::inline v1::detail
