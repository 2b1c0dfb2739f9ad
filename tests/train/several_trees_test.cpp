// Trees that grow together must be those that grow one at a time, as they do with a CPU's default stages.
#include "support/backend.hpp"
#include "support/tables.hpp"

namespace several_trees_test {

#ifndef TESTED_ON_DEVICE
/// The reference evaluator, which notes the most trees that it has seen in a batch.
struct CountingEvaluator {
  hr::SplitEvaluator<hr::Cpu, hr::GradientAndHessian, hr::NewtonGain, hr::Loops::reference> evaluator;
  int* most_trees;

  void evaluate(const hr::LayoutView& layout, const hr::Scales<2>* scales, std::span<const hr::Node<2>> nodes,
                std::span<const hr::Totals<2>> histograms, std::span<hr::Split<2>> splits,
                std::span<std::uint32_t> sets, const hr::SplitLimits& limits) {
    for (const hr::Node<2>& node : nodes) *most_trees = std::max(*most_trees, node.tree + 1);
    evaluator.evaluate(layout, scales, nodes, histograms, splits, sets, limits);
  }

  bool takes_several_trees() const { return true; }
};

struct CountingSplits {
  int* most_trees;

  CountingEvaluator make(const hr::StageSetup<hr::Cpu>& setup) const {
    return {hr::ReferenceSplits{}.make(setup), most_trees};
  }
};
#endif

class SeveralTrees : public OnBackend {
 protected:
  template <class Objective>
  void expect_the_same(const Objective& objective, const hr::Parameters& parameters, const hr::Dataset& data,
                       [[maybe_unused]] int together) {
    const hr::Forest expected = hr::HistTrainer(cpu_, objective, parameters).fit(data, 3);
#ifdef TESTED_ON_DEVICE
    EXPECT_EQ(bits_of(hr::HistTrainer(context(), objective, parameters).fit(data, 3)), bits_of(expected));
#else
    int most_trees = 0;
    const hr::Stages<hr::ReferenceHistograms, CountingSplits, hr::ReferencePartition> stages{.splits = {&most_trees}};
    hr::Trainer trainer{context(), objective, parameters, hr::Parts{.stages = stages}};
    EXPECT_EQ(bits_of(trainer.fit(data, 3)), bits_of(expected));
    EXPECT_EQ(most_trees, together);
#endif
  }

 private:
  hr::DeviceContext<hr::Cpu> cpu_;
};

TEST_F(SeveralTrees, GrowAsTheyWouldAlone) {
  for (const Index rows : {5, 1001, 6002}) {
    for (const bool weighted : {false, true}) {
      const Table table = Table::random({.rows = rows, .features = 9, .classes = 11, .weighted = weighted});
      expect_the_same(hr::Softprob(11), {.max_depth = 7, .min_child_weight = 0.01}, table.dataset(), 6);
    }
  }
}

TEST_F(SeveralTrees, EachHasItsOwnSamplesAndLimits) {
  const Table table = Table::random({.rows = 3001, .features = 12, .classes = 3, .weighted = true});
  const std::vector<hr::Parameters> settings = {
      hr::Parameters{.subsample = 0.5},
      hr::Parameters{.subsample = 0.3, .sampling_method = hr::SamplingMethod::gradient_based},
      hr::Parameters{.colsample_bytree = 0.5},
      hr::Parameters{.max_depth = 10, .colsample_bytree = 0.8, .colsample_bylevel = 0.5},
      hr::Parameters{.colsample_bylevel = 0.7, .colsample_bynode = 0.2},
      hr::Parameters{.max_depth = 0, .grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 21},
      hr::Parameters{.max_leaves = 13},
      hr::Parameters{.monotone_constraints = {1, 0, -1}, .interaction_constraints = {{0, 1}, {1, 2, 5}}}};
  for (const hr::Parameters& parameters : settings) expect_the_same(hr::Softprob(3), parameters, table.dataset(), 3);
  expect_the_same(hr::Softprob(3), {.subsample = 0.7, .num_parallel_tree = 5}, table.dataset(), 8);
}

TEST_F(SeveralTrees, EachHasItsOwnLeavesAndNoise) {
  Table table = Table::random({.rows = 3001, .features = 5, .classes = 4});
  for (Index row = 0; row < table.rows(); ++row)
    table.x[row * 5] = static_cast<float>((row % 3 == 0 ? static_cast<Index>(table.y[row]) * 7 : row) % 40);
  hr::Dataset data = table.dataset();
  data.categories = hr::Categories(5);
  for (int code = 0; code < 40; ++code) data.categories[0].push_back(std::to_string(100 + code));
  expect_the_same(hr::Softprob(4), {}, data, 4);
  const hr::Parameters exact{
      .subsample = 0.8, .num_parallel_tree = 3, .leaf_estimation_method = hr::LeafEstimation::exact};
  expect_the_same(hr::AbsoluteError{}, exact, table.dataset(), 3);
}

TEST_F(SeveralTrees, GrowAloneIfOneNeedsMoreBitsOrTheBudgetIsSmall) {
  Table table = Table::random({.rows = 3000, .features = 5, .classes = 3, .weighted = true});
  expect_the_same(hr::Softprob(3), {.histogram_budget = 1 << 20}, table.dataset(), 1);
  for (Index row = 0; row < table.rows(); row += 10) table.w[row] = 1e8;
  expect_the_same(hr::Softprob(3), {}, table.dataset(), 1);
}

}  // namespace several_trees_test
