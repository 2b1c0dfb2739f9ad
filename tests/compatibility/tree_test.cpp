#include "support.hpp"

namespace compatibility {

static_assert(BuildsHistograms<HistogramBuilder<Cpu>, 2> && EvaluatesSplits<SplitEvaluator<Cpu>, 2> &&
              PartitionsRows<RowPartitioner<Cpu>> && GrowsTrees<Grower<Cpu>, Cpu>);
static_assert(Statistic<GradientAndHessian> && GradientAndHessian::weight < GradientAndHessian::channels);
static_assert(Criterion<NewtonGain, 2>);

class Trees : public testing::Test {
 protected:
  static Cuts at_four() {
    Cuts cuts;
    cuts.add_feature(Floats{4});
    return cuts;
  }

  Trees() {
    for (const float label : y) pairs.push_back({.gradient = 0.5F - label, .hessian = 1});
  }

  DeviceContext<Cpu> context;
  BinnedMatrix<Cpu> bins{context, at_four(), x};
  std::vector<GradientPair> pairs;
};

TEST_F(Trees, ACriterion) {
  const Regularisation rules{.gamma = 0,
                             .lambda = 0,
                             .alpha = 0,
                             .min_child_weight = 1,
                             .max_delta_step = 0,
                             .max_cat_to_onehot = 4,
                             .max_cat_threshold = 64};
  const NodeInfo node{.regularisation = rules, .depth = 0, .path = 1};
  const Candidate<2> candidate{.left = Sums<2>{{2, 4}}, .right = {{-2, 4}}, .parent_score = 0, .feature = 0};
  const NewtonGain newton;
  EXPECT_TRUE(!node.bounded() && node.lowest < node.highest && newton.admits(candidate, 2, node));
  EXPECT_EQ(newton.leaf_value(candidate.left, node), -0.5);
  EXPECT_EQ(newton.gain(candidate, node), 2 * newton.score(candidate.left, node));
  const Quotient ceiling = GainCeiling<NewtonGain>::of(newton, Channels<double, 2>{.values = {2, 4}}, {{-2, 4}}, node);
  EXPECT_GE(ceiling.numerator / ceiling.denominator, 2);
}

TEST_F(Trees, ALevelByHand) {
  const PageView page = bins.pages()[0].view();
  Quantiser quantiser(context);
  quantiser.quantise(pairs);
  const Scales<2>& scales = *quantiser.scales();
  const std::span<const Quantised<2>> values = quantiser.rows();
  RowPartitioner partitioner(context);
  partitioner.reset(page.rows);

  std::vector<Totals<2>> parent(3), built(3), derived(3);
  HistogramBuilder builder(context);
  builder.clear(parent);
  builder.add(page, values, partitioner.rows(), parent);
  builder.merge_ranks(parent);

  const Node<2> root[] = {
      {.totals = *quantiser.total(), .path = 1, .depth = 0, .parent = -1, .lowest = -9, .highest = 9}};
  const FeatureLists all{.features = nullptr, .count = 1, .stride = 0};
  const SplitLimits limits{.lists = all, .directions = nullptr, .listed_cells = false};
  Split<2> best[1];
  SplitEvaluator(context).evaluate(page.layout, &scales, root, parent, best, {}, limits);
  const SplitRule rule{.feature = all(0, 0), .code = 1, .missing_left = true, .kind = SplitKind::threshold};
  EXPECT_TRUE(best[0].rule == rule && rule.splits() && rule.sends_left(1) && rule.feature != SplitRule::none);
  EXPECT_TRUE(best[0].gain > 0 && scales.to_real(best[0].left)[1] == 4 && scales.channels[1].unit() < 1);
  EXPECT_EQ(root[0].info({}).depth, 0);
  [[maybe_unused]] const SplitKind others[] = {SplitKind::one, SplitKind::lowest, SplitKind::highest, SplitKind::all};

  const Route routes[] = {{.rule = rule, .left = 0, .right = 1}};
  partitioner.split(page, routes, NextLevel{.size = 2, .listed = 1});
  const NodeRows left = partitioner.rows().slice(0, 1);
  const Segment segment = left.segments[0];
  EXPECT_TRUE(segment.count == 4 && left[segment.begin] < 4 && left.list != nullptr);
  builder.build(page, values, left, built);
  builder.subtract(parent, std::vector{0}, built, derived);
  EXPECT_EQ(derived[2], parent[2]);
  const Positions positions = partitioner.positions();
  EXPECT_TRUE(positions.rows == 8 && positions[7] == 2);
}

TEST_F(Trees, AGrower) {
  Grower grower(context, Parameters{.max_depth = 2,
                                    .max_bin = 256,
                                    .eta = 0.3,
                                    .gamma = 0,
                                    .lambda = 0,
                                    .alpha = 0,
                                    .min_child_weight = 1,
                                    .max_delta_step = 0,
                                    .max_cat_to_onehot = 4,
                                    .max_cat_threshold = 64,
                                    .grow_policy = GrowPolicy::lossguide,
                                    .max_leaves = 2,
                                    .subsample = 1,
                                    .sampling_method = SamplingMethod::uniform,
                                    .colsample_bytree = 0.5,
                                    .colsample_bylevel = 1,
                                    .colsample_bynode = 1,
                                    .feature_weights = {1},
                                    .monotone_constraints = {1},
                                    .interaction_constraints = {{0}},
                                    .num_parallel_tree = 1,
                                    .base_score = {},
                                    .seed = 0,
                                    .histogram_budget = 1 << 20});
  EXPECT_TRUE(Parameters{}.grow_policy == GrowPolicy::depthwise);
  EXPECT_TRUE(Parameters{}.sampling_method != SamplingMethod::gradient_based);
  grower.prepare(bins.layout());
  EXPECT_EQ(
      grower.grow(bins, pairs, TreeOptions{.weights = {}, .row_ids = {}, .round = 0, .tree = 0, .eta = 1}).nodes.size(),
      3U);
  Floats margins(8, 0.5);
  grower.add_leaf_values(margins);
  EXPECT_EQ(margins, y);
  EXPECT_GT(grower.histogram_bytes(), 0);
}

}  // namespace compatibility
