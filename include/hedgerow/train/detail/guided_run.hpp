// What FitOptions add to a run: a model to continue, validation, early stopping and callbacks.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/span.hpp>
#include <hedgerow/train/detail/best_round.hpp>
#include <hedgerow/train/detail/continuation.hpp>
#include <hedgerow/train/detail/run.hpp>

namespace hedgerow::inline v1::detail {

/// Collective. Raises an InputError unless the options can be met, and every rank has the same recipe and options.
template <Backend B>
void agree_on_options(const Recipe<B>& recipe, std::string_view tree_method, const FitOptions& options) {
  const auto check = [&] {
    check_patience(options.early_stopping_rounds);
    require(options.early_stopping_rounds == 0 || (!options.validation.empty() && !recipe.metrics.empty()),
            "early_stopping_rounds needs a validation set and a metric to watch");
    std::vector<std::string> names(options.score_training ? 1 : 0, "train");
    for (const Validation& set : options.validation) names.push_back(set.name);
    check_distinct(names, "two sets of scored rows");
    if (options.from != nullptr) check_forest(*options.from);
  };
  Guidance guidance{length(options.validation), options.score_training, options.early_stopping_rounds,
                    static_cast<bool>(options.learning_rate), static_cast<bool>(options.derivatives)};
  if (options.from != nullptr) guidance.from = summary_of(*options.from);
  recipe.agree_on(tree_method, guidance, check);
}

/// Only a program that gives a trainer options compiles it.
template <Backend B, class P, class S, class C>
class GuidedRun final : public Run<B, P, S, C> {
  using Base = Run<B, P, S, C>;

 public:
  GuidedRun(const Recipe<B>& recipe, const P& binning, S statistic, C criterion, const Dataset& data,
            FitOptions options)
      : Base(recipe, binning, statistic, criterion, data), options_(std::move(options)) {}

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
    } else {
      forest = continued_forest();
      training_.start(context(), base_margins(context(), forest));
      training_.add_unbinned(team(), forest.trees);
      this->release_features(tell_binned);
    }
    begin_validation(forest);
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
    const std::size_t earlier = forest.trees.size();
    this->grow_round(forest, learning_rate(forest.rounds()));
    if (!validation_.empty()) {
      const PackedTrees<B> packed(context(),
                                  Span<const Tree>(forest.trees).subspan(earlier, forest.trees.size() - earlier));
      for (ValidationRows<B>& rows : validation_) rows.add(context(), packed);
    }
    review_round(forest);
  }

 private:
  using Base::bins_, Base::grower_, Base::recipe_, Base::schema_, Base::stopped_, Base::training_;
  using Base::context, Base::evaluation, Base::team;

  const AnyMetric<B>& watched() const { return recipe_.metrics.back(); }

  bool out_of_patience(const Forest& forest) const {
    return best_ && best_->outlasts(options_.early_stopping_rounds, forest.rounds());
  }

  Forest continued_forest() {
    Forest forest = *std::exchange(options_.from, nullptr);
    team().on_all([&] { check_continues(recipe_, forest, schema_, training_.outputs()); });
    if (forest.feature_names.empty()) forest.feature_names = schema_.feature_names;
    forest.objective_parameters = recipe_.objective.parameters();
    if (forest.parallel_trees) forest.parallel_trees = recipe_.parameters.num_parallel_tree;
    return forest;
  }

  /// A continued model's best round still counts if the watched rows give it the same score. Otherwise they, or the
  /// metric, are not those that it was watched on.
  void begin_validation(Forest& forest) {
    if (options_.early_stopping_rounds > 0) best_ = BestRound::stored_in(forest);
    const Span<const Tree> trees = forest.trees;
    const Index until_best = best_ ? forest.round_ends[best_->round] : 0;
    for (const Validation& set : options_.validation) {
      ValidationRows<B>& rows = validation_.emplace_back(team(), set, schema_, bins_.layout(), recipe_.objective);
      rows.agree(team(), [&] {
        const Index given = rows.targets().labels.columns, expected = training_.targets().labels.columns;
        require(given == expected, "there are ", given, " columns of labels where ", expected, " are expected");
      });
      rows.start(context(), base_margins(context(), forest));
      rows.add_unbinned(team(), trees.subspan(0, until_best));
      const bool is_watched = best_ && &set == &options_.validation.back();
      if (is_watched && watched().evaluate(team(), evaluation(rows)) != best_->score) best_.reset();
      rows.add_unbinned(team(), trees.subspan(until_best, length(trees) - until_best));
      rows.data().release();
    }
    BestRound::store(best_, forest);
    stopped_ = out_of_patience(forest);
  }

  double learning_rate(Index round) {
    double eta = recipe_.parameters.eta;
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
    stopped_ = report(team(), options_, {forest.rounds(), scores, &forest, grower_.histogram_bytes()}) ||
               out_of_patience(forest);
  }

  void add_scores(ScoredRows<B>& rows, std::vector<Score>& scores) {
    const Evaluation seen = evaluation(rows);
    for (const AnyMetric<B>& metric : recipe_.metrics) {
      scores.push_back({rows.name(), std::string(metric.name()), metric.evaluate(team(), seen).to_double()});
    }
  }

  FitOptions options_;
  HostArray<ValidationRows<B>> validation_;
  std::optional<BestRound> best_;
};

}  // namespace hedgerow::inline v1::detail
