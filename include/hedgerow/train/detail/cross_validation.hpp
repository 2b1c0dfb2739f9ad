// Cross-validation. A fold's run has all the rows and gives its own weight zero, so its margins for them are already
// the predictions of a model that never saw them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <hedgerow/train/detail/folds.hpp>
#include <hedgerow/train/detail/run/run.hpp>

namespace hedgerow::inline v1::detail {

inline Score mean_and_deviation(std::string_view metric, const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  Real sum = 0, squares = 0;
  for (const double value : values) sum += value;
  for (const double value : values) squares += (value - sum / count) * (value - sum / count);
  return {"valid", std::string(metric), (sum / count).to_double(), sqrt(squares / count).to_double()};
}

/// Collective.
template <Backend BackendT>
double score_fold(const TrainerConfig<BackendT>& config, const AnyMetric<BackendT>& metric, Evaluation rows,
                  std::span<const float> held_out, int fold) {
  rows.targets.weights = held_out;
  // A classifier's groups are there to make the folds, and must not turn its AUC into that of a ranking.
  if (!config.task->objective.starts_with("rank:") && metric.name().starts_with("auc")) rows.targets.group_starts = {};
  try {
    return metric.evaluate(config.team, rows).to_double();
  } catch (const InputError& error) {
    const std::string message =
        join("in fold ", fold, " (counting from 0), ", error.what(), ". If the fold is too small, use fewer");
    if (dynamic_cast<const RaisedOnAll*>(&error) != nullptr) throw Agreed<InputError>(message);
    throw InputError(message);
  }
}

/// Collective. `begin(data, forest, run)` makes a run. The folds advance together, so that their mean can stop them.
template <Backend BackendT>
CrossValidation cross_validate(const TrainerConfig<BackendT>& config, const Dataset& data, Index rounds,
                               const FoldOptions& options,
                               FunctionRef<const Dataset&, Forest&, std::unique_ptr<Run<BackendT>>&> begin) {
  const Team<BackendT>& team = config.team;
  team.agree([&] {
    require(!config.metrics.empty(), "cross-validation needs a metric");
    require(!data.bins.schema || !data.bins.schema->coding.has_statistics(),
            "these bins hold statistics of the labels that each fold would hold out: give the features instead");
  });
  const Folds<BackendT> folds(config, data, EqualFolds{options.folds});
  std::vector<Forest> forests(options.folds);
  HostArray<std::unique_ptr<Run<BackendT>>> runs;
  std::vector<Buffer<float, BackendT>> held_out;
  for (int fold = 0; fold < options.folds; ++fold) {
    begin(reweighted(data, folds.weights(fold, false)), forests[fold], runs.emplace_back());
    held_out.push_back(Buffer(team.context(), folds.weights(fold, true)));
  }

  CrossValidation result{folds.folding()};
  std::optional<BestRound> best;
  for (Index round = 0; round < rounds; ++round) {
    HostArray<Evaluation> rows;
    for (int fold = 0; fold < options.folds; ++fold) {
      if (round > 0) runs[fold]->drop_trees(forests[fold]);
      runs[fold]->compute_gradients(forests[fold]);
      runs[fold]->grow_round(forests[fold]);
      rows.push_back(runs[fold]->end_round_of_fold());
    }
    std::vector<Score>& scores = result.rounds.emplace_back();
    for (const AnyMetric<BackendT>& metric : config.metrics) {
      std::vector<double> values(options.folds);
      for (int fold = 0; fold < options.folds; ++fold) {
        values[fold] = score_fold(config, metric, rows[fold], held_out[fold].span(), fold);
      }
      scores.push_back(mean_and_deviation(metric.name(), values));
    }
    best = BestRound::after(best, {round, scores.back().value}, config.metrics.back().higher_is_better(),
                            options.early_stopping_tolerance);
    result.best_round = best->round;
    if (report(team, options, {round + 1, scores}) || best->outlasts(options.early_stopping_rounds, round + 1)) break;
  }
  return result;
}

}  // namespace hedgerow::inline v1::detail
