#include <cmath>

#include "support/backend.hpp"
#include "support/tables.hpp"
#include "support/trees/forests.hpp"

namespace predictor_test {

using Floats = std::vector<float>;

class Predictions : public OnBackend {
 protected:
  const Floats cells = {1.9999999F, 5, 2, -1e-45F, 2, -0.0F, missing, missing};
  const hr::MatrixView<const float> rows = hr::row_major(cells.data(), 4, 2);
};

TEST_F(Predictions, FollowThresholdsAndMissingDirections) {
  const hr::Predictor predictor(context(), small_forest());
  EXPECT_EQ(predictor.predict(rows), (Floats{11.5, 12.5, 13.5, 12.5}));
  EXPECT_EQ(predictor.predict(rows, {.rounds = {0, 1}}), (Floats{11, 12, 13, 12}));
  EXPECT_EQ(predictor.predict(rows, {.rounds = {0, 0}}), Floats(4, 10));
  EXPECT_EQ(predictor.predict(rows, {.rounds = {1, {}}}), Floats(4, 10.5));
  EXPECT_EQ(predictor.predict(rows, {.output = hr::Output::leaf}), (Floats{1, 0, 3, 0, 4, 0, 3, 0}));
  EXPECT_EQ(predictor.predict(rows.slice(0, 0)), Floats{});
}

TEST_F(Predictions, APresentOrMissingSplitSendsInfinitiesWithThePresent) {
  hr::Forest forest = small_forest();
  forest.trees[0].nodes[2].threshold = std::numeric_limits<float>::lowest();
  const Floats extremes = {2, -infinite, 2, infinite, 2, missing};
  EXPECT_EQ(hr::Predictor(context(), forest).predict(hr::row_major(extremes.data(), 3, 2)), (Floats{13.5, 13.5, 12.5}));
}

TEST_F(Predictions, ApplyTheLinkAndTheTransform) {
  hr::Forest forest = small_forest();
  forest.objective = "binary:logistic";
  forest.base_score = {0.2F};
  EXPECT_FLOAT_EQ(hr::Predictor(context(), forest).predict(rows, {.output = hr::Output::margin})[0],
                  1.5F - std::log(4.0F));
  EXPECT_FLOAT_EQ(hr::Predictor(context(), forest).predict(rows)[0], 1 / (1 + 4 * std::exp(-1.5F)));

  forest.objective = "multi:softprob";
  forest.base_score = {0, 2};
  forest.trees[1].output = 1;
  const Floats shares = hr::Predictor(context(), forest).predict(rows);
  EXPECT_FLOAT_EQ(shares[0], 1 / (1 + std::exp(1.5F)));
  EXPECT_FLOAT_EQ(shares[1], 1 / (1 + std::exp(-1.5F)));
}

TEST_F(Predictions, FillAStridedViewInEitherMemory) {
  const hr::Predictor predictor(context(), small_forest());
  const Floats expected = {1, 3, 4, 3, -1, 0, 0, 0, 0, -1};
  Floats on_host(10, -1);
  auto on_backend = upload(on_host);
  const auto input = upload(cells);
  predictor.predict(hr::row_major(input.data(), 4, 2, Tested::memory), {on_host.data(), 4, 2, 1, 5},
                    {.output = hr::Output::leaf});
  predictor.predict(rows, {on_backend.data(), 4, 2, 1, 5, Tested::memory}, {.output = hr::Output::leaf});
  EXPECT_EQ(on_host, expected);
  EXPECT_EQ(download(on_backend.span()), expected);
}

TEST_F(Predictions, SplitsOnOneSetKeepTheirOwnMissingDirections) {
  hr::Forest forest{.features = 1, .base_score = {0}, .round_ends = {3}, .categories = {{"a", "b"}}};
  for (const float value : {1.0F, 2.0F, 4.0F}) {
    const hr::TreeNode split{.left = 1, .right = 2, .missing_left = value == 2, .categories = 0};
    forest.trees.push_back({{split, {}, {.value = value}}, 0, {{1}}});
  }
  EXPECT_EQ(hr::Predictor(context(), forest).predict(Floats{0, 1, missing}), (Floats{0, 7, 5}));
}

TEST_F(Predictions, MatchOtherListsOfCategoriesByName) {
  hr::Forest forest{.features = 2, .base_score = {0}, .round_ends = {1}, .categories = {{}, {"a", "b", "c"}}};
  forest.trees.push_back(
      {{{.left = 1, .right = 2, .feature = 1, .categories = 0}, {.value = 1}, {.value = 2}}, 0, {{2}}});
  const hr::Predictor predictor(context(), forest);
  const Floats codes = {7, 0, 7, 1, 7, 2, 7, missing};
  const auto predict = [&](const hr::Categories& own) {
    return predictor.predict(hr::row_major(codes.data(), 4, 2), {.categories = &own});
  };
  EXPECT_EQ(predict(forest.categories), (Floats{1, 1, 2, 2}));
  EXPECT_EQ(predict({}), (Floats{1, 1, 2, 2}));
  EXPECT_EQ(predict({{}, {"c", "unseen", "a"}}), (Floats{2, 1, 1, 2}));
  forest.trees[0].nodes[2].cover = 1;
  const hr::Categories other = {{}, {"c", "unseen", "a"}};
  EXPECT_EQ(hr::Predictor(context(), forest).predict(hr::row_major(codes.data(), 4, 2), {.categories = &other}),
            (Floats{2, 2, 1, 2}))
      << "an unseen name goes to the heavier child";
  EXPECT_REFUSED(predict({{}, {"c", "a"}}), "row 2", "from 0 to 1");
  EXPECT_REFUSED(predict({{"x"}, {"a", "b", "c"}}), "is numeric");
  EXPECT_REFUSED(predict({{"a"}}), "1 lists");
}

TEST_F(Predictions, RefuseShapesThatDoNotFit) {
  const hr::Predictor predictor(context(), small_forest());
  Floats out(4);
  EXPECT_REFUSED(predictor.predict(cells), "1 features", "model has 2");
  EXPECT_REFUSED(predictor.predict(rows, {.rounds = {0, 3}}), "up to 3", "has 2");
  EXPECT_REFUSED(predictor.predict(rows, hr::row_major(out.data(), 3, 1)), "4 by 1");

  hr::Forest looping = small_forest();
  looping.trees[0].nodes[2].left = 2;
  EXPECT_REFUSED(hr::Predictor(context(), looping), "node 2", "child 2");
}

}  // namespace predictor_test
