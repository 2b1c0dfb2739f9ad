#include <map>

#include "support/one_model.hpp"
#include "support/trees/trees.hpp"

namespace quantile_leaves_test {

constexpr auto exact = hr::LeafEstimation::exact;

using Residuals = std::vector<std::pair<float, double>>;  // each with its weight

double pinball(const Residuals& residuals, double alpha, double value) {
  double loss = 0;
  for (const auto& [residual, weight] : residuals)
    loss += weight * std::max(alpha * (residual - value), (alpha - 1) * (residual - value));
  return loss;
}

class ExactLeaves : public Everywhere {
 protected:
  float value_of_one_leaf(const std::vector<float>& labels, double alpha) {
    const std::vector<float> constant(labels.size());
    hr::HistTrainer trainer(context(), hr::Quantile{{alpha}},
                            {.eta = 1, .base_score = {0}, .leaf_estimation_method = exact});
    return trainer.fit({.features = constant, .labels = labels}, 1).trees[0].nodes[0].value;
  }
};

TEST_F(ExactLeaves, HaveTheLeastLossThatAnyValueGives) {
  const Table table = Table::random({.rows = 900, .weighted = true});
  const std::vector<double> alphas = {0.1, 0.5, 0.8};
  const hr::Forest forest = fit_everywhere(
      table, hr::Quantile{alphas},
      {.max_depth = 4, .eta = 1, .num_parallel_tree = 2, .base_score = {0}, .leaf_estimation_method = exact}, 1);
  for (const hr::Tree& tree : forest.trees) {
    std::map<int, Residuals> leaves;
    for (Index row = 0; row < table.rows(); ++row)
      leaves[path_of(tree, table, row).back()].emplace_back(table.y[row], table.w[row]);
    EXPECT_GT(leaves.size(), 3U);
    for (const auto& [leaf, residuals] : leaves) {
      const double found = pinball(residuals, alphas[tree.output], 2.0 * tree.nodes[leaf].value);
      for (const auto& [other, weight] : residuals)
        ASSERT_LE(found, pinball(residuals, alphas[tree.output], other) + 1e-6);
    }
  }
}

TEST_F(ExactLeaves, TakeTheNearestToZeroOfEquallyGoodValues) {
  EXPECT_EQ(value_of_one_leaf({1, 2, 7, 9}, 0.5), 2);
  EXPECT_EQ(value_of_one_leaf({-1, -2, -7, -9}, 0.5), -2);
  EXPECT_EQ(value_of_one_leaf({-3, -2, 7, 9}, 0.5), 0);
  EXPECT_EQ(value_of_one_leaf({-3e30F, -1e-30F, 4}, 0.5), -1e-30F);
  EXPECT_EQ(value_of_one_leaf({-5, 1, 4}, 0), -5);
  EXPECT_EQ(value_of_one_leaf({-5, 1, 4}, 1), 4);
}

TEST_F(ExactLeaves, AreFoundInTreesOfThousandsOfLeaves) {
  Table table{1};
  for (int row = 0; row < 9000; ++row) {
    const int group = row / 3;
    table.x.push_back(static_cast<float>(group));
    table.y.push_back(static_cast<float>(group + (row % 3 == 0 ? 1 : 0)));
  }
  std::vector<hr::GradientPair> pairs;
  pairs.reserve(table.x.size());
  for (const float group : table.x) pairs.push_back({group, 1});
  hr::Cuts cuts;
  std::vector<float> values(2999);
  std::iota(values.begin(), values.end(), 1.0F);
  cuts.add_feature(values);
  const hr::BinnedMatrix bins(context(), cuts, table.view());
  hr::Grower grower(context(), {.max_depth = 0, .eta = 1, .lambda = 0, .leaf_estimation_method = exact});
  const auto labels = upload(table.y), zeros = upload(std::vector<float>(9000));
  const auto gradients = upload(pairs);
  EXPECT_REFUSED(grower.grow(bins, gradients.span(), {.quantile = 0.5}), "label and margin");
  const hr::Tree tree = grower.grow(bins, gradients.span(),
                                    {.labels = targets_of(labels).labels, .margins = zeros.span(), .quantile = 0.5});
  EXPECT_EQ(predict({.features = 1, .base_score = {0}, .trees = {tree}, .round_ends = {1}}, table), table.x);
}

TEST_F(ExactLeaves, KeepToMonotoneConstraints) {
  const Table table = Table::random({});
  hr::HistTrainer trainer(context(), hr::AbsoluteError{},
                          {.monotone_constraints = {1, 1}, .leaf_estimation_method = exact});
  const hr::Forest forest = trainer.fit(table.dataset(), 10);
  EXPECT_TRUE(rises_with(forest, table, 0) && rises_with(forest, table, 1));
}

TEST_F(ExactLeaves, AreRefusedForALossThatFitsNoQuantile) {
  EXPECT_REFUSED(hr::HistTrainer(context(), hr::Logistic{}, {.leaf_estimation_method = exact}), "binary:logistic");
}

}  // namespace quantile_leaves_test
