// What happens between rounds: stopping, callbacks, continuing, and the caller's own gradients.
#include <cmath>

#include <hedgerow/model/importance.hpp>
#include <hedgerow/model/slice.hpp>

#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/ranks/ranks.hpp"

namespace rounds_test {

/// Plays back scores, one for each call.
struct Scripted {
  std::vector<double> scores;
  bool higher = false;
  std::shared_ptr<std::size_t> next = std::make_shared<std::size_t>(0);

  std::string_view name() const { return "scripted"; }
  bool higher_is_better() const { return higher; }
  hr::Real evaluate(const hr::Team<Tested>&, const hr::Evaluation&) const { return scores.at((*next)++); }
};

class Rounds : public OnBackend {
 protected:
  hr::Forest fit(const hr::Parameters& parameters, Index rounds, const hr::FitOptions& options = {}) {
    return hr::HistTrainer{context(), hr::SquaredError{}, parameters}.fit(table.dataset(), rounds, options);
  }

  std::vector<float> predict(const hr::Forest& forest, const Table& rows) {
    return hr::Predictor(context(), forest).predict(rows.view());
  }

  Table table = Table::random({.rows = 600, .weighted = true});
  Table unseen = Table::random({.rows = 300, .seed = 2}), other = Table::random({.rows = 200, .seed = 3});
  hr::FitOptions watched{.validation = {{"first", other.dataset()}, {"last", unseen.dataset()}},
                         .early_stopping_rounds = 4};
  hr::Parameters sampled{.eta = 0.5, .subsample = 0.7, .colsample_bynode = 0.8, .num_parallel_tree = 2, .seed = 3};
};

TEST_F(Rounds, StopWhenTheWatchedScoreHasNotImprovedForSoLong) {
  const auto outcome = [&](const Scripted& metric) {
    hr::HistTrainer trainer{context(), hr::SquaredError{}};
    trainer.set_metrics({hr::Rmse{}, metric});
    const hr::Forest forest = trainer.fit(table.dataset(), std::ssize(metric.scores),
                                          {.validation = {{.data = unseen.dataset()}}, .early_stopping_rounds = 2});
    return hr::join(trainer.forest().rounds(), " ", forest.attributes.at("best_iteration"), " ",
                    forest.attributes.at("best_score"));
  };
  EXPECT_EQ(outcome({{5, 6, 4, 4, 4.5, 1}}), "5 2 4");
  EXPECT_EQ(outcome({{5, 6, 4, 4, 9}, true}), "4 1 6");
  EXPECT_EQ(outcome({{3, 2, 2.5}}), "3 1 2");
  EXPECT_EQ(outcome({{NAN, 7, NAN, 8, 1}}), "4 1 7");
}

TEST_F(Rounds, EverySetIsScoredAndTheLastIsWatched) {
  std::map<std::string, std::vector<double>> scores;
  watched.score_training = true;
  watched.on_round = [&](const hr::Progress& progress) {
    for (const hr::Score& score : progress.scores) scores[score.dataset].push_back(score.value);
  };
  const hr::Forest forest = fit(sampled, 500, watched);
  const Index best = std::ranges::min_element(scores["last"]) - scores["last"].begin();
  EXPECT_EQ(std::ssize(scores["last"]), best + 5);
  EXPECT_EQ(forest.rounds(), best + 1);
  EXPECT_EQ(forest.attributes.at("best_iteration"), std::to_string(best));
  EXPECT_EQ(scores.size(), 3U);
  EXPECT_NE(scores["first"], scores["last"]);
  EXPECT_REFUSED(fit({}, 1, {.early_stopping_rounds = 2}), "needs a validation set");
  EXPECT_REFUSED(fit({}, 1, {.validation = {{.data = unseen.dataset()}, {.data = other.dataset()}}}), "same name");
}

TEST_F(Rounds, ValidationRowsNeedTheTrainingRowsTargets) {
  const hr::Dataset three{unseen.view().slice(0, 100), hr::row_major(unseen.y.data(), 100, 3)};
  EXPECT_REFUSED(fit({}, 1, {.validation = {{.data = three}}}), "'valid'", "3 columns of labels where 1");
}

TEST_F(Rounds, ABaseMarginReplacesTheBaseScoreInTrainingScoringAndPrediction) {
  const std::vector<float> x = {0, 0, 1, 1}, y = {11, 21, 32, 42}, offsets = {10, 20, 30, 40};
  const hr::Dataset data{.features = x, .labels = y, .base_margin = offsets};
  double error = -1;
  hr::HistTrainer trainer{context(), hr::SquaredError{}, {.eta = 1, .lambda = 0}};
  const hr::Forest forest =
      trainer.fit(data, 1, {.validation = {{.data = data}}, .on_round = [&](const hr::Progress& progress) {
                              error = progress.scores[0].value;
                            }});
  EXPECT_EQ(error, 0);
  const hr::Predictor predictor(context(), forest);
  EXPECT_EQ(predictor.predict(x, {.base_margin = offsets}), y);
  EXPECT_EQ(predictor.predict(x, {.base_margin = std::vector<float>(4)}), (std::vector<float>{1, 1, 2, 2}));
  EXPECT_EQ(predictor.predict(x, {hr::Output::leaf}), (std::vector<float>{1, 1, 2, 2}));
  EXPECT_REFUSED(predictor.predict(x), "trained with a base_margin", "zeros");
  EXPECT_REFUSED(trainer.fit(data, 1, {.validation = {{.data = {x, y}}}}), "'valid'", "trained with a base_margin");
  EXPECT_REFUSED(trainer.fit({x, y}, 1, {.from = &forest}), "'train'", "trained with a base_margin");
  EXPECT_REFUSED(predictor.predict(x, {.base_margin = std::vector<float>(3)}), "4 by 1", "3 by 1");
  EXPECT_REFUSED(trainer.fit({.features = x, .labels = y, .base_margin = hr::row_major(table.y.data(), 4, 2)}, 1),
                 "2 columns", "1 outputs");
}

TEST_F(Rounds, EveryCheckpointResumesToTheSameModel) {
  for (const bool approx : {false, true}) {
    const auto train = [&](Index rounds, const hr::FitOptions& options) {
      if (!approx) return fit(sampled, rounds, options);
      return hr::ApproxTrainer{context(), hr::SquaredError{}, sampled}.fit(table.dataset(), rounds, options);
    };
    hr::FitOptions options = watched;
    options.learning_rate = [](Index round) { return 1 / (1.0 + static_cast<double>(round) / 8); };
    std::vector<hr::Forest> checkpoints;
    options.on_round = [&](const hr::Progress& progress) { checkpoints.push_back(*progress.forest); };
    const hr::Forest whole = train(100, options);
    ASSERT_LT(whole.rounds(), 100);
    options.on_round = {};
    for (const hr::Forest& checkpoint : checkpoints) {
      options.from = &checkpoint;
      EXPECT_TRUE(train(100, options) == whole) << "from round " << checkpoint.rounds();
    }
  }
}

TEST_F(Rounds, TheRoundsAfterTheBestChangeNoAnswerAndAreNotBuiltOn) {
  hr::HistTrainer trainer{context(), hr::SquaredError{}, sampled};
  const hr::Forest model = trainer.fit(table.dataset(), 500, watched), whole = trainer.forest();
  ASSERT_EQ(whole.rounds(), model.rounds() + 4);
  EXPECT_EQ(whole.best_rounds(), model.rounds());
  EXPECT_EQ(predict(whole, other), predict(model, other));
  EXPECT_EQ(hr::feature_importance(whole), hr::feature_importance(model));
  EXPECT_EQ(hr::slice(whole, {}).trees, model.trees);
  EXPECT_EQ(trainer.fit(table.dataset(), model.rounds() + 2, watched), model) << "though patience has not run out";
  EXPECT_EQ(fit(sampled, 2, {.from = &whole}), fit(sampled, 2, {.from = &model}));

  watched.from = &whole;
  const hr::Forest further = trainer.fit(Table::random({.rows = 4000, .seed = 9}).dataset(), 20, watched);
  EXPECT_GT(further.rounds(), model.rounds());
  EXPECT_LT(std::stod(further.attributes.at("best_score")), std::stod(model.attributes.at("best_score")));
}

TEST_F(Rounds, ABestRoundOnOtherRowsIsForgotten) {
  const hr::Forest stopped = fit(sampled, 500, watched);
  watched.from = &stopped;
  watched.validation.pop_back();
  const hr::Forest longer = fit(sampled, 1, watched);
  EXPECT_EQ(longer.rounds(), stopped.rounds() + 1);
  EXPECT_EQ(longer.attributes.at("best_iteration"), std::to_string(stopped.rounds()));
  EXPECT_TRUE(fit(sampled, 1, {.from = &stopped}).attributes.empty());
}

TEST_F(Rounds, ContinuingOnOtherRowsStartsFromTheModelsPredictions) {
  const hr::Forest earlier = fit({}, 5);
  const std::vector<float> margins = predict(earlier, unseen);
  const Compressed<> by_column(unseen, {.by_column = true});
  hr::HistTrainer trainer{context(), hr::SquaredError{}, {.max_bin = 8}};
  const hr::Forest continued = trainer.fit({by_column.view(), unseen.y}, 1, {.from = &earlier});
  EXPECT_TRUE(std::ranges::equal(earlier.trees, std::span(continued.trees).first(5)));
  EXPECT_EQ(continued.base_score, earlier.base_score);
  EXPECT_EQ(trainer.fit({.features = unseen.view(), .labels = unseen.y, .base_margin = margins}, 1).trees[0],
            continued.trees[5]);
  trainer.fit(unseen.dataset(), 1);
  EXPECT_EQ(trainer.fit(unseen.dataset(), 2, {.from = &trainer.forest()}).rounds(), 3);
}

TEST_F(Rounds, AModelThatDoesNotFitCannotBeContinued) {
  const auto continuing = [&](auto change, const hr::Parameters& parameters = {}) {
    hr::Forest model = fit({}, 1);
    change(model);
    fit(parameters, 1, {.from = &model});
  };
  EXPECT_REFUSED(continuing([](auto& model) { model.objective = "rank:ndcg"; }), "objective is rank:ndcg");
  EXPECT_REFUSED(continuing([](auto& model) { model.features = 7; }), "7 features");
  EXPECT_REFUSED(continuing([](auto& model) { model.base_score = {1, 2}; }), "2 outputs");
  EXPECT_REFUSED(continuing([](auto& model) { model.categories = {{"a"}, {}, {}, {}, {}, {}}; }), "categories");
  EXPECT_REFUSED(continuing([](auto& model) { model.trees[0].nodes[0].left = 999; }), "child 999");
  EXPECT_REFUSED(continuing([](auto&) {}, {.base_score = {7}}), "base_score");
}

TEST_F(Rounds, TheLearningRateFollowsItsCallback) {
  const hr::Forest first = fit({.eta = 0.5}, 2);
  EXPECT_EQ(fit({}, 3, {.learning_rate = [](Index round) { return round < 2 ? 0.5 : 0.125; }}),
            fit({.eta = 0.125}, 1, {.from = &first}));
  EXPECT_REFUSED(fit({}, 3, {.learning_rate = [](Index round) { return 1.5 - static_cast<double>(round); }}), "round 2",
                 "-0.5");
}

TEST_F(Rounds, ParallelTreesShareTheRoundsGradientsAndItsStep) {
  const hr::Forest forest = fit({.eta = 0.5, .num_parallel_tree = 4}, 2);
  EXPECT_EQ(forest.round_ends, (std::vector<Index>{4, 8}));
  for (int copy = 0; copy < 4; ++copy) EXPECT_EQ(forest.trees[copy], fit({.eta = 0.125}, 1).trees[0]);
  EXPECT_NE(fit(sampled, 1).trees[0], fit(sampled, 1).trees[1]);

  const hr::Forest classes = hr::HistTrainer{context(), hr::Softprob(3), {.num_parallel_tree = 2}}.fit(
      Table::random({.classes = 3}).dataset(), 1);
  for (int tree = 0; tree < 6; ++tree) EXPECT_EQ(classes.trees[tree].output, tree / 2);
}

TEST_F(Rounds, RanksStopTogether) {
  const hr::Forest expected = fit({}, 500, {.validation = {{.data = unseen.dataset()}}, .early_stopping_rounds = 3});
  const auto shards = table.shards(3), unseen_shards = unseen.shards(3);
  on_ranks(3, [&](const hr::ThreadRank& rank) {
    Context own(test_options());
    hr::HistTrainer trainer{own, hr::SquaredError{}, {}, rank};
    const hr::Dataset mine = shards[rank.rank()].dataset();
    hr::FitOptions options{.validation = {{.data = unseen_shards[rank.rank()].dataset()}}, .early_stopping_rounds = 3};
    if (rank.rank() == 2) options.should_stop = [](const hr::Progress& progress) { return progress.rounds == 2; };
    const hr::Forest interrupted = trainer.fit(mine, 500, options);
    EXPECT_EQ(interrupted.rounds(), 2);
    options.from = &interrupted;
    EXPECT_TRUE(trainer.fit(mine, 500, options) == expected);

    options.from = rank.rank() == 1 ? &expected : &interrupted;
    EXPECT_REFUSED(trainer.fit(mine, 1, options), "rank 1", "model to continue");
    EXPECT_REFUSED(trainer.fit(mine, 1, {.learning_rate = [&](Index) { return 0.5 * rank.rank(); }}), "learning rates");
    return 0;
  });
}

TEST_F(Rounds, ARankWithoutOptionsKeepsStepWithThoseThatHaveCallbacks) {
  const hr::Forest expected = fit({}, 2);
  const auto shards = table.shards(3);
  on_ranks(3, [&](const hr::ThreadRank& rank) {
    Context own(test_options());
    hr::HistTrainer trainer{own, hr::SquaredError{}, {}, rank};
    const hr::Dataset mine = shards[rank.rank()].dataset();
    const auto fit_with = [&](const hr::FitOptions& options) {
      return rank.rank() == 1 ? trainer.fit(mine, 5, options) : trainer.fit(mine, 5);
    };
    EXPECT_TRUE(fit_with({.should_stop = [](const hr::Progress& progress) { return progress.rounds == 2; }}) ==
                expected);
    EXPECT_REFUSED(fit_with({.on_binned = [] { throw hr::InputError("no room"); }}), "rank 1", "no room");
    EXPECT_REFUSED(fit_with({.on_round = [](const hr::Progress&) { throw hr::InputError("no disk"); }}), "rank 1",
                   "no disk");
    EXPECT_REFUSED(fit_with({.early_stopping_rounds = -1}), "rank 1", "early_stopping_rounds=-1");
    EXPECT_REFUSED(fit_with({.score_training = true}), "rank 1", "score_training=1");
    return 0;
  });
}

TEST_F(Rounds, TheCallersGradientsGiveTheObjectivesModelFromEitherMemory) {
  hr::HistTrainer trainer{context(), hr::SquaredError{}, sampled};
  trainer.start(table.dataset());
  const std::vector<float> ones(table.rows(), 1);
  for (int round = 0; round < 4; ++round) {
    const std::vector<float> margins = download(std::span(trainer.margins().data, table.rows()));
    EXPECT_EQ(margins, predict(trainer.forest(), table));
    std::vector<double> gradients(table.rows());
    for (Index row = 0; row < table.rows(); ++row) {
      gradients[row] = table.w[row] > 0 ? double{margins[row]} - table.y[row] : NAN;
    }
    EXPECT_REFUSED(trainer.step(gradients, std::vector<float>(5)), "600 by 1", "5 by 1");
    EXPECT_REFUSED(trainer.step(gradients, std::vector(table.rows(), infinite)), "not a finite number");
    EXPECT_REFUSED(trainer.step(ones, std::vector<float>(table.rows(), -2)), "Hessian of row", "is -2", "negative");
    EXPECT_REFUSED(trainer.step(ones, hr::row_major(ones.data(), -1, 1)), "Hessians");
    const auto there = upload(gradients);
    trainer.step(
        round % 2 == 0 ? hr::InputView(gradients) : hr::row_major(there.data(), table.rows(), 1, Tested::memory), ones);
  }
  EXPECT_EQ(trainer.forest(), fit(sampled, 4));
}

TEST_F(Rounds, ACallbackMayGiveTheGradients) {
  hr::HistTrainer trainer{context(), hr::SquaredError{}, sampled};
  std::vector<float> gradients;
  const std::vector<float> ones(table.rows(), 1);
  const auto derivatives = [&](hr::MatrixView<const float> margins) {
    gradients = download(std::span(margins.data, margins.rows));
    for (Index row = 0; row < table.rows(); ++row) gradients[row] -= table.y[row];
    return hr::Derivatives{gradients, ones};
  };
  EXPECT_EQ(trainer.fit(table.dataset(), 4, {.derivatives = derivatives}), fit(sampled, 4));
  const auto none = [](hr::MatrixView<const float>) { return hr::Derivatives{}; };
  EXPECT_REFUSED(trainer.fit(table.dataset(), 4, {.derivatives = none}), "600 by 1", "0 by 0");
}

TEST_F(Rounds, TheCallersLossGetsItsOwnIntercept) {
  for (const float mean : {0.001F, 38.0F, 1e7F}) {
    const std::vector<float> x = {0, 1}, y = {mean / 2, 3 * mean / 2};
    std::vector<float> gradients(2), hessians(2);
    const auto poisson = [&](hr::MatrixView<const float> margins) {
      hessians = download(std::span(margins.data, margins.rows));
      for (int row = 0; row < 2; ++row) gradients[row] = (hessians[row] = std::exp(hessians[row])) - y[row];
      return hr::Derivatives{gradients, hessians};
    };
    const hr::Forest forest = hr::HistTrainer{context(), hr::SquaredError{}}.fit({x, y}, 0, {.derivatives = poisson});
    EXPECT_NEAR(forest.base_score[0], std::log(mean), 1e-3);
  }
}

TEST_F(Rounds, TheCallersGradientsHaveAColumnForEachOutput) {
  const std::vector<float> x = {0, 1}, gradients = {1, 2, 3, 4, 5, 6}, ones(6, 1);
  hr::HistTrainer trainer{context(), hr::Softprob(3), {.eta = 1, .lambda = 0, .base_score = {10, 20, 30}}};
  trainer.start({x, x});
  trainer.step(hr::row_major(gradients.data(), 2, 3), hr::row_major(ones.data(), 2, 3));
  EXPECT_EQ(hr::Predictor(context(), trainer.forest()).predict(x, {hr::Output::margin}),
            (std::vector<float>{9, 18, 27, 6, 15, 24}));
}

}  // namespace rounds_test
