#include "support/levels.hpp"
#include "support/one_model.hpp"
#include "support/trees/trees.hpp"

namespace refit_test {

hr::Forest without_values(hr::Forest forest) {
  forest.base_score.clear();
  for (hr::Tree& tree : forest.trees) {
    for (hr::TreeNode& node : tree.nodes) node.value = node.base_weight = node.gain = node.cover = 0;
  }
  return forest;
}

class Refits : public Everywhere {};

TEST_F(Refits, ToTheSameRowsGiveTheSameModel) {
  const Table classes = Table::random({.classes = 3, .weighted = true});
  hr::HistTrainer trainer(context(), hr::Softprob{3},
                          {.subsample = 0.7, .monotone_constraints = {1}, .num_parallel_tree = 2});
  const hr::Forest forest = trainer.fit(classes.dataset(), 4);
  EXPECT_EQ(trainer.refit(forest, classes.dataset()), forest);

  const Table numbers = Table::random({});
  hr::ApproxTrainer exact(context(), hr::AbsoluteError{}, {.leaf_estimation_method = hr::LeafEstimation::exact});
  const hr::Forest medians = exact.fit(numbers.dataset(), 3);
  EXPECT_EQ(exact.refit(exact.forest(), numbers.dataset()), medians);
}

TEST_F(Refits, KeepTheSplitsAndFollowTheNewRows) {
  const LevelTable before = LevelTable({.rows = 4000, .levels = 30, .missing_share = 0.1}).relisted(3);
  LevelTable after({.rows = 4000, .levels = 30, .weighted = true, .seed = 2});
  for (float& label : after.table.y) label = 5 + 2 * label;
  for (const hr::CatEncoding encoding : {hr::CatEncoding::native, hr::CatEncoding::target}) {
    const hr::Parameters parameters{.max_depth = 4, .cat_encoding = encoding};
    hr::Forest model = hr::HistTrainer(context(), hr::SquaredError{}, parameters).fit(before.dataset(), 20);
    model.attributes["owner"] = "test";
    const hr::Forest refitted =
        fit_everywhere(after.table, [&](auto& where, const Table& rows, const hr::AnyCollective& collective) {
          hr::Dataset data = rows.dataset();
          data.categories = after.categories;
          return hr::HistTrainer(where, hr::SquaredError{}, parameters, collective).refit(model, data);
        });
    EXPECT_EQ(without_values(refitted), without_values(model));
    const auto found =
        hr::Predictor(context(), refitted).predict(after.table.view(), {.categories = &after.categories});
    EXPECT_LT(mean_squared_error(found, after.table.y), 4.4) << "the noise alone gives 4";
  }
}

TEST_F(Refits, GiveHonestTrees) {
  const auto noise = [](std::uint64_t seed) {
    Table table = Table::random({.seed = seed});
    Random random(seed + 9);
    for (float& label : table.y) label = random.bell().to_float();
    return table;
  };
  const Table first = noise(1), second = noise(2);
  hr::HistTrainer trainer(context(), hr::SquaredError{}, {.max_depth = 5, .eta = 1, .min_child_weight = 20});
  const hr::Forest greedy = trainer.fit(first.dataset(), 1), honest = trainer.refit(greedy, second.dataset());
  const std::vector<float> zeros(first.y.size());
  EXPECT_LT(mean_squared_error(predict(honest, first), zeros), mean_squared_error(predict(greedy, first), zeros) / 2);
}

TEST_F(Refits, GiveALeafWithoutRowsItsParentsValue) {
  const std::vector<float> x = {0, 1, 2, 3}, y = {0, 10, 40, 50}, new_x = {0, 0, 2, 3}, new_y = {1, 3, 7, 9};
  hr::HistTrainer trainer(context(), hr::SquaredError{}, {.max_depth = 2, .eta = 1, .lambda = 0});
  const hr::Forest refitted = trainer.refit(trainer.fit({x, y}, 1), {new_x, new_y});
  const hr::Predictor predictor(context(), refitted, {.shap = true});
  EXPECT_EQ(predictor.predict(x), (std::vector<float>{2, 2, 7, 9}));
  for (const float value : predictor.predict(x, {.output = hr::Output::contribs})) EXPECT_TRUE(std::isfinite(value));
}

TEST_F(Refits, GiveAnExactLeafItsMedianThoughItsSiblingIsEmpty) {
  const std::vector<float> x = {0, 0, 1, 1, 2, 2, 3, 3}, y = {0, 0, 10, 10, 40, 40, 50, 50};
  const std::vector<float> new_x = {0, 0, 0, 3, 3, 3}, new_y = {1, 2, 30, 70, 71, 99};
  const hr::Forest model =
      hr::HistTrainer(context(), hr::SquaredError{}, {.max_depth = 2, .eta = 1, .lambda = 0}).fit({x, y}, 1);
  hr::Trainer trainer(context(), hr::SquaredError{}, {.eta = 1},
                      hr::Parts{.stages = hr::Stages{.leaves = hr::QuantileLeaves{0.5}}});
  EXPECT_EQ(hr::Predictor(context(), trainer.refit(model, {new_x, new_y})).predict(new_x),
            (std::vector<float>{2, 2, 2, 71, 71, 71}));
}

TEST_F(Refits, ScoreValidationRowsAsThePredictorDoes) {
  const Table table = Table::random({}), other = Table::random({.seed = 2}), held_out = Table::random({.seed = 3});
  hr::HistTrainer trainer(context(), hr::SquaredError{});
  double last = 0;
  const hr::Forest refitted =
      trainer.refit(trainer.fit(table.dataset(), 5), other.dataset(),
                    {.validation = {{"valid", held_out.dataset()}},
                     .on_round = [&](const hr::Progress& progress) { last = progress.scores[0].value; }});
  EXPECT_NEAR(last * last, mean_squared_error(predict(refitted, held_out), held_out.y), 1e-9);
}

TEST_F(Refits, RefuseAnotherKindOfModel) {
  const Table table = Table::random({.classes = 2}), narrow = Table::random({.features = 3, .classes = 2});
  hr::HistTrainer trainer(context(), hr::Logistic{});
  const hr::Forest model = trainer.fit(table.dataset(), 2);
  EXPECT_REFUSED(hr::HistTrainer(context(), hr::SquaredError{}).refit(model, table.dataset()), "cannot refit",
                 "objective");
  EXPECT_REFUSED(trainer.refit(model, narrow.dataset()), "cannot refit", "6 features");
  EXPECT_REFUSED(hr::HistTrainer(context(), hr::Logistic{}, {.num_parallel_tree = 2}).refit(model, table.dataset()),
                 "num_parallel_tree");
  EXPECT_REFUSED(trainer.refit(model, table.dataset(), {.from = &model}), "no model to continue");
}

}  // namespace refit_test
