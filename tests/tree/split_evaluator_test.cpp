#include "support/backend.hpp"
#include "support/binned.hpp"

namespace split_evaluator_test {

using Cell = hr::Totals<2>;
using Cells = std::vector<Cell>;

/// With a scale of one, so that the cells are the sums themselves.
template <class BackendT>
std::vector<hr::Split<2>> evaluate(hr::DeviceContext<BackendT>& context, const std::vector<int>& bins,
                                   const Cells& cells, const hr::Regularisation& rules) {
  const hr::BinLayout layout(context, CodedTable(0, bins).cuts);
  std::vector<hr::Node<2>> nodes(cells.size() / layout.view().cells);
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const auto first = cells.begin() + static_cast<Index>(node) * layout.view().cells;
    nodes[node].totals = std::accumulate(first, first + bins[0] + 1, Cell{});
  }
  const hr::Buffer scales(context, std::vector<hr::Scales<2>>(1));
  hr::Buffer<hr::Split<2>, BackendT> splits(context, hr::detail::length(nodes));
  hr::SplitEvaluator(context, rules)
      .evaluate(layout.view(), scales.data(), hr::Buffer(context, nodes).span(), hr::Buffer(context, cells).span(),
                splits.span());
  return context.download(splits.span());
}

class Splits : public OnBackend {
 protected:
  /// Of one feature, whose first cell is for missing values.
  hr::Split<2> best(const Cells& cells, const hr::Regularisation& rules = {.lambda = 0}) {
    return evaluate(context(), {static_cast<int>(cells.size() - 1)}, cells, rules)[0];
  }
};

TEST_F(Splits, GainsFollowTheFormula) {
  const Cells cells = {{}, {{-6, 2}}, {{2, 1}}, {{10, 3}}};
  EXPECT_EQ(best(cells), (hr::Split<2>{{{-6, 2}}, 36. / 2 + 144. / 4 - 36. / 6, {0, 1, false}}));
  EXPECT_NEAR(best(cells, {.lambda = 2}).gain.to_double(), 36. / 4 + 144. / 6 - 36. / 8, 1e-12);
  EXPECT_NEAR(best(cells, {.lambda = 0, .alpha = 2}).gain.to_double(), 16. / 2 + 100. / 4 - 16. / 6, 1e-12);
  // The children's values are clipped from 3 to 2, and each scores w (2 |G| - H w).
  EXPECT_NEAR(best(cells, {.lambda = 0, .max_delta_step = 2}).gain.to_double(), 2 * (12 - 4) + 2 * (24 - 8) - 6, 1e-12);
}

TEST_F(Splits, GammaAndMinChildWeightVeto) {
  const Cells cells = {{}, {{-6, 2}}, {{2, 1}}, {{10, 3}}};
  EXPECT_TRUE(best(cells, {.gamma = 48, .lambda = 0}).rule.splits());
  EXPECT_FALSE(best(cells, {.gamma = 48.001, .lambda = 0}).rule.splits());
  EXPECT_EQ(best(cells, {.min_child_weight = 3}).rule.code, 2);
  EXPECT_FALSE(best(cells, {.min_child_weight = 3.5}).rule.splits());
}

TEST_F(Splits, MissingValuesGoWhereTheyFit) {
  EXPECT_EQ(best({{{-5, 1}}, {{-5, 1}}, {{5, 1}}}).rule, (hr::SplitRule{0, 1, true}));
  EXPECT_EQ(best({{{5, 1}}, {{-5, 1}}, {{5, 1}}}).rule, (hr::SplitRule{0, 1, false}));
  EXPECT_EQ(best({{{9, 1}}, {}, {{1, 1}}, {{1, 1}}, {}}).rule, (hr::SplitRule{0, 0, true}))
      << "all present values together";
}

TEST_F(Splits, MissingValuesThatANodeLacksGoToItsHeavierChild) {
  EXPECT_TRUE(best({{}, {{-5, 3}}, {{5, 2}}}).rule.missing_left);
  EXPECT_FALSE(best({{}, {{-5, 2}}, {{5, 3}}}).rule.missing_left);
  EXPECT_TRUE(best({{{-5, 1}}, {{-5, 1}}, {{5, 30}}}).rule.missing_left) << "those that it has go where they fit";
}

TEST_F(Splits, TiesGoToTheLowestFeatureThenCodeThenMissingLeft) {
  EXPECT_EQ(best({{{0, 1}}, {{-5, 1}}, {{5, 1}}}).rule, (hr::SplitRule{0, 1, true}));
  Cells cells(256);
  cells[3] = cells[250] = {{4, 1}};
  cells[100] = {{-4, 1}};
  EXPECT_EQ(best(cells).rule, (hr::SplitRule{0, 3, false}));

  Cells many = {{}, {{4, 3}}, {}};  // the first feature is constant, and the other 99 are alike
  for (int feature = 1; feature < 100; ++feature) many.insert(many.end(), {{}, {{8, 2}}, {{-4, 1}}});
  EXPECT_EQ(evaluate(context(), std::vector(100, 2), many, {})[0].rule, (hr::SplitRule{1, 1, true}));
}

TEST_F(Splits, AFeatureWhosePresentValuesHaveNoWeightIsNotSplit) {
  for (const int codes : {3, 20, 400}) {
    Cells cells(codes);
    cells[0] = {{0, 12}};
    cells[1] = {{-9, -5}};
    cells[2] = {{9, 3}};
    EXPECT_FALSE(best(cells, {}).rule.splits()) << codes;
  }
}

TEST_F(Splits, RoundingDoesNotSplitAPureNode) {
  Random random(4);
  Cells cells(256);
  for (Cell& cell : cells) {
    const std::int64_t rows = random.below(100000);
    cell = {{rows * 1234567, rows * 65521}};
  }
  EXPECT_FALSE(best(cells).rule.splits());
}

TEST_F(Splits, TunedLoopsAgreeOnNearTiesHugeSumsAndEveryRule) {
  hr::DeviceContext<Plain> plain(test_options());
  std::vector<std::unique_ptr<Context>> tuned;
  for (const Tested::Options& options : lesser_options()) tuned.push_back(std::make_unique<Context>(options));
  tuned.push_back(std::make_unique<Context>(test_options()));
  const std::vector<hr::Regularisation> rules = {
      hr::Regularisation{.lambda = 0, .min_child_weight = 0}, hr::Regularisation{.alpha = 300},
      hr::Regularisation{.min_child_weight = 60}, hr::Regularisation{.max_delta_step = 0.5},
      hr::Regularisation{.gamma = 2000}};
  const std::vector<int> bins(12, 40);
  Random random(8);
  for (int trial = 0; trial < 100; ++trial) {
    // Every feature has the same cells, some in another order, and then one unit of gradient is moved.
    const std::int64_t unit = std::int64_t{1} << trial % 4 * 15, mean = std::int64_t{500} * random.below(3);
    Cells feature(41), cells;
    for (Cell& cell : feature) {
      const std::int64_t rows = random.below(8);
      const std::int64_t hessian = trial % 7 == 0 ? rows - 3 : rows;  // a custom loss may make some negative
      cell = {{(random.below(201) - 100 + mean) * rows * unit, hessian * unit}};
    }
    for (std::size_t copy = 0; copy < bins.size(); ++copy) {
      if (random.below(3) == 0) std::swap(feature[random.below(41)], feature[random.below(41)]);
      const int moved = random.below(2);
      feature[random.below(41)][0] += moved;
      feature[random.below(41)][0] -= moved;
      cells.insert(cells.end(), feature.begin(), feature.end());
    }
    const auto expected = evaluate(plain, bins, cells, rules[trial % 5]);
    for (const auto& on : tuned) ASSERT_TRUE(evaluate(*on, bins, cells, rules[trial % 5]) == expected) << trial;
  }
}

TEST_F(Splits, TunedAndPlainLoopsFindWhatTryingEverySplitDoes) {
  hr::DeviceContext<Plain> plain(test_options());
  for (const auto& bins : row_shapes()) {
    const CodedTable coded(900, bins);
    const Index cells = coded.first_cell(coded.table.features), nodes = 4;  // the last is padding
    Random random(cells);
    Cells histograms(nodes * cells);
    for (Index row = 0; row < 900; ++row) {
      const Cell value = {{random.below(2001) - 1000, 1 + random.below(9)}};
      for (Index feature = 0, first = row % 3 * cells; feature < coded.table.features; first += bins[feature++] + 1) {
        histograms[first + coded.code(row, feature)] = histograms[first + coded.code(row, feature)] + value;
      }
    }
    const auto found = evaluate(context(), bins, histograms, {});
    EXPECT_TRUE(found == evaluate(plain, bins, histograms, {}));
    EXPECT_FALSE(found[3].rule.splits());

    const auto score = [](const Cell& cell) {
      return static_cast<double>(cell[0] * cell[0]) / static_cast<double>(cell[1] + 1);
    };
    for (Index node = 0; node < 3; ++node) {
      double most = 0;
      for (Index feature = 0; feature < coded.table.features; ++feature) {
        const Cell* first = &histograms[node * cells + coded.first_cell(feature)];
        const Cell whole = std::accumulate(first, first + bins[feature] + 1, Cell{});
        Cell present;
        for (int code = 1; code <= bins[feature]; ++code) {
          present = present + first[code];
          for (const Cell& left : {present, present + first[0]})
            most = std::max(most, score(left) + score(whole - left) - score(whole));
        }
      }
      EXPECT_NEAR(found[node].gain.to_double(), most, 1e-9 * most);
    }
  }
}

TEST_F(Splits, OfManyNodesAgreeAtEveryNumberOfCodes) {
  hr::DeviceContext<Plain> plain(test_options());
  for (const int most : {255, 256, 511, 512, 1100, 2047, 2048}) {
    const std::vector bins{most, 9, most - 1, 200};
    const CodedTable coded(3000, bins);
    const Index cells = coded.first_cell(coded.table.features), nodes = 150;
    Random random(most);
    Cells histograms(nodes * cells);
    for (Index row = 0; row < 3000; ++row) {
      const Cell value = {{random.below(2001) - 1000, 1 + random.below(9)}};
      for (Index feature = 0; feature < coded.table.features; ++feature) {
        Cell& cell = histograms[row % nodes * cells + coded.first_cell(feature) + coded.code(row, feature)];
        cell = cell + value;
      }
    }
    EXPECT_TRUE(evaluate(context(), bins, histograms, {}) == evaluate(plain, bins, histograms, {})) << most;
  }
}

}  // namespace split_evaluator_test
