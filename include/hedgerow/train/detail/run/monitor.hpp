// Watching a run: validation rows, their scores, and early stopping.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/train/detail/run/best_round.hpp>
#include <hedgerow/train/detail/run/training_set.hpp>
#include <hedgerow/train/detail/run/validation_rows.hpp>

namespace hedgerow::inline v1::detail {

/// Every call is collective.
template <Backend BackendT>
class Monitor {
 public:
  /// Bins the validation rows, and gives them the forest's margins.
  ///
  /// A continued model's best round still counts if the watched rows give it the same score. Otherwise they, or the
  /// metric, are not those that it was watched on. The rounds that its predictions leave out are kept only if that
  /// watch has yet to end, as in a checkpoint.
  Monitor(const TrainerConfig<BackendT>& config, const FitOptions& options, TrainingSet<BackendT>& training,
          const BinLayout<BackendT>& layout, Forest& forest)
      : config_(&config),
        training_(&training),
        scores_training_(options.score_training),
        patience_(options.early_stopping_rounds),
        tolerance_(options.early_stopping_tolerance),
        round_trees_(config.team.context()),
        predictions_(config.team.context()) {
    if (patience_ > 0) best_ = BestRound::stored_in(forest);
    if (out_of_patience(forest)) keep_best_rounds(forest);
    if (out_of_patience(forest)) best_.reset();  // its predictions use the later rounds too
    const Index until_best = best_ ? forest.round_ends[best_->round] : 0;
    for (const Validation& set : options.validation) add_set(set, layout, forest, until_best);
    if (best_ && watched().evaluate(team(), evaluation(validation_.back())) != best_->score) best_.reset();
    if (!best_) keep_best_rounds(forest);
    BestRound::store(best_, forest);
    for (ValidationRows<BackendT>& rows : validation_) {
      rows.add_unbinned(team(), forest, {until_best, length(forest.trees)});
      rows.data().release();
    }
  }

  /// Adds a round's trees, as they were grown on the page, and scores the result. Notes in the forest whether this
  /// round is the best. `weights` are those of all the trees, if they can change.
  std::vector<Score> score_round(std::span<const Tree> grown, std::span<const float> weights, Forest& forest) {
    if (needs_trees()) add_round(grown, weights);
    if (scores_training_) training_->rows().weigh(weights);
    std::vector<Score> scores;
    if (scores_training_) add_scores(training_->rows(), scores);
    for (ValidationRows<BackendT>& rows : validation_) add_scores(rows, scores);
    if (patience_ > 0) {
      best_ =
          BestRound::after(best_, {forest.rounds() - 1, scores.back().value}, watched().higher_is_better(), tolerance_);
      BestRound::store(best_, forest);
    }
    return scores;
  }

  /// Not collective, nor is the next.
  bool needs_trees() const { return !validation_.empty(); }
  bool out_of_patience(const Forest& forest) const { return best_ && best_->outlasts(patience_, forest.rounds()); }

  /// Not collective. It lasts until the next call.
  Evaluation evaluation(ScoredRows<BackendT>& rows) {
    return rows.evaluation(team().context(), *config_->task, predictions_);
  }

 private:
  const Team<BackendT>& team() const { return config_->team; }
  const AnyMetric<BackendT>& watched() const { return config_->metrics.back(); }

  void add_set(const Validation& set, const BinLayout<BackendT>& layout, const Forest& forest, Index trees) {
    ValidationRows<BackendT>& rows =
        validation_.emplace_back(team(), set, *training_->columns(), layout, config_->objective, training_->planner());
    rows.agree(team(), [&] {
      const Index given = rows.targets().labels.columns, expected = training_->rows().targets().labels.columns;
      require(given == expected, "there are ", given, " columns of labels where ", expected, " are expected");
    });
    rows.start(team(), forest);
    if (training_->rows().allows_reweighing()) rows.allow_reweighing(team().context());
    rows.add_unbinned(team(), forest, {0, trees});
  }

  void add_round(std::span<const Tree> grown, std::span<const float> weights) {
    const Categories& categories = training_->coding().schema().categories;
    if (training_->rows().allows_reweighing()) {
      for (ValidationRows<BackendT>& rows : validation_) {
        rows.keep_leaves(team().context(), rows.bins(), grown, categories);
        rows.weigh(weights);
      }
    } else {
      const PackedView packed = round_trees_.upload(grown, categories);
      for (ValidationRows<BackendT>& rows : validation_) rows.add(team().context(), packed);
    }
  }

  void add_scores(ScoredRows<BackendT>& rows, std::vector<Score>& scores) {
    const Evaluation seen = evaluation(rows);
    for (const AnyMetric<BackendT>& metric : config_->metrics)
      scores.push_back({rows.name(), std::string(metric.name()), metric.evaluate(team(), seen).to_double()});
  }

  const TrainerConfig<BackendT>* config_;
  TrainingSet<BackendT>* training_;
  bool scores_training_;
  Index patience_;
  double tolerance_;
  HostArray<ValidationRows<BackendT>> validation_;
  std::optional<BestRound> best_;
  RoundTrees<BackendT> round_trees_;
  Buffer<float, BackendT> predictions_;
};

}  // namespace hedgerow::inline v1::detail
