// What FitOptions add to a run: a model to continue, validation, early stopping and callbacks.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/objective/detail/intercept.hpp>
#include <hedgerow/train/detail/best_round.hpp>
#include <hedgerow/train/detail/continuation.hpp>
#include <hedgerow/train/detail/run.hpp>

namespace hedgerow::inline v1::detail {

/// Collective. Raises an InputError unless the options can be met, and every rank has the same config and options.
template <Backend B>
void agree_on_options(const TrainerConfig<B>& config, std::string_view tree_method, const FitOptions& options) {
  const auto check = [&] {
    check_patience(options.early_stopping_rounds);
    require(options.early_stopping_rounds == 0 || (!options.validation.empty() && !config.metrics.empty()),
            "early_stopping_rounds needs a validation set and a metric to watch");
    std::vector<std::string> names(options.score_training ? 1 : 0, "train");
    for (const Validation& set : options.validation) names.push_back(set.name);
    check_distinct(names, "two sets of scored rows");
    if (options.from != nullptr) check_forest(*options.from);
  };
  Guidance guidance{length(options.validation), options.score_training, options.early_stopping_rounds,
                    static_cast<bool>(options.learning_rate), static_cast<bool>(options.derivatives)};
  if (options.from != nullptr) guidance.from = summary_of(*options.from);
  config.agree_on(tree_method, guidance, check);
}

/// Only a program that gives a trainer options compiles it.
template <Backend B, class P, class S, class C>
class GuidedRun final : public Run<B, P, S, C> {
  using Base = Run<B, P, S, C>;

 public:
  GuidedRun(const TrainerConfig<B>& config, const P& binning, S statistic, C criterion, const Dataset& data,
            FitOptions options)
      : Base(config, binning, statistic, criterion, data,
             options.from != nullptr ? options.from->categories : Categories{}),
        options_(std::move(options)) {}

  /// The forest must not be `options.from`.
  void begin(Forest& forest) override {
    const auto tell_binned = [&] {
      if (!options_.on_binned) return;
      context().synchronize();
      options_.on_binned();
    };
    if (options_.from == nullptr) {
      this->release_features(tell_binned);
      this->begin_anew(forest);
      if (options_.derivatives && config_.parameters.base_score.empty() && !forest.needs_base_margin())
        fit_own_intercept(forest);
      begin_validation(forest);
    } else {
      forest = continued_forest();
      this->start_training_rows(forest);
      begin_validation(forest);
      add_earlier_trees(forest);
      this->release_features(tell_binned);
    }
  }

  void compute_gradients(const Forest& forest) override {
    if (!options_.derivatives) return Base::compute_gradients(forest);
    context().synchronize();
    team().agree([&] {
      const Derivatives given = options_.derivatives(training_.margins());
      this->take_gradients(given.gradients, given.hessians);
    });
  }

  void finish_round(Forest& forest) override {
    this->grow_round(forest, learning_rate(forest.rounds()));
    if (!validation_.empty()) {
      const PackedTrees<B> packed(context(), Packing(this->grown_, coding_.schema().categories));
      for (ValidationRows<B>& rows : validation_) rows.add(context(), packed);
    }
    review_round(forest);
  }

 private:
  using Base::bins_, Base::coding_, Base::grower_, Base::config_, Base::schema_, Base::interrupted_,
      Base::out_of_patience_, Base::training_;
  using Base::context, Base::evaluation, Base::team;

  const AnyMetric<B>& watched() const { return config_.metrics.back(); }

  bool out_of_patience(const Forest& forest) const {
    return best_ && best_->outlasts(options_.early_stopping_rounds, forest.rounds());
  }

  /// The objective's intercept may be far from right for the caller's loss: a mean count, say, where that takes
  /// exp(margin). So it is a safe start only where the objective's name gives the margin a link.
  void fit_own_intercept(Forest& forest) {
    const Task& task = *config_.task;
    if (task.link == Link::gaps) return;  // its outputs are not free to move alone
    const std::vector<float> usual = margins_of(forest.base_score, task);
    const bool linked = task.link != Link::identity || task.multiclass();
    const auto derive = [&](const std::vector<float>& margins) {
      training_.set_margins(context(), Buffer(context(), margins));
      context().synchronize();
      MatrixView<GradientPair> pairs;
      team().agree([&] {
        const Derivatives given = options_.derivatives(training_.margins());
        pairs = this->copy_gradients(given.gradients, given.hessians);
      });
      return pairs;
    };
    const std::vector<float> own =
        solve_intercepts(team(), training_.targets(), linked ? usual : std::vector<float>(usual.size()), derive);
    for (std::size_t k = 0; k < own.size(); ++k) {
      // Where the two agree but for rounding, the model is the one that the objective would give.
      if (abs(own[k] - usual[k]) <= abs(usual[k]) * 0x1p-12) continue;
      forest.base_score[k] = base_score_of(task.link == Link::identity ? own[k] : clamp(own[k], -16, 80), task.link);
    }
    training_.start(team(), forest);
  }

  /// The last trees may have been grown on these very rows' statistics, as in a checkpoint.
  void add_earlier_trees(const Forest& forest) {
    HostArray<Tree> grown;
    Index others = length(forest.trees);
    for (; others > 0; --others) {
      std::optional<Tree> tree = coding_.as_grown(forest.trees[others - 1]);
      if (!tree) break;
      grown.push_back(std::move(*tree));
    }
    std::reverse(grown.begin(), grown.end());
    training_.add_unbinned(team(), forest, {0, others});
    if (grown.empty()) return;
    training_.data().recode(coding_.statistics(), schema_, folds_of(training_.targets(), config_.parameters));
    training_.add_unbinned(team(), grown, forest.categories);
  }

  Forest continued_forest() {
    Forest forest = *std::exchange(options_.from, nullptr);
    team().on_all([&] {
      check_continues(config_, forest, schema_, training_.outputs());
      adopt_categories(forest, schema_);
    });
    if (forest.feature_names.empty()) forest.feature_names = schema_.feature_names;
    forest.objective_parameters = config_.objective.parameters();
    if (forest.parallel_trees) forest.parallel_trees = config_.parameters.num_parallel_tree;
    return forest;
  }

  /// A continued model's best round still counts if the watched rows give it the same score. Otherwise they, or the
  /// metric, are not those that it was watched on. The rounds that its predictions leave out are kept only if that
  /// watch has yet to end, as in a checkpoint.
  void begin_validation(Forest& forest) {
    if (options_.early_stopping_rounds > 0) best_ = BestRound::stored_in(forest);
    if (out_of_patience(forest)) keep_best_rounds(forest);
    if (out_of_patience(forest)) best_.reset();  // its predictions use the later rounds too
    const Index until_best = best_ ? forest.round_ends[best_->round] : 0;
    for (const Validation& set : options_.validation) {
      ValidationRows<B>& rows =
          validation_.emplace_back(team(), set, schema_, coding_, bins_.layout(), config_.objective);
      rows.agree(team(), [&] {
        const Index given = rows.targets().labels.columns, expected = training_.targets().labels.columns;
        require(given == expected, "there are ", given, " columns of labels where ", expected, " are expected");
      });
      rows.start(team(), forest);
      rows.add_unbinned(team(), forest, {0, until_best});
    }
    if (best_ && watched().evaluate(team(), evaluation(validation_.back())) != best_->score) best_.reset();
    if (!best_) keep_best_rounds(forest);
    BestRound::store(best_, forest);
    for (ValidationRows<B>& rows : validation_) {
      rows.add_unbinned(team(), forest, {until_best, length(forest.trees)});
      rows.data().release();
    }
  }

  double learning_rate(Index round) {
    double eta = config_.parameters.eta;
    if (!options_.learning_rate) return eta;
    team().agree(
        [&] { check_amount(join("in round ", round, ", learning_rate"), eta = options_.learning_rate(round)); });
    team().agree_on({join(eta)}, "learning rates");
    return eta;
  }

  /// Scores the round, notes whether it is the best, and tells the callbacks.
  void review_round(Forest& forest) {
    std::vector<Score> scores;
    if (options_.score_training) add_scores(training_, scores);
    for (ValidationRows<B>& rows : validation_) add_scores(rows, scores);
    if (options_.early_stopping_rounds > 0) {
      best_ = BestRound::after(best_, {forest.rounds() - 1, scores.back().value}, watched().higher_is_better());
      BestRound::store(best_, forest);
    }
    out_of_patience_ = out_of_patience(forest);
    interrupted_ = report(team(), options_, {forest.rounds(), scores, &forest, grower_.histogram_bytes()});
  }

  void add_scores(ScoredRows<B>& rows, std::vector<Score>& scores) {
    const Evaluation seen = evaluation(rows);
    for (const AnyMetric<B>& metric : config_.metrics) {
      scores.push_back({rows.name(), std::string(metric.name()), metric.evaluate(team(), seen).to_double()});
    }
  }

  FitOptions options_;
  HostArray<ValidationRows<B>> validation_;
  std::optional<BestRound> best_;
};

}  // namespace hedgerow::inline v1::detail
