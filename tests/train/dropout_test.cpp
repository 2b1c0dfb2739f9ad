// Dropout: the rounds that it chooses, the weights that it leaves, and the margins that trees are grown on.
#include <gmock/gmock.h>

#include <hedgerow/model/slice.hpp>

#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/levels.hpp"
#include "support/ranks/ranks.hpp"

namespace dropout_test {

static_assert(hr::Dropout<hr::Dart>);

/// Drops the given rounds, as far as there are any.
struct Always {
  std::vector<Index> rounds;
  hr::Reweighting by = {0.5, 0.25};

  std::vector<Index> choose(std::span<const double> weights, hr::RandomKey) const {
    std::vector<Index> dropped = rounds;
    std::erase_if(dropped, [&](Index round) { return round >= std::ssize(weights); });
    return dropped;
  }
  hr::Reweighting reweigh(Index, double) const { return by; }
};

std::vector<float> weights_of(const hr::Forest& forest) {
  std::vector<float> weights(forest.trees.size());
  std::ranges::transform(forest.trees, weights.begin(), &hr::Tree::weight);
  return weights;
}

std::vector<double> shares_dropped(const hr::Dart& dart, const std::vector<double>& weights) {
  constexpr int draws = 20000;
  std::vector<double> shares(weights.size());
  for (int seed = 0; seed < draws; ++seed) {
    for (const Index round : dart.choose(weights, hr::RandomKey(seed))) shares[round] += 1.0 / draws;
  }
  return shares;
}

TEST(Dart, DropsEachRoundWithItsChance) {
  const auto expect = [](const hr::Dart& dart, const std::vector<double>& chances) {
    EXPECT_THAT(shares_dropped(dart, {1, 0.25, 0.75, 0}), testing::Pointwise(testing::DoubleNear(0.012), chances));
  };
  expect(hr::Dart{0.2}, {0.2, 0.2, 0.2, 0.2});
  expect(hr::Dart{1, false, 0.3}, {0.7, 0.7, 0.7, 0.7});
  expect(hr::Dart{0, true}, {0.25, 0.25, 0.25, 0.25});
  expect(hr::Dart{0.5, true}, std::vector<double>(4, 0.5 + 1.0 / 64));
  expect(hr::Dart{0.2, false, 0, hr::SampleType::weighted}, {0.4, 0.1, 0.3, 0});
  expect(hr::Dart{0, true, 0.5, hr::SampleType::weighted}, {0.25, 0.0625, 0.1875, 0});
  EXPECT_TRUE((hr::Dart{1, true}.choose({}, hr::RandomKey()).empty()));
}

class Dropouts : public OnBackend {
 protected:
  hr::Forest fit(const hr::Parameters& parameters, Index rounds, const hr::FitOptions& options = {}) {
    return hr::HistTrainer{context(), hr::SquaredError{}, parameters}.fit(table.dataset(), rounds, options);
  }

  auto trainer_with(const Always& dropout, const hr::Parameters& parameters = {},
                    const hr::AnyObjective<Tested>& objective = hr::SquaredError{}) {
    using Parts = hr::Parts<hr::Hist, hr::GradientAndHessian, hr::NewtonGain, hr::SingleRank, hr::Stages<>, Always>;
    return hr::Trainer<Tested>(context(), objective, parameters, Parts{.dropout = dropout});
  }

  /// With a column for each output, as a trainer has them.
  std::vector<float> margins_of(const hr::Forest& forest, const Table& rows) {
    std::vector<float> margins(rows.rows() * forest.outputs());
    const hr::PredictOptions options{hr::Output::margin};
    hr::Predictor(context(), forest)
        .predict(rows.view(), hr::column_major(margins.data(), rows.rows(), forest.outputs()), options);
    return margins;
  }

  std::vector<float> margins_in(const hr::Trainer<Tested>& trainer) {
    const hr::MatrixView<const float> margins = trainer.margins();
    return download(std::span<const float>(margins.data, margins.rows * margins.columns));
  }

  Table table = Table::random({.rows = 600, .weighted = true}), unseen = Table::random({.rows = 300, .seed = 2});
  hr::FitOptions watched{.validation = {{"valid", unseen.dataset()}}, .early_stopping_rounds = 4};
  hr::Parameters dropping{
      .eta = 0.8, .subsample = 0.7, .num_parallel_tree = 2, .seed = 3, .rate_drop = 0.1, .one_drop = true};
};

TEST_F(Dropouts, LeaveTheWeightsOfTheirFormulas) {
  const auto expect = [&](hr::NormalizeType type, const std::vector<float>& weights) {
    EXPECT_THAT(weights_of(fit({.eta = 0.5, .rate_drop = 1, .normalize_type = type}, 3)),
                testing::Pointwise(testing::FloatEq(), weights));
  };
  expect(hr::NormalizeType::tree, {0.8F / 1.5F, 0.8F / 1.5F, 0.4F});
  expect(hr::NormalizeType::forest, {1 / 2.25F, 1 / 2.25F, 1 / 1.5F});
  EXPECT_EQ(fit({.rate_drop = 1, .skip_drop = 1}, 4), fit({}, 4));
}

TEST_F(Dropouts, GrowEachRoundOnThePredictionsOfTheOthers) {
  const Table classes = Table::random({.rows = 5000, .classes = 3, .weighted = true});
  // The deep trees have more leaves than a byte can number.
  for (const hr::Parameters& parameters : {hr::Parameters{}, hr::Parameters{.max_depth = 14, .min_child_weight = 0}}) {
    auto trainer = trainer_with({{0, 2}}, parameters, hr::Softprob(3));
    trainer.start(classes.dataset());
    for (int round = 0; round < 4; ++round) trainer.step();
    hr::Forest others = trainer.forest();
    EXPECT_EQ(others.trees[0].nodes.size() > 511, parameters.max_depth == 14);
    for (Index tree = 0; tree < 12; ++tree) {
      EXPECT_EQ(others.trees[tree].weight, tree / 3 % 2 == 0 ? 0.125F : 0.25F);
      if (tree / 3 % 2 == 0) others.trees[tree].weight = 0;
    }
    const std::vector<float> margins = margins_of(others, classes);
    EXPECT_EQ(margins_in(trainer), margins);

    trainer.step();
    hr::Dataset offset = classes.dataset();
    offset.base_margin = hr::column_major(margins.data(), classes.rows(), 3);
    const hr::Forest alone = hr::HistTrainer(context(), hr::Softprob(3), parameters).fit(offset, 1);
    EXPECT_EQ(trainer.forest().trees.back().nodes, alone.trees.back().nodes);
  }
}

TEST_F(Dropouts, ScoreTheWholeModelOfEachRound) {
  watched.score_training = true;
  watched.early_stopping_rounds = 0;
  watched.on_round = [&](const hr::Progress& progress) {
    for (const hr::Score& score : progress.scores) {
      const Table& rows = score.dataset == "train" ? table : unseen;
      const auto labels = upload(rows.y), weights = upload(rows.w), values = upload(margins_of(*progress.forest, rows));
      const hr::Evaluation seen{targets_of(labels, weights.span()),
                                hr::row_major(values.data(), rows.rows(), 1, Tested::memory)};
      EXPECT_EQ(score.value, hr::AnyMetric<Tested>(hr::Rmse{}).evaluate(hr::Team<Tested>(context()), seen).to_double());
    }
  };
  EXPECT_EQ(fit(dropping, 6, watched), fit(dropping, 6));
  hr::ApproxTrainer{context(), hr::SquaredError{}, dropping}.fit(table.dataset(), 6, watched);
}

TEST_F(Dropouts, StopWithTheWeightsOfTheBestRound) {
  hr::HistTrainer trainer{context(), hr::SquaredError{}, dropping};
  const hr::Forest model = trainer.fit(table.dataset(), 500, watched), whole = trainer.forest();
  ASSERT_EQ(whole.rounds(), model.rounds() + 4);
  EXPECT_EQ(model.trees, fit(dropping, model.rounds()).trees);
  EXPECT_FALSE(model.attributes.contains("latest_weights"));

  EXPECT_EQ(margins_of(whole, unseen), margins_of(model, unseen));
  EXPECT_EQ(hr::slice(whole, {}), fit(dropping, model.rounds()));
  EXPECT_EQ(hr::slice(whole, {0, whole.rounds()}), fit(dropping, whole.rounds()));
  const hr::PredictOptions all{.rounds = hr::RoundRange(0, whole.rounds())};
  EXPECT_REFUSED(hr::Predictor(context(), whole).predict(unseen.view(), all), "checkpoint", "slice");
  EXPECT_EQ(fit(dropping, 2, {.from = &whole}), fit(dropping, model.rounds() + 2));
}

TEST_F(Dropouts, ResumeFromEveryCheckpoint) {
  dropping.sample_type = hr::SampleType::weighted;
  const LevelTable levels({.rows = 900, .levels = 40}), others({.rows = 300, .levels = 40, .seed = 2});
  hr::FitOptions options{.validation = {{"valid", others.dataset()}}, .early_stopping_rounds = 4};
  for (const hr::CatEncoding encoding : {hr::CatEncoding::native, hr::CatEncoding::target}) {
    dropping.cat_encoding = encoding;
    hr::ApproxTrainer trainer{context(), hr::SquaredError{}, dropping};
    std::vector<hr::Forest> checkpoints;
    options.from = nullptr;
    options.on_round = [&](const hr::Progress& progress) { checkpoints.push_back(*progress.forest); };
    const hr::Forest whole = trainer.fit(levels.dataset(), 100, options);
    ASSERT_TRUE(checkpoints.back().attributes.contains("latest_weights"));
    options.on_round = {};
    for (const hr::Forest& checkpoint : checkpoints) {
      options.from = &checkpoint;
      EXPECT_TRUE(trainer.fit(levels.dataset(), 100, options) == whole) << "from round " << checkpoint.rounds();
    }
  }
}

TEST_F(Dropouts, ContinueAModelOfOtherRowsAndBins) {
  hr::Forest earlier = fit(dropping, 3);
  auto trainer = trainer_with({{1}}, {.max_bin = 4});
  trainer.start(unseen.dataset(), {.from = &earlier});
  earlier.trees[2].weight = earlier.trees[3].weight = 0;
  EXPECT_EQ(margins_in(trainer), margins_of(earlier, unseen));
}

TEST_F(Dropouts, GiveOneModelOnRanksAndFromSparseRows) {
  dropping.subsample = 1;  // which would follow the rows' places
  const hr::Forest expected = fit(dropping, 500, watched);
  const Compressed<> sparse(table, {});
  hr::HistTrainer alone{context(), hr::SquaredError{}, dropping};
  EXPECT_EQ(alone.fit({.features = sparse.view(), .labels = table.y, .weights = table.w}, 500, watched), expected);
  const auto shards = table.shards(3), unseen_shards = unseen.shards(3);
  on_ranks(3, [&](const hr::ThreadRank& rank) {
    Context own(test_options());
    const hr::Dataset mine = shards[rank.rank()].dataset();
    hr::FitOptions options = watched;
    options.validation[0].data = unseen_shards[rank.rank()].dataset();
    EXPECT_TRUE(hr::HistTrainer(own, hr::SquaredError{}, dropping, rank).fit(mine, 500, options) == expected);
    hr::Trainer unlike{own, hr::SquaredError{}, {}, hr::Parts{.collective = rank, .dropout = Always{{rank.rank()}}}};
    EXPECT_REFUSED(unlike.fit(mine, 3), "dropped rounds");
    return 0;
  });
}

TEST_F(Dropouts, CrossValidateTheWholeModel) {
  const auto last_score = [&](const hr::Parameters& parameters, Index rounds) {
    hr::HistTrainer trainer{context(), hr::SquaredError{}, parameters};
    return trainer.cross_validate(table.dataset(), rounds).rounds.back()[0].value;
  };
  // The second tree repeats the first, and each gets half the weight.
  EXPECT_EQ(last_score({.eta = 1, .base_score = {0}, .rate_drop = 1}, 1), last_score({.eta = 1, .base_score = {0}}, 1));
  EXPECT_EQ(last_score({.eta = 1, .base_score = {0}, .rate_drop = 1}, 2), last_score({.eta = 1, .base_score = {0}}, 1));
}

TEST_F(Dropouts, RefuseWhatCannotBeMet) {
  EXPECT_REFUSED(fit({.rate_drop = 1.5}, 1), "rate_drop=1.5", "from 0 to 1");
  EXPECT_REFUSED(fit({.skip_drop = -1}, 1), "skip_drop=-1");
  EXPECT_REFUSED(trainer_with({{0}}, dropping), "rate_drop", "Parts");
  EXPECT_REFUSED(trainer_with({{1, 0}}).fit(table.dataset(), 3), "[1,0]", "ascending");
  EXPECT_REFUSED(trainer_with({{0}, {1, -1}}).fit(table.dataset(), 3), "new trees=-1");
  hr::Forest model = fit({}, 2);
  EXPECT_REFUSED(hr::HistTrainer(context(), hr::SquaredError{}, dropping).refit(model, table.dataset()), "dropout");
  model.attributes["latest_weights"] = "[1,1,1]";
  EXPECT_REFUSED(fit(dropping, 1, {.from = &model}), "latest_weights", "2 trees");
}

}  // namespace dropout_test
