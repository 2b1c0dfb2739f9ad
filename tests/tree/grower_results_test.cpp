// What a custom trainer gets from the grower besides the tree, and what it may not give the components.
#include <array>
#include <set>

#include "support/trees/growing.hpp"

namespace grower_results_test {

/// Admits only the threshold that its round and its node's key pick out.
struct ScriptedGain : hr::NewtonGain {
  HEDGEROW_HOST_DEVICE bool admits(const hr::Candidate<2>& split, hr::Real, const hr::NodeInfo& node) const {
    return split.feature == 0 && split.cut == static_cast<float>(100 * node.round + 10 + node.random.below(50));
  }
};

class GrowerResults : public Growing {};

TEST_F(GrowerResults, AreEachRowsLeafAndEachNodesTotals) {
  const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view(), 2500);
  std::vector<float> weights(gradients.size());
  for (std::size_t row = 0; row < weights.size(); ++row) weights[row] = static_cast<float>(row % 3);
  for (const hr::Parameters& parameters :
       {hr::Parameters{}, hr::Parameters{.grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 11},
        hr::Parameters{.min_child_weight = 300, .grow_policy = hr::GrowPolicy::symmetric}}) {
    hr::Grower grower(context(), parameters);
    EXPECT_REFUSED(grower.leaves(), "call grow");
    const hr::Tree tree = grower.grow(bins, upload(gradients).span(), {.weights = upload(weights).span()});
    std::vector<std::int32_t> leaves;
    std::vector<std::array<double, 2>> sums(tree.nodes.size());
    for (Index row = 0; row < coded.table.rows(); ++row) {
      const std::vector<int> path = path_of(tree, coded.table, row);
      leaves.push_back(path.back());
      for (const int at : path) {
        sums[at][0] += weights[row] * gradients[row].gradient;
        sums[at][1] += weights[row] * gradients[row].hessian;
      }
    }
    EXPECT_EQ(download(grower.leaves()), leaves);
    const auto totals = grower.node_totals();
    ASSERT_EQ(totals.size(), sums.size());
    for (std::size_t at = 0; at < 2 * sums.size(); ++at)
      EXPECT_NEAR(totals[at / 2][static_cast<int>(at % 2)].to_double(), sums[at / 2][at % 2], 0.01);

    hr::Buffer<std::int32_t, Tested> found(context(), bins.rows());
    hr::find_leaves(context(), tree, bins, found.span());
    EXPECT_EQ(download(found.span()), leaves);
  }
}

TEST_F(GrowerResults, ATreeIsAppliedToBinsWithAScale) {
  use(CodedTable(2000, {255, 20, 300, 7}, {1, 3}));
  const Grown grown = grow({});
  const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view(), 700);
  auto margins = upload(std::vector<float>(gradients.size(), 1));
  hr::apply_tree(context(), grown.tree, bins, margins.span(), -0.5);
  for (std::size_t row = 0; const float margin : download(margins.span()))
    ASSERT_EQ(margin, 1 - grown.margins[row++] / 2);

  const hr::Tree within{.nodes = {{.left = 1, .right = 2, .threshold = 7.5}, {}, {}}};
  EXPECT_REFUSED(hr::apply_tree(context(), within, bins, margins.span()), "within one of its bins");
  EXPECT_REFUSED(hr::apply_tree(context(), grown.tree, bins, margins.span().first(5)), "2000 binned rows");
  EXPECT_REFUSED(hr::apply_tree(context(), {.nodes = {{.left = 1, .right = 9}, {}}}, bins, margins.span()), "child 9");
}

TEST_F(GrowerResults, ACriterionSeesTheCutTheRoundAndARandomKey) {
  const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view());
  std::set<float> thresholds;
  for (const Index seed : {0, 1, 2, 3, 4, 5}) {
    // A tree's sample of columns has cuts of its own.
    const hr::Parameters parameters{
        .max_depth = 1, .lambda = 0, .colsample_bytree = 0.4, .feature_weights = {1, 0, 1, 0, 0}, .seed = seed};
    hr::Grower grower(context(), parameters, hr::GradientAndHessian{}, ScriptedGain{});
    const float threshold = grower.grow(bins, upload(gradients).span(), {.round = 1}).nodes[0].threshold;
    EXPECT_TRUE(threshold >= 110 && threshold < 160) << threshold;
    thresholds.insert(threshold);
  }
  EXPECT_GT(thresholds.size(), 3U);
}

TEST_F(GrowerResults, AWeightThatIsNegativeOrNanIsRefused) {
  for (const float fault : {-1.0F, missing, -infinite}) {
    std::vector<float> weights(gradients.size(), 1);
    weights[4321] = fault;
    for (const hr::Parameters& parameters :
         {hr::Parameters{}, hr::Parameters{.subsample = 0.01},
          hr::Parameters{.subsample = 0.01, .sampling_method = hr::SamplingMethod::gradient_based}}) {
      EXPECT_REFUSED(grow(parameters, {.weights = upload(weights).span()}), "weight is negative or NaN");
    }
  }
}

TEST_F(GrowerResults, ARouteToAChildThatDoesNotExistIsRefused) {
  const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view());
  const auto split = [&](hr::Route route, Index listed = 1) {
    hr::RowPartitioner partitioner(context());
    partitioner.reset(bins.rows());
    partitioner.split(bins.pages()[0].view(), upload(std::vector{route}).span(), {2, listed});
  };
  EXPECT_REFUSED(split({{0, 9}, 0, 2}), "route 0", "child 2");
  EXPECT_REFUSED(split({{0, 9}, -1, 1}), "child -1");
  EXPECT_REFUSED(split({{0, 9}, 0, 0}), "named twice");
  EXPECT_REFUSED(split({{5, 9}, 0, 1}), "feature 5");
  EXPECT_REFUSED(split({{0, 9, false, hr::SplitKind::one}, 0, 1}), "is numeric");
  EXPECT_NO_THROW(split({{0, 9}, 1, 0}));
}

#ifdef TESTED_ON_DEVICE
TEST_F(GrowerResults, HostMemoryIsRefusedOnAGpu) {
  const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view());
  const hr::PageView page = bins.pages()[0].view();
  const auto on_gpu = upload(gradients);
  std::vector<float> floats(gradients.size(), 1);
  hr::Grower grower(context());
  EXPECT_REFUSED(grower.grow(bins, gradients), "gradients", "Buffer");
  EXPECT_REFUSED(grower.grow(bins, on_gpu.span(), {.weights = floats}), "weights");
  const hr::Tree tree = grower.grow(bins, on_gpu.span());
  EXPECT_REFUSED(grower.add_leaf_values(floats), "margins");
  EXPECT_REFUSED(hr::apply_tree(context(), tree, bins, floats), "results");

  hr::Quantiser quantiser(context());
  EXPECT_REFUSED(quantiser.quantise(gradients), "gradients");
  quantiser.quantise(on_gpu.span());
  hr::RowPartitioner partitioner(context());
  EXPECT_REFUSED(partitioner.reset(page.rows, floats), "weights");
  partitioner.reset(page.rows);
  EXPECT_REFUSED(partitioner.split(page, std::vector<hr::Route>(1), {}), "routes");
  std::vector<hr::Totals<2>> cells(page.layout.cells);
  EXPECT_REFUSED(hr::HistogramBuilder(context()).build(page, quantiser.rows(), partitioner.rows(), cells),
                 "histograms");
  std::vector<hr::Split<2>> splits(1);
  const auto nodes = upload(std::vector<hr::Node<2>>(1));
  EXPECT_REFUSED(hr::SplitEvaluator(context()).evaluate(page.layout, quantiser.scales(), nodes.span(),
                                                        upload(cells).span(), splits),
                 "splits");

  hr::DeviceContext<hr::Cpu> cpu;
  const hr::BinnedMatrix on_host(cpu, coded.cuts, coded.table.view());
  EXPECT_REFUSED(partitioner.split(on_host.pages()[0].view(), upload(std::vector<hr::Route>(1)).span(), {}), "page");
}
#endif

}  // namespace grower_results_test
