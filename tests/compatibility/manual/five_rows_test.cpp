// The numbers in the drawing of docs/glossary.md.
#include <cmath>
#include <vector>

#include <gmock/gmock.h>

#include <hedgerow/hedgerow.hpp>

HEDGEROW_DECLARE_INSTANCES(hedgerow::Cpu);

namespace five_rows_test {

namespace hr = hedgerow;
using testing::ElementsAre;

const std::vector<float> table = {200, 5, 900, NAN, 200, 20, 500, 5, 900, 5}, delays = {0, 20, 30, 0, 0};
const hr::Features features = hr::row_major(table.data(), 5, 2);

TEST(FiveRows, HaveTheDrawnCutsCodesAndCells) {
  hr::DeviceContext<hr::Cpu> context;
  hr::QuantileSketch sketch(context, 2);
  while (sketch.needs_pass()) sketch.push(features);
  const hr::Cuts cuts = sketch.cuts();
  EXPECT_THAT(std::vector(cuts[0].begin() + 1, cuts[0].end()), ElementsAre(500, 900));
  EXPECT_THAT(std::vector(cuts[1].begin() + 1, cuts[1].end()), ElementsAre(20));

  const hr::EllpackPage page(context, hr::BinLayout(context, cuts), features);
  const hr::PageView view = page.view();
  std::vector<int> codes;
  for (int row = 0; row < 5; ++row) {
    for (const hr::FeatureBins& feature : view.layout.features) codes.push_back(view.code(row, feature));
  }
  EXPECT_THAT(codes, ElementsAre(1, 1, 3, 0, 1, 2, 2, 1, 3, 1));
  EXPECT_EQ(view.layout.features[1].first_cell, 4);
  EXPECT_EQ(view.layout.cells, 7);
}

TEST(FiveRows, GrowTheDrawnTree) {
  hr::DeviceContext<hr::Cpu> context;
  hr::HistTrainer trainer{context, hr::SquaredError{}, {.max_depth = 1, .eta = 1}};
  const hr::Forest forest = trainer.fit({.features = features, .labels = delays}, 1);
  const hr::TreeNode& root = forest.trees[0].nodes[0];
  EXPECT_EQ(root.feature, 1);
  EXPECT_EQ(root.threshold, 20);
  EXPECT_FALSE(root.missing_left);
  EXPECT_EQ(root.gain, 525);
  EXPECT_THAT(hr::Predictor(context, forest).predict(features), ElementsAre(2.5, 20, 20, 2.5, 2.5));
}

}  // namespace five_rows_test
