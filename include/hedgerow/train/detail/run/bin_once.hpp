// Binning features apart from a run, for many runs to share.
#pragma once

#include <memory>

#include <hedgerow/train/detail/run/training_set.hpp>
#include <hedgerow/train/detail/run/validation_rows.hpp>

namespace hedgerow::inline v1::detail {

/// Collective. Keeps the last matrix that `prepare` makes.
template <Backend BackendT>
BinnedFeatures bin_training_rows(const TrainerConfig<BackendT>& config, const Dataset& data,
                                 FunctionRef<const TrainingRows<BackendT>&, const Parameters&> prepare) {
  config.team.agree([&] { require(!data.bins, "the features are binned already"); });
  TrainingSet<BackendT> training(config, data);
  BinningMemo<BackendT> memo{.records = true};
  training.bin(prepare, {}, &memo);
  config.team.on_all(
      [&] { require(memo.matrix != nullptr, "the binning policy made no matrix with TrainingRows::bin"); });
  BinnedSchema columns = *training.columns();
  columns.sketched_bins = memo.sketched_bins;
  columns.statistics = statistics_fingerprint(columns.coding, config, training.rows());
  BinnedFeatures bins(*memo.matrix);
  bins.schema = std::make_shared<BinnedSchema>(std::move(columns));
  return bins;
}

/// Collective.
template <Backend BackendT>
BinnedFeatures bin_validation_rows(const TrainerConfig<BackendT>& config, const Dataset& data,
                                   const BinnedFeatures& training) {
  const BinLayout<BackendT>* layout = nullptr;
  config.team.agree([&] {
    require(!data.bins, "the features are binned already");
    require(training.schema != nullptr, "the training bins must be a trainer's: make them with trainer.bin(data)");
    layout = &matrix_of(config.team.context(), training).layout();
  });
  // Only the number of the training rows matters here, whose state is still to come.
  const Targets like_training{.labels = MatrixView<const float>{.rows = training.rows()}};
  const Validation set{"valid", data};
  PagePlanner planner =
      MemoryPlan<BackendT>(config, like_training, 1, RunExtras{.validation = {&set, 1}}).planner(layout->view().cells);
  const ValidationRows<BackendT> rows(config.team, set, *training.schema, *layout, config.objective, planner);
  BinnedFeatures bins(rows.bins());
  bins.schema = training.schema;
  return bins;
}

}  // namespace hedgerow::inline v1::detail
