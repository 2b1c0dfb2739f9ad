#include "support/backend.hpp"

namespace large_table_test {

constexpr Index rows = 70'000'000, features = 32, signal_rows = 100'000;
static_assert((rows - signal_rows) * features > Index{1} << 31);

/// Noise, except that the last feature of the last rows is high, and so are their labels.
struct FillRow {
  float *x, *y;
  HEDGEROW_HOST_DEVICE void operator()(Index cell) const {
    const Index row = cell / features;
    const bool signal = row >= rows - signal_rows;
    x[cell] = static_cast<float>(hr::detail::scramble(cell) % 200) +
              (signal && cell % features == features - 1 ? 1000.0F : 0.0F);
    if (cell % features == 0) y[row] = signal ? 5 : 0;
  }
};

using LargeTable = OnBackend;

TEST_F(LargeTable, ASignalBeyondTwoBillionCellsIsLearnt) {
  if (context().backend().properties().totalGlobalMem < std::size_t{30} << 30)
    GTEST_SKIP() << "it needs a GPU of 30 GiB";
  hr::Buffer<float, Tested> x(context(), rows * features), y(context(), rows);
  context().for_each(x.size(), FillRow{x.data(), y.data()});
  const auto table = hr::row_major(x.data(), rows, features, hr::Memory::device);
  const hr::Dataset data{table, hr::row_major(y.data(), rows, 1, hr::Memory::device)};
  const hr::Parameters parameters{.max_depth = 3, .max_bin = 1024, .eta = 1, .lambda = 0};

  const auto expect_learnt = [&](const hr::Forest& forest) {
    const auto& nodes = forest.trees[0].nodes;
    ASSERT_EQ(nodes.size(), 3U);
    EXPECT_EQ(nodes[0].feature, features - 1);
    EXPECT_EQ(nodes[0].threshold, 1000);
    EXPECT_EQ(nodes[2].cover, signal_rows);
    const std::vector<float> predictions = hr::Predictor(context(), forest).predict(table);
    EXPECT_EQ(std::ranges::count_if(predictions, [](float p) { return std::abs(p) > 1e-4; }), signal_rows);
    EXPECT_NEAR(predictions[rows - signal_rows], 5, 1e-4);
    EXPECT_NEAR(predictions.back(), 5, 1e-4);
  };
  expect_learnt(hr::HistTrainer{context(), hr::SquaredError{}, parameters}.fit(data, 2));
  expect_learnt(hr::ApproxTrainer{context(), hr::SquaredError{}, parameters}.fit(data, 2));
}

}  // namespace large_table_test
