// A set of rows during training: its targets, and its margins under the trees so far.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/data/page_source.hpp>
#include <hedgerow/model/detail/predict/margins.hpp>
#include <hedgerow/model/detail/predict/packed_trees.hpp>
#include <hedgerow/objective/any_objective.hpp>
#include <hedgerow/train/detail/run/kept_leaves.hpp>
#include <hedgerow/train/detail/run/shared_schema.hpp>
#include <hedgerow/train/options.hpp>

namespace hedgerow::inline v1::detail {

template <Backend BackendT>
class ScoredRows {
 public:
  /// Collective: a fault in any rank's rows is raised on all.
  ScoredRows(const Team<BackendT>& team, std::string name, const Dataset& data, const AnyObjective<BackendT>& objective,
             NarrowingCheck* narrowing = nullptr)
      : name_(std::move(name)), margins_(team.context()) {
    agree(team, [&] { data_.emplace(team.context(), data, narrowing); });
    place_among_ranks(team, data_->target_columns(), name_);
    agree(team, [&] {
      if (targets().labels.columns == 0) return;  // no rank has rows
      outputs_ = objective.outputs(targets().labels.columns);
      objective.check(team.context(), targets());
      const Index given = base_margin().columns;
      require(given == 0 || given == outputs_, "base_margin has ", given, " columns, but the model has ", outputs_,
              " outputs: give one for each");
    });
    data_->target_columns().scale_up_small_weights(team);
    const Index rows = team.all_reduce(targets().rows(), Reduction::max);
    const Real weight = total_weight(team, targets());
    team.on_all([&] {
      require(weight > 0, "in the '", name_, "' data, there ",
              rows == 0 ? "are no rows" : "are only rows of weight zero: give at least one a positive weight");
    });
  }

  const std::string& name() const { return name_; }
  CheckedData<BackendT>& data() { return *data_; }
  Targets targets() const { return data_->targets(); }
  MatrixView<const float> base_margin() { return data_->target_columns().base_margin(); }
  int outputs() const { return outputs_; }

  /// An output's margins are contiguous, since each tree updates one.
  MatrixView<float> margins() { return column_major(margins_.data(), targets().rows(), outputs_, BackendT::memory); }

  /// Collective. Whether the rows of any rank have base margins, as all then do.
  bool has_base_margin(const Team<BackendT>& team) {
    return team.all_reduce(base_margin().columns, Reduction::max) > 0;
  }

  /// Collective. Sets the margins to those before the forest's first tree.
  void start(const Team<BackendT>& team, const Forest& forest) {
    agree(team,
          [&] { require_base_margin(forest.needs_base_margin() && targets().rows() > 0, base_margin().columns > 0); });
    set_margins(team.context(), base_margins(team.context(), forest));
  }

  /// To a value for each output, unless the rows have base margins.
  void set_margins(DeviceContext<BackendT>& context, const Buffer<float, BackendT>& of_model) {
    margins_.reset(targets().rows() * outputs_);
    write_first_margins(context, of_model, margins());
  }

  void write_first_margins(DeviceContext<BackendT>& context, const Buffer<float, BackendT>& of_model,
                           MatrixView<float> out) {
    context.for_each(targets().rows(), SetMargins{first_margins(of_model, base_margin(), targets().rows()), out});
  }

  /// Collective. Walks the raw features through trees that were grown on other bins.
  void add_unbinned(const Team<BackendT>& team, const Forest& forest, TreeRange trees) {
    add_unbinned(team, std::span<const Tree>(forest.trees).subspan(trees.begin, trees.end - trees.begin),
                 forest.categories);
  }

  void add_unbinned(const Team<BackendT>& team, std::span<const Tree> trees, const Categories& categories) {
    if (trees.empty()) return;
    DeviceContext<BackendT>& context = team.context();
    agree(team, [&] {
      if (kept_) return keep_unbinned(context, trees, categories);
      const PackedTrees<BackendT> packed(context, Packing(trees, categories));
      for_each_batch([&](const RowBatch& batch, Index first) {
        const AddLeaves<RowBatch> add{packed.view(), batch, margins().slice(first, batch.rows)};
        context.for_each(batch.rows, add, packed.grain);
      });
      context.synchronize();
    });
  }

  /// Lets the weights of the trees that are added from here on change. It comes after `start`.
  void allow_reweighing(DeviceContext<BackendT>& context) { kept_.emplace(context, margins()); }
  bool allows_reweighing() const { return kept_.has_value(); }

  /// For such rows. Appends trees that were grown on the pages' bins, which count from the next call of `weigh`.
  void keep_leaves(DeviceContext<BackendT>& context, const AnyPages<BackendT>& pages, std::span<const Tree> trees,
                   const Categories& categories) {
    kept_->add(trees, categories, [&](const NumberedTrees& numbered) {
      pages.for_each_placed([&](const PlacedPage& page) {
        context.for_each(page.view.rows, WriteLeafNumbers<PageView>{numbered, page.view, page.first_row});
      });
    });
  }

  /// Gives the margins a weight for each tree, if the rows allow that.
  void weigh(std::span<const float> weights) {
    if (kept_) kept_->weigh(weights);
  }

  /// What a metric sees. It lasts until the margins or the scratch memory change.
  Evaluation evaluation(DeviceContext<BackendT>& context, const Task& task, Buffer<float, BackendT>& scratch) {
    if (scored_transform(task) == Transform::identity) return {targets(), margins(), margins()};
    scratch.reset(margins_.size());
    const auto predictions = column_major(scratch.data(), targets().rows(), outputs_, BackendT::memory);
    context.for_each(predictions.rows, TransformRow{scored_transform(task), margins(), predictions});
    return {targets(), predictions, margins()};
  }

  /// As Team::agree, saying which rows are meant.
  void agree(const Team<BackendT>& team, FunctionRef<> step) const {
    team.agree([&] {
      try {
        step();
      } catch (const InputError& error) {
        throw InputError(join("in the '", name_, "' data, ", error.what()));
      }
    });
  }

 private:
  void for_each_batch(FunctionRef<const RowBatch&, Index> visit) {
    Index first = 0;
    data_->for_each_batch(
        [&](const RowBatch& batch, const InputView&) { visit(batch, std::exchange(first, first + batch.rows)); });
  }

  void keep_unbinned(DeviceContext<BackendT>& context, std::span<const Tree> trees, const Categories& categories) {
    kept_->add(trees, categories, [&](const NumberedTrees& numbered) {
      for_each_batch([&](const RowBatch& batch, Index first) {
        context.for_each(batch.rows, WriteLeafNumbers<RowBatch>{numbered, batch, first}, PackedTrees<BackendT>::grain);
      });
    });
    std::vector<float> weights = kept_->weights();
    for (const Tree& tree : trees) weights.push_back(tree.weight);
    kept_->weigh(weights);
  }

  std::string name_;
  std::optional<CheckedData<BackendT>> data_;
  Buffer<float, BackendT> margins_;
  std::optional<KeptLeaves<BackendT>> kept_;
  int outputs_ = 0;
};

}  // namespace hedgerow::inline v1::detail
