// One run of boosting: all that takes backend memory, and what a round does with it.
#pragma once

#include <forward_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/train/binning.hpp>
#include <hedgerow/train/detail/recipe.hpp>
#include <hedgerow/train/detail/rows.hpp>
#include <hedgerow/tree/grower.hpp>

namespace hedgerow::inline v1::detail {

/// Row by row from the caller's two matrices.
struct PairUp {
  InputView gradients, hessians;
  MatrixView<GradientPair> pairs;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index k = 0; k < pairs.columns; ++k) pairs(row, k) = {gradients(row, k), hessians(row, k)};
  }
};

struct IsBadPair {
  Targets targets;
  const GradientPair* pairs;
  HEDGEROW_HOST_DEVICE bool operator()(Index cell) const {
    const GradientPair pair = pairs[cell];
    return targets.weight(cell % targets.rows()) > 0 && !(is_finite(pair.gradient) && is_finite(pair.hessian));
  }
};

/// Every call is collective unless it says otherwise. The forest is the caller's, so that it outlasts an error.
template <Backend B, class P, class S, class C>
class Run {
 public:
  /// Checks and bins the data, and begins the forest, which must not be `options.from`.
  Run(const Recipe<B>& recipe, const P& binning, S statistic, C criterion, const Dataset& data, FitOptions options,
      Forest& forest)
      : recipe_(recipe),
        options_(std::move(options)),
        training_(team(), "train", data, recipe.objective),
        schema_(agree_on_schema(team(), training_.data(), data)),
        bins_(binning.prepare(TrainingRows<B>(team(), training_.data(), schema_), recipe.parameters)),
        grower_(context(), recipe.parameters, statistic, criterion, team().collective()) {
    team().agree_on({join("outputs=", training_.outputs()), join("channels=", S::channels)}, "parameters");
    team().agree([&] { grower_.prepare(bins_.layout()); });
    if (options_.from == nullptr) {
      release_features();
      forest = first_forest();
      training_.start(context(), base_margins(context(), forest));
    } else {
      forest = continued_forest();
      training_.start(context(), base_margins(context(), forest));
      training_.add_unbinned(team(), forest.trees);
      release_features();
    }
    begin_validation(forest);
  }

  MatrixView<const float> margins() { return training_.margins(); }
  bool stopped() const { return stopped_; }

  void compute_gradients(const Forest& forest) {
    if (options_.derivatives) {
      context().synchronize();
      return team().agree([&] {
        const Derivatives given = options_.derivatives(training_.margins());
        take_gradients(given.gradients, given.hessians);
      });
    }
    const RandomKey random = RandomKey(recipe_.parameters.seed)[forest.rounds()][0];
    recipe_.objective.gradients(team(), {training_.targets(), training_.margins(), random}, gradients());
  }

  /// Not collective. Blocks.
  void take_gradients(const InputView& first, const InputView& second) {
    const MatrixView<GradientPair> pairs = gradients();
    for (const InputView& view : {first, second}) {
      check_view(context(), view, "gradients");
      require(view.rows() == pairs.rows && (pairs.rows == 0 || view.columns() == pairs.columns), "the margins are ",
              pairs.rows, " by ", pairs.columns, ", but the gradients or Hessians ", view.rows(), " by ",
              view.columns());
    }
    if (pairs.rows == 0) return;
    Buffer<float, B> first_copy(context()), second_copy(context());
    context().for_each(pairs.rows,
                       PairUp{resident(context(), first, first_copy), resident(context(), second, second_copy), pairs});
    if (const auto cell = find_first(context(), gradients_.size(), IsBadPair{training_.targets(), pairs.data})) {
      throw InputError(join("the gradient or Hessian of row ", *cell % pairs.rows, " and output ", *cell / pairs.rows,
                            " (counting from 0) is not a finite number"));
    }
  }

  /// `num_parallel_tree` trees for each output, all from the same gradients.
  void grow_round(Forest& forest) {
    const int parallel = recipe_.parameters.num_parallel_tree;
    const BinnedMatrix<B>& bins = bins_.for_round(gradients());
    const Targets targets = training_.targets();
    TreeOptions options{targets.weights, targets.row_ids, forest.rounds(), 0,
                        learning_rate(forest.rounds()) / parallel};
    std::vector<Tree> trees;
    for (int output = 0; output < training_.outputs(); ++output) {
      const Index rows = bins.rows();
      for (int copy = 0; copy < parallel; ++copy, ++options.tree) {
        trees.push_back(grower_.grow(bins, gradients_.span().subspan(output * rows, rows), options));
        trees.back().output = output;
        grower_.add_leaf_values(std::span<float>(training_.margins().data + output * rows, rows));
      }
    }
    for (const Tree& tree : trees) forest.trees.push_back(tree);
    forest.round_ends.push_back(length(forest.trees));
    if (validation_.empty()) return;
    const PackedTrees<B> packed(context(), trees);
    for (ValidationRows<B>& rows : validation_) rows.add(context(), packed);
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

  /// Not collective. It lasts until the next call.
  Evaluation training_rows() { return evaluation(training_); }

 private:
  using Bins = decltype(std::declval<const P&>().prepare(std::declval<TrainingRows<B>>(), Parameters{}));

  const Team<B>& team() const { return recipe_.team; }
  DeviceContext<B>& context() const { return team().context(); }
  const AnyMetric<B>& watched() const { return recipe_.metrics.back(); }

  bool out_of_patience(const Forest& forest) const {
    return best_ && best_->outlasts(options_.early_stopping_rounds, forest.rounds());
  }

  MatrixView<GradientPair> gradients() {
    gradients_.reset(training_.targets().rows() * training_.outputs());
    return column_major(gradients_.data(), training_.targets().rows(), training_.outputs(), B::memory);
  }

  void release_features() {
    training_.data().release();
    if (options_.on_binned) context().synchronize();
    team().agree([&] {
      if (options_.on_binned) options_.on_binned();
    });
  }

  Forest first_forest() {
    Forest forest{.objective = std::string(recipe_.task->objective),
                  .features = schema_.features,
                  .feature_names = schema_.feature_names,
                  .categories = schema_.categories,
                  .objective_parameters = recipe_.objective.parameters()};
    team().on_all([&] { forest.base_score = recipe_.given_base_score(training_.outputs()); });
    if (forest.base_score.empty()) forest.base_score = recipe_.objective.base_score(team(), training_.targets());
    team().agree([&] {
      require(forest.outputs() == training_.outputs(), "the objective has ", training_.outputs(), " outputs but gave ",
              forest.outputs(), " base scores");
      for (const float score : forest.base_score) check_base_score(score, *recipe_.task);
      check_forest(forest);
    });
    return forest;
  }

  Forest continued_forest() {
    Forest forest = *std::exchange(options_.from, nullptr);
    team().on_all([&] { recipe_.check_continues(forest, schema_, training_.outputs()); });
    if (forest.feature_names.empty()) forest.feature_names = schema_.feature_names;
    forest.objective_parameters = recipe_.objective.parameters();
    if (forest.parallel_trees) forest.parallel_trees = recipe_.parameters.num_parallel_tree;
    return forest;
  }

  /// A continued model's best round still counts if the watched rows give it the same score. Otherwise they, or the
  /// metric, are not those that it was watched on.
  void begin_validation(Forest& forest) {
    if (options_.early_stopping_rounds > 0) best_ = BestRound::stored_in(forest);
    const std::span<const Tree> trees = forest.trees;
    const Index until_best = best_ ? forest.round_ends[best_->round] : 0;
    auto last = validation_.before_begin();
    for (const Validation& set : options_.validation) {
      last = validation_.emplace_after(last, team(), set, schema_, bins_.layout(), recipe_.objective);
      ValidationRows<B>& rows = *last;
      rows.agree(team(), [&] {
        const Index given = rows.targets().labels.columns, expected = training_.targets().labels.columns;
        require(given == expected, "there are ", given, " columns of labels where ", expected, " are expected");
      });
      rows.start(context(), base_margins(context(), forest));
      rows.add_unbinned(team(), trees.first(until_best));
      const bool is_watched = best_ && &set == &options_.validation.back();
      if (is_watched && watched().evaluate(team(), evaluation(rows)) != best_->score) best_.reset();
      rows.add_unbinned(team(), trees.subspan(until_best));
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

  Evaluation evaluation(ScoredRows<B>& rows) { return rows.evaluation(context(), *recipe_.task, predictions_); }

  void add_scores(ScoredRows<B>& rows, std::vector<Score>& scores) {
    const Evaluation seen = evaluation(rows);
    for (const AnyMetric<B>& metric : recipe_.metrics) {
      scores.push_back({rows.name(), std::string(metric.name()), metric.evaluate(team(), seen).to_double()});
    }
  }

  Recipe<B> recipe_;
  FitOptions options_;
  ScoredRows<B> training_;
  Schema schema_;
  Bins bins_;
  Grower<B, S, C> grower_;
  std::forward_list<ValidationRows<B>> validation_;
  Buffer<GradientPair, B> gradients_{context()};
  Buffer<float, B> predictions_{context()};
  std::optional<BestRound> best_;
  bool stopped_ = false;
};

}  // namespace hedgerow::inline v1::detail
