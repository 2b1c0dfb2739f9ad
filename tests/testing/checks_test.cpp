// The shipped stages pass the checks that users are given, and faulty ones do not.
#include <hedgerow/testing/level.hpp>
#include <hedgerow/testing/model.hpp>

#include "support/backend.hpp"

namespace checks_test {

#define EXPECT_CAUGHT(statement, ...) EXPECT_TRUE(raises<hr::CheckFailure>({__VA_ARGS__}, [&] { statement; }))

using Setup = hr::StageSetup<Tested>;

/// A stage that makes a class derived from a shipped component.
template <class Made, class Shipped>
struct Deriving {
  Made make(const Setup& setup) const { return Made{Shipped{}.make(setup)}; }
};

struct DropsARow : hr::HistogramBuilder<Tested> {
  void add(const hr::PageView& page, std::span<const hr::Quantised<2>> values, hr::NodeRows rows,
           std::span<hr::Totals<2>> histograms) {
    if (rows.list != nullptr) ++rows.list;
    HistogramBuilder::add(page, values, rows.slice(0, 2), histograms.first(histograms.size() / 2));
  }
};

struct ForgetsTheRanks : hr::HistogramBuilder<Tested> {
  void merge_ranks(std::span<hr::Totals<2>>) {}
};

struct IgnoresTheLists : hr::SplitEvaluator<Tested> {
  void evaluate(const hr::LayoutView& layout, const hr::Scales<2>* scales, std::span<const hr::Node<2>> nodes,
                std::span<const hr::Totals<2>> histograms, std::span<hr::Split<2>> splits,
                std::span<std::uint32_t> sets, hr::SplitLimits limits) {
    if (limits.lists.features != nullptr) limits.lists.features += 4;
    SplitEvaluator::evaluate(layout, scales, nodes, histograms, splits, sets, limits);
  }
};

struct StopsEarly : hr::RowPartitioner<Tested> {
  void split(const hr::PageView& page, std::span<const hr::Route> routes, hr::NextLevel next,
             std::span<const std::uint32_t> sets) {
    if (next.listed > 0) RowPartitioner::split(page, routes, next, sets);
  }
};

/// Its values depend on which row comes first.
struct FirstRowsLeaves {
  std::vector<double> leaf_values(const hr::Team<Tested>& team, const hr::Tree& tree, const hr::TreeRows& rows) const {
    return std::vector<double>(tree.nodes.size(), team.context().download(rows.gradients.data()).gradient);
  }
};

class Checks : public OnBackend {};

TEST_F(Checks, PassTheShippedStages) {
  hr::check_histograms(context(), hr::TunedHistograms{});
  hr::check_partition(context(), hr::TunedPartition{});
  hr::check_splits(context(), hr::BestSplits{}, hr::SplitPromise::best);
  hr::check_splits(context(), hr::SymmetricSplits{});
  hr::check_splits(context(), hr::RandomThresholds{});
  const auto passes = [&](const hr::Parameters& parameters) {
    EXPECT_NO_THROW(hr::check_stages(context(), hr::Stages{}, parameters, test_options()));
  };
  passes({.max_depth = 5, .subsample = 0.7, .colsample_bynode = 0.3});
  passes({.max_depth = 5, .grow_policy = hr::GrowPolicy::symmetric, .subsample = 0.7, .colsample_bylevel = 0.3});
  passes({.max_depth = 6, .min_child_weight = 30, .grow_policy = hr::GrowPolicy::symmetric, .colsample_bytree = 0.7});
  passes({.max_depth = 5, .max_leaves = 9, .extra_trees = true, .leaf_estimation_method = hr::LeafEstimation::exact});
}

TEST_F(Checks, PassTheShippedTrainerAndPredictor) {
  hr::ApproxTrainer trainer(context(), hr::Logistic{}, {.subsample = 0.8});
  EXPECT_NO_THROW(hr::check_trainer(trainer));
  EXPECT_NO_THROW(hr::check_predictor([&](const hr::Forest& forest) { return hr::Predictor(context(), forest); }));
}

TEST_F(Checks, CatchFaultyStages) {
  EXPECT_CAUGHT(hr::check_histograms(context(), Deriving<DropsARow, hr::TunedHistograms>{}), "clear and add", "node 0");
  EXPECT_CAUGHT(hr::check_splits(context(), Deriving<IgnoresTheLists, hr::BestSplits>{}), "with a list of features");
  EXPECT_CAUGHT(hr::check_splits(context(), hr::RandomThresholds{}, hr::SplitPromise::best), "but the reference");
  EXPECT_CAUGHT(hr::check_partition(context(), Deriving<StopsEarly, hr::TunedPartition>{}), "depth 5", "positions");
  EXPECT_CAUGHT(hr::check_stages(context(), hr::Stages{.leaves = FirstRowsLeaves{}}), "the order of the rows");
  const hr::Stages unmerged{.histograms = Deriving<ForgetsTheRanks, hr::TunedHistograms>{}};
  EXPECT_THROW(hr::check_stages(context(), unmerged), hr::Error);
}

TEST_F(Checks, CatchAFaultyPredictor) {
  const auto shifted = [&](hr::Forest forest) {
    forest.base_score[0] += 1;
    return hr::Predictor(context(), forest);
  };
  EXPECT_CAUGHT(hr::check_predictor(shifted), "has the margin");
}

#undef EXPECT_CAUGHT

}  // namespace checks_test
