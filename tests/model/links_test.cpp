#include "support/objectives.hpp"
#include "support/trees/forests.hpp"

namespace links_test {

class Links : public OnBackend {
 protected:
  /// Of one row, by a forest with a single leaf for each output.
  Floats predict(const char* objective, const Floats& base_score, const Floats& leaves,
                 hr::Output output = hr::Output::value) {
    hr::Forest forest{.objective = objective, .features = 1, .base_score = base_score};
    for (int k = 0; const float leaf : leaves) forest.trees.push_back(hr::Tree{{hr::TreeNode{.value = leaf}}, k++});
    forest.round_ends = {hr::detail::length(leaves)};
    return hr::Predictor(context(), forest).predict(Floats{0}, {output});
  }
};

TEST_F(Links, ALogLinkMultipliesAndTakesNoNegativeBaseScore) {
  for (const char* objective : {"count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"}) {
    EXPECT_FLOAT_EQ(predict(objective, {3}, {0.5})[0], 3 * std::exp(0.5F));
    EXPECT_EQ(predict(objective, {0}, {0.5})[0], 0);
    EXPECT_REFUSED(predict(objective, {-1}, {}), "base_score=-1", objective, "above 0");
  }
}

TEST_F(Links, HingeGivesClassesAndLogitrawMargins) {
  EXPECT_EQ(predict("binary:hinge", {1, 1, 1}, {-2, -1, -0.5}), (Floats{0, 0, 1}));
  EXPECT_EQ(predict("binary:logitraw", {0.25}, {-2}), Floats{-1.75});
}

TEST_F(Links, QuantilesAreSortedButTheirMarginsAreNot) {
  EXPECT_EQ(predict("reg:quantileerror", {1, 2, 3}, {4, -3, 0}), (Floats{-1, 3, 5}));
  EXPECT_EQ(predict("reg:quantileerror", {1, 2, 3}, {4, -3, 0}, hr::Output::margin), (Floats{5, -1, 3}));
}

TEST_F(Links, ExpectilesStartAtTheirBaseScoresAndNeverCross) {
  const Floats base_score = {-1, 0.5, 900}, start = predict("reg:expectileerror", base_score, {});
  for (int k = 0; k < 3; ++k) EXPECT_FLOAT_EQ(start[k], base_score[k]);
  EXPECT_EQ(predict("reg:expectileerror", {0, 1}, {0, -1000}), (Floats{0, 1e-6F}));
  EXPECT_NEAR(predict("reg:expectileerror", {0, 0}, {})[1], 2e-6, 1e-11) << "one base score for all outputs";
}

TEST_F(Links, SoftmaxGivesOneColumnOfClassesInEitherMemory) {
  EXPECT_EQ(predict("multi:softmax", {0, 1, 0}, {0, 1, 2}), Floats{1}) << "a tie goes to the first";
  EXPECT_EQ(predict("multi:softmax", {0, 1, 0}, {0, 1, 2}, hr::Output::margin), (Floats{0, 2, 2}));

  // With so many classes the margins take several batches.
  constexpr Index classes = 4096;
  const Index rows = hr::detail::batch_rows(classes) + 3;
  hr::Forest forest = small_forest();
  forest.objective = "multi:softmax";
  forest.base_score = Floats(classes, 0);
  forest.base_score[7] = 2;
  Floats cells(2 * rows, 0), expected(rows, 7);
  cells[2 * (rows - 2)] = 5;
  expected[rows - 2] = 0;
  hr::Buffer<float, Tested> out(context(), rows);
  const hr::Predictor predictor(context(), forest);
  predictor.predict(hr::row_major(cells.data(), rows, 2), hr::row_major(out.data(), rows, 1, Tested::memory));
  EXPECT_EQ(download(out.span()), expected);
}

}  // namespace links_test
