// Building and searching at once, with bounds in float, must give the trees of stored histograms.
#include <list>

#include "support/trees/growing.hpp"

namespace fused_search_test {

struct StoredHistograms {
  struct Builder : hr::HistogramBuilder<hr::Cpu> {
    using HistogramBuilder::HistogramBuilder;
  };

  auto make(const hr::StageSetup<hr::Cpu>& setup) const { return Builder(setup.context()); }
};

class FusedSearch : public Growing {
 protected:
  void SetUp() override {
    if (!hr::detail::FusedLoop<Tested>::exists) GTEST_SKIP() << "this backend has no fused loop";
    Growing::SetUp();
  }

  /// On this device and on lesser ones. Another builder keeps the evaluator from fusing.
  template <class CriterionT = hr::NewtonGain>
  void expect_the_stored_tree(const hr::Parameters& parameters, const char* what) {
    const hr::BinnedMatrix bins(cpu_, coded.cuts, coded.table.view());
    const hr::Stages<StoredHistograms> stages;
    const hr::Tree expected = hr::Grower(cpu_, parameters, {}, hr::NewtonGain{}, {}, stages).grow(bins, gradients);
    for (Context* device : devices()) {
      const hr::BinnedMatrix there(*device, coded.cuts, coded.table.view());
      const hr::Buffer uploaded(*device, gradients);
      hr::Grower<Tested, hr::GradientAndHessian, CriterionT> grower(*device, parameters);
      for (int turn = 0; turn < 2; ++turn)  // the first must leave its counters and cells empty
        EXPECT_TRUE(grower.grow(there, uploaded.span()) == expected)
            << what << ", " << coded.table.features << " features";
    }
  }

  /// A GPU searches the first two on chip from the root, and the others from a deep level on. A CPU takes only codes of
  /// one byte, and fewer features fill its tiles.
  static std::vector<std::vector<int>> shapes() {
    if (Tested::memory == hr::Memory::host) {
      std::vector<int> few_codes(21, 2);
      few_codes.insert(few_codes.begin(), {100, 15, 16, 255, 1});
      return {std::vector(70, 255), few_codes, std::vector(13, 255)};
    }
    std::vector<int> classes(250, 255);
    classes.insert(classes.begin() + 7, {700, 700, 700, 700, 700, 2, 3000, 9000, 1});
    return {std::vector(270, 255), classes, std::vector(13, 255), std::vector(40, 30), {900, 900, 900, 900, 20}};
  }

  template <class Change>
  void change_gradients(Change change) {
    for (Index row = 0; row < std::ssize(gradients); ++row) change(row, gradients[row]);
  }

 private:
  /// The lesser GPU has an L4's shared memory.
  std::vector<Context*> devices() {
#ifdef __CUDACC__
    if (lesser_.empty()) lesser_.emplace_back(Tested::Options{.shared_bytes = 99 << 10});
#else
    for (std::size_t at = lesser_.size(); at < lesser_options().size(); ++at)
      lesser_.emplace_back(lesser_options()[at]);
#endif
    std::vector<Context*> all{&context()};
    for (Context& lesser : lesser_) all.push_back(&lesser);
    return all;
  }

  hr::DeviceContext<hr::Cpu> cpu_;
  std::list<Context> lesser_;
};

TEST_F(FusedSearch, StoresNoHistogramsOfSmallNodes) {
  use(CodedTable(3000, std::vector(600, 255)));
  const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view());
  hr::Grower grower(context(), {.max_depth = 9, .min_child_weight = 0});
  EXPECT_GT(grower.grow(bins, upload(gradients).span()).nodes.size(), 300U);
  const Index last_level = 256 * bins.layout().view().cells * Index{sizeof(hr::Totals<2>)};
  EXPECT_LT(grower.histogram_bytes(), last_level / 4);
}

TEST_F(FusedSearch, ObeysEveryParameter) {
  for (const std::vector<int>& bins : shapes()) {
    use(CodedTable(20000, bins));
    expect_the_stored_tree({.max_depth = 12}, "defaults");
    expect_the_stored_tree({.max_depth = 11, .lambda = 0, .min_child_weight = 0}, "no regularisation");
    expect_the_stored_tree({.max_depth = 11, .gamma = 3, .lambda = 40, .alpha = 2, .min_child_weight = 9}, "all of it");
    expect_the_stored_tree({.max_depth = 11, .max_delta_step = 0.8, .monotone_constraints = {1, -1, -1, 1}}, "bounds");
    expect_the_stored_tree({.max_depth = 11, .interaction_constraints = {{0, 1, 3}, {2, 3, 4}}}, "interactions");
    expect_the_stored_tree({.max_depth = 11, .subsample = 0.6, .colsample_bytree = 0.8, .colsample_bynode = 0.7},
                           "samples");
    expect_the_stored_tree({.max_depth = 0, .grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 700}, "leaves");
    expect_the_stored_tree({.max_depth = 11, .histogram_budget = 450 << 20}, "a small budget");
  }
}

TEST_F(FusedSearch, TakesSumsBeyond32Bits) {
  for (const std::vector<int>& bins : {shapes()[0], shapes()[1], shapes()[2]}) {
    use(CodedTable(70000, bins));
    expect_the_stored_tree({.max_depth = 10}, "a code that most rows have");
    change_gradients([](Index row, hr::GradientPair& pair) {
      if (row % 9000 == 0) pair = {row % 2 == 0 ? 3e4F : -3e4F, 2e4F};
    });
    expect_the_stored_tree({.max_depth = 10}, "heavy rows");
  }
}

#ifndef TESTED_ON_DEVICE
TEST_F(FusedSearch, StoresLargeNodesInTurnsIfTheBudgetIsSmall) {
  use(CodedTable(300000, std::vector(5, 255)));
  expect_the_stored_tree({.max_depth = 7, .histogram_budget = 220 << 10}, "room for one beside three tiles");
  expect_the_stored_tree({.max_depth = 7, .histogram_budget = 400 << 10}, "room for a few");
}

TEST_F(FusedSearch, TakesCategories) {
  std::vector<int> bins(40, 255);
  bins.insert(bins.begin(), {100, 3, 16, 255, 1, 33});
  use(CodedTable(70000, bins, {0, 1, 2, 3, 4, 20, 45}));
  expect_the_stored_tree({.max_depth = 10}, "defaults");
  expect_the_stored_tree({.max_depth = 9, .colsample_bytree = 0.7, .colsample_bynode = 0.8}, "samples");
  expect_the_stored_tree({.max_depth = 0, .grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 200}, "leaves");
  expect_the_stored_tree({.max_depth = 9, .max_cat_to_onehot = 20, .max_cat_threshold = 5}, "small sets");
}

/// It inherits no GainCeiling, so the filter asks for its gains.
struct OwnGain : hr::NewtonGain {};

TEST_F(FusedSearch, TakesACriterionWithoutACeiling) {
  use(CodedTable(70000, shapes()[1], {2}));
  expect_the_stored_tree<OwnGain>({.max_depth = 10, .gamma = 1, .min_child_weight = 9}, "vetoes");
  expect_the_stored_tree<OwnGain>({.max_depth = 10, .max_delta_step = 0.8, .monotone_constraints = {1, -1}}, "bounds");
}
#endif

TEST_F(FusedSearch, BoundsHoldWhereFloatsCannotTellSplitsApart) {
  for (const std::vector<int>& bins : {shapes()[0], shapes()[2]}) {
    use(CodedTable(8000, bins));
    change_gradients([](Index, hr::GradientPair& pair) { pair.gradient = pair.hessian * 700 + pair.gradient; });
    expect_the_stored_tree({.max_depth = 10, .lambda = 0}, "gains far below the parent's score");
    expect_the_stored_tree({.max_depth = 10, .lambda = 0, .alpha = 0.01}, "the same, where sums are not centred");
    change_gradients([](Index row, hr::GradientPair& pair) { pair = {row % 3 == 0 ? -1.0F : 1.0F, 1}; });
    expect_the_stored_tree({.max_depth = 12, .lambda = 0}, "ties");
    for (const float scale : {1e-30F, 1e30F}) {
      use(coded);
      change_gradients([&](Index, hr::GradientPair& pair) { pair = {pair.gradient * scale, pair.hessian / scale}; });
      const double eta = scale > 1 ? 1e-60 : 1;
      expect_the_stored_tree({.max_depth = 9, .eta = eta, .lambda = 1 / scale, .min_child_weight = 0},
                             "extreme scales");
      expect_the_stored_tree({.max_depth = 9, .eta = eta, .lambda = scale > 1 ? 1e15 : 1e38, .min_child_weight = 0},
                             "a huge lambda");
    }
  }
}

}  // namespace fused_search_test
