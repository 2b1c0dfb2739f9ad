#include "support/backend.hpp"
#include "support/tables.hpp"

namespace approx_test {

/// One feature, evenly spread from 0 to 1, in 16 bins.
class ApproxCuts : public OnBackend {
 protected:
  static constexpr Index rows = 20000;

  ApproxCuts() : x(rows) {
    for (Index row = 0; row < rows; ++row) x[row] = static_cast<float>(row) / rows;
  }

  template <class Use>
  void with_bins(const std::vector<float>& weights, Use use) {
    const hr::Dataset dataset{x, x, weights};
    const hr::detail::CheckedData data(context(), dataset);
    hr::detail::PagePlanner planner;
    auto bins = hr::Approx{}.prepare(hr::TrainingRows(hr::Team(context()), data, hr::Schema{1}, planner),
                                     hr::Parameters{.max_bin = 17});
    use(bins);
  }

  /// With two outputs: the first's Hessian is 1, and the second's is `extra` from 0.9 up.
  /// With one, its Hessian is their sum.
  hr::LayoutView round(hr::detail::ChangingBins<Tested>& bins, float extra, Index outputs = 2) {
    std::vector<hr::GradientPair> pairs(2 * rows, {0, 1});
    for (Index row = 0; row < rows; ++row) pairs[rows + row] = {extra, x[row] >= 0.9F ? extra : 0};
    for (Index row = 0; row < rows && outputs == 1; ++row) pairs[row].hessian += pairs[rows + row].hessian;
    const auto gradients = upload(pairs);
    return bins.for_round(hr::column_major(gradients.data(), rows, outputs, Tested::memory)).layout().view();
  }

  /// The cuts after the first.
  std::vector<float> cuts_of(const hr::LayoutView& layout) {
    std::vector<float> cuts;
    for (const hr::detail::Key key : download(std::span(layout.cuts + 2, layout.cells - 2)))
      cuts.push_back(hr::detail::value_of(key));
    return cuts;
  }

  std::vector<float> x;
};

TEST_F(ApproxCuts, MoveTowardTheRowsOfLargeHessian) {
  with_bins({}, [&](auto& bins) {
    const std::vector<float> even = cuts_of(round(bins, 0));
    ASSERT_EQ(even.size(), 15U);
    for (int k = 0; k < 15; ++k) EXPECT_NEAR(even[k], (k + 1) / 16.0, 1.0 / 16 / 24) << "the nearest fine cut";

    // The top tenth now has 2.7 of 3.6 parts of the weight, and so twelve of the bins.
    const std::vector<float> moved = cuts_of(round(bins, 26));
    ASSERT_EQ(moved.size(), 15U);
    for (int k = 0; k < 4; ++k) EXPECT_NEAR(moved[k], (k + 1) * 0.9 / 4, 0.9 / 4 / 4);
    for (int k = 4; k < 15; ++k) EXPECT_NEAR(moved[k], 0.9 + (k - 3) * 0.1 / 12, 0.1 / 12 / 2);
    EXPECT_EQ(cuts_of(round(bins, 0)), even);
  });
}

TEST_F(ApproxCuts, FollowTheRowWeightsToo) {
  std::vector<float> weights(rows, 0);
  std::fill_n(weights.begin(), rows / 2, 3);
  with_bins(weights, [&](auto& bins) { EXPECT_NEAR(cuts_of(round(bins, 26)).back(), 15.0 / 32, 1.0 / 32 / 4); });
}

TEST_F(ApproxCuts, AreNotMadeAgainWhileTheHessianStays) {
  with_bins({}, [&](auto& bins) {
    // A new layout is made while the old one lives, so it cannot have the same address.
    const hr::detail::Key* first = round(bins, 5).cuts;
    EXPECT_EQ(round(bins, 5).cuts, first);
    EXPECT_NE(round(bins, 6).cuts, first);
  });
}

TEST_F(ApproxCuts, AreTheSameOnceChangesGoUnchecked) {
  for (const Index outputs : {1, 2}) {
    with_bins({}, [&](auto& bins) {
      const std::vector<float> even = cuts_of(round(bins, 0, outputs)), moved = cuts_of(round(bins, 26, outputs));
      ASSERT_NE(even, moved);
      for (Index again = 0; again < hr::detail::Tuning::most_checked_changes; ++again) {
        EXPECT_EQ(cuts_of(round(bins, 0, outputs)), even);
        EXPECT_EQ(cuts_of(round(bins, 26, outputs)), moved);
      }
    });
  }
}

using ApproxTraining = OnBackend;

TEST_F(ApproxTraining, IsHistWhereEveryValueHasABin) {
  Table table = Table::random({.classes = 3, .weighted = true});
  for (float& value : table.x) value = std::round(value * 10);
  EXPECT_EQ(bits_of(hr::ApproxTrainer{context(), hr::Softprob(3)}.fit(table.dataset(), 4)),
            bits_of(hr::HistTrainer{context(), hr::Softprob(3)}.fit(table.dataset(), 4)));
}

TEST_F(ApproxTraining, FindsASharpBoundaryThatHistsBinsAreTooCoarseFor) {
  std::vector<float> x(10000), y(10000);
  std::iota(x.begin(), x.end(), 0.0F);
  std::fill(y.begin() + 3790, y.end(), 1);
  const auto mistakes = [&](auto trainer) {
    const std::vector<float> p = hr::Predictor(context(), trainer.fit({x, y}, 30)).predict(x);
    return std::inner_product(p.begin(), p.end(), y.begin(), 0, std::plus{},
                              [](float a, float b) { return std::abs(a - b) > 0.5 ? 1 : 0; });
  };
  EXPECT_GT(mistakes(hr::HistTrainer{context(), hr::Logistic{}, {.max_bin = 8}}), 300);
  EXPECT_LT(mistakes(hr::ApproxTrainer{context(), hr::Logistic{}, {.max_bin = 8}}), 80) << "one fine bin";
}

}  // namespace approx_test
