// A run's binning and grower, behind one virtual call for each round. So a run is compiled once for a backend, whatever
// the trainer's policies and stages are.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/model/detail/node_order.hpp>
#include <hedgerow/train/binning.hpp>
#include <hedgerow/tree/grower.hpp>

namespace hedgerow::inline v1::detail {

/// All calls but `layout` and `histogram_bytes` are collective.
template <Backend BackendT>
class TreeSource {
 public:
  virtual ~TreeSource() = default;

  /// It has every cut that any round may use.
  virtual const BinLayout<BackendT>& layout() const = 0;

  /// Lets the grower check its parameters against that.
  virtual void prepare() = 0;

  /// The pages that the round's trees are grown on.
  virtual AnyPages<BackendT> begin_round(MatrixView<const GradientPair> gradients) = 0;

  /// Grows a tree for each task, and adds it to any margins that the task has.
  virtual void add_trees(std::span<const TreeTask> to_grow, std::vector<Tree>& grown) = 0;

  virtual Index histogram_bytes() const = 0;
};

/// It is given the training rows and the parameters by the page's columns, and sets its last argument.
template <Backend BackendT>
using MakeTreeSource =
    FunctionRef<const TrainingRows<BackendT>&, const Parameters&, std::unique_ptr<TreeSource<BackendT>>&>;

template <class GrowerT, class BackendT>
concept Prepares = requires(GrowerT grower, const BinLayout<BackendT>& layout) { grower.prepare(layout); };
template <class GrowerT>
concept CountsBytes = requires(const GrowerT grower) { grower.histogram_bytes(); };

template <class GrowerT>
inline constexpr bool is_shipped = false;
template <Backend BackendT, class StatisticT, class CriterionT, class StagesT>
inline constexpr bool is_shipped<Grower<BackendT, StatisticT, CriterionT, StagesT>> = true;

/// A tree is walked and decoded later, so one from a user's grower must be sound.
template <Backend BackendT>
void check_grown(Tree& tree, const BinLayout<BackendT>& layout) {
  require(tree.vector_values.empty(),
          "a grower gave a tree with vector leaves, where one for a single output is wanted");
  tree.output = 0;
  check_tree(tree, 0, length(layout.features()), 1);
  tree = in_canonical_order(tree);
  for (const TreeNode& node : tree.nodes) {
    if (node.is_leaf()) continue;
    const FeatureBins bins = layout.features()[node.feature];
    const bool fits = node.is_categorical()
                          ? bins.categorical && tree.category_sets[node.categories].back() < bins.codes - 1
                          : !bins.categorical || node.threshold < 0;
    if (!fits) throw InputError(join("a grower's tree has a split that does not fit ", layout.describe(node.feature)));
  }
}

template <Backend BackendT, class Bins, class GrowerT>
class TreesOf final : public TreeSource<BackendT> {
 public:
  /// The grower comes first, so that wrong parameters are refused before any work on the rows.
  template <class MakeGrower, class MakeBins>
  TreesOf(const MakeGrower& make_grower, const MakeBins& make_bins) : grower_(make_grower()), bins_(make_bins()) {}

  const BinLayout<BackendT>& layout() const override { return bins_.layout(); }

  void prepare() override {
    if constexpr (Prepares<GrowerT, BackendT>) grower_.prepare(bins_.layout());
  }

  AnyPages<BackendT> begin_round(MatrixView<const GradientPair> gradients) override {
    pages_ = &bins_.for_round(gradients);
    return *pages_;
  }

  void add_trees(std::span<const TreeTask> to_grow, std::vector<Tree>& grown) override {
    if constexpr (is_shipped<GrowerT>) {
      grower_.add_trees(*pages_, to_grow, grown);
    } else {
      for (const TreeTask& task : to_grow) {
        require(task.options.outputs == 1,
                "multi_strategy=multi_output_tree is not supported with a grower of your own");
        {
          const auto scope = task.options.begin<BackendT>(TimedStage::grower);
          grown.push_back(grower_.grow(*pages_, task.gradients, task.options));
          check_grown(grown.back(), pages_->layout());
        }
        const auto scope = task.options.begin<BackendT>(TimedStage::leaves);
        if (length(task.margins) == pages_->rows()) grower_.add_leaf_values(task.margins);
      }
    }
  }

  Index histogram_bytes() const override {
    if constexpr (CountsBytes<GrowerT>) {
      return grower_.histogram_bytes();
    } else {
      return 0;
    }
  }

 private:
  GrowerT grower_;
  Bins bins_;
  const PagesOf<Bins>* pages_ = nullptr;
};

template <class Stage, class Setup, class StagesT>
concept TakesStages = requires(const Stage stage, const Setup& setup, const StagesT& stages) {
  stage.make(setup, stages.level_by_level());
};

/// What the stage `grower` makes.
template <Backend BackendT, class StatisticT, class CriterionT, class StagesT>
auto make_grower(const StageSetup<BackendT, StatisticT, CriterionT>& setup, const StagesT& stages) {
  using Stage = decltype(StagesT::grower);
  if constexpr (TakesStages<Stage, StageSetup<BackendT, StatisticT, CriterionT>, StagesT>) {
    return stages.grower.make(setup, stages.level_by_level());
  } else {
    static_assert(
        std::same_as<decltype(stages.level_by_level()), Stages<>>,
        "this grower would ignore the other stages that are replaced: let it take them with make(setup, stages)");
    return make_stage(stages.grower, setup);
  }
}

}  // namespace hedgerow::inline v1::detail
