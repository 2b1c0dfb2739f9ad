// Cross-validation. A fold's run has all the rows and gives its own weight zero, so its margins for them are already
// the predictions of a model that never saw them.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/train/detail/run/run.hpp>

namespace hedgerow::inline v1::detail {

/// Where a shuffle of `count` items puts one, found without the others: a Feistel network permutes the numbers of an
/// even width, and is applied again while the result is out of range.
inline Index shuffled(Index item, Index count, RandomKey random) {
  const int half = (static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) + 1) / 2;
  const Index size = Index{1} << half;
  do {
    for (int step = 0; step < 6; ++step)
      item = item % size * size + (item / size ^ random[step][item % size].below(size));
  } while (item >= count);
  return item;
}

/// Which fold each of a rank's rows is in. It depends on their order over the ranks, and not on where the ranks part.
template <Backend BackendT>
class Folds {
 public:
  /// Collective.
  Folds(const TrainerConfig<BackendT>& config, const Dataset& data, int folds) {
    const Team<BackendT>& team = config.team;
    const ScoredRows<BackendT> rows(team, "train", data, config.objective);
    const Targets targets = rows.targets();
    weights_ = team.context().download(targets.weights);
    weights_.resize(targets.rows(), 1);
    const std::string_view name = config.task->objective;
    const bool classifies = (name.starts_with("binary:") || config.task->multiclass()) && targets.labels.columns == 1;
    const bool grouped = team.all_reduce(targets.groups(), Reduction::max) > 0;
    folding_ = grouped ? Folding::by_group : classifies ? Folding::stratified : Folding::random;
    const Index strata = folding_ == Folding::stratified ? max(2, rows.outputs()) : 1;
    deal(team, units_of(team.context(), targets, strata), strata, folds, RandomKey(config.parameters.seed)[no_round]);
  }

  Folding folding() const { return folding_; }

  /// The rows' weights, with zero for those outside the fold, or for those in it.
  std::vector<float> weights(int fold, bool inside) const {
    std::vector<float> masked = weights_;
    for (std::size_t row = 0; row < masked.size(); ++row)
      masked[row] *= (fold_of_[row] == fold) == inside ? 1.0F : 0.0F;
    return masked;
  }

 private:
  static constexpr std::uint64_t no_round = UINT64_MAX;  // a key that training never uses

  /// A row or a group that has weight.
  struct Unit {
    Index begin, end, stratum;
  };

  HostArray<Unit> units_of(DeviceContext<BackendT>& context, const Targets& targets, Index strata) const {
    const std::vector<Index> starts = context.download(targets.group_starts);
    const auto labels = context.download(std::span<const float>(targets.labels.data, strata > 1 ? targets.rows() : 0));
    HostArray<Unit> units;
    for (Index at = 0; at < (starts.empty() ? targets.rows() : targets.groups()); ++at) {
      const Index begin = starts.empty() ? at : starts[at], end = starts.empty() ? at + 1 : starts[at + 1];
      if (*std::max_element(weights_.begin() + begin, weights_.begin() + end) == 0) continue;
      const Real nearest = labels.empty() ? 0 : clamp(labels[at], 0, static_cast<double>(strata - 1));
      units.push_back({begin, end, round_to_integer(nearest)});
    }
    return units;
  }

  /// The strata are shuffled and put end to end, and then dealt in turn, so that each fold has its share of every one.
  void deal(const Team<BackendT>& team, const HostArray<Unit>& units, Index strata, int folds, RandomKey random) {
    std::vector<Index> mine(strata), next(strata), sizes(strata), starts(strata + 1);
    for (const Unit& unit : units) ++mine[unit.stratum];
    const std::vector<Index> all = team.all_gather(mine);
    for (Index at = 0; at < length(all); ++at) {
      sizes[at % strata] += all[at];
      if (at / strata < team.collective().rank()) next[at % strata] += all[at];
    }
    std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
    team.on_all([&] {
      require(folds >= 2 && folds <= starts.back(), "cannot make ", folds, " folds of ", starts.back(),
              folding_ == Folding::by_group ? " groups" : " rows", ": use at least 2, and at most one for each");
    });
    fold_of_.assign(weights_.size(), -1);
    for (const auto [begin, end, stratum] : units) {
      const Index place = starts[stratum] + shuffled(next[stratum]++, sizes[stratum], random[stratum]);
      std::fill(fold_of_.begin() + begin, fold_of_.begin() + end, static_cast<int>(place % folds));
    }
  }

  Folding folding_ = Folding::random;
  std::vector<float> weights_;
  std::vector<int> fold_of_;
};

/// The same rows with other weights, which must outlive the result.
inline Dataset reweighted(const Dataset& data, const std::vector<float>& weights) {
  Dataset result = data;
  if (!data.batches) {
    result.weights = weights;
    return result;
  }
  result.batches = [&](const std::function<void(const Batch&)>& visit) {
    Index first = 0;
    data.batches([&](Batch batch) {
      const Index rows = std::clamp<Index>(batch.features.rows(), 0, length(weights) - first);
      batch.weights = InputView(weights).slice(std::exchange(first, first + rows), rows);
      visit(batch);
    });
  };
  return result;
}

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
  const Folds<BackendT> folds(config, data, options.folds);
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
    best = BestRound::after(best, {round, scores.back().value}, config.metrics.back().higher_is_better());
    result.best_round = best->round;
    if (report(team, options, {round + 1, scores}) || best->outlasts(options.early_stopping_rounds, round + 1)) break;
  }
  return result;
}

}  // namespace hedgerow::inline v1::detail
