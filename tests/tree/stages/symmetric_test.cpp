#include <map>

#include "support/levels.hpp"
#include "support/one_model.hpp"
#include "support/trees/growing.hpp"

namespace symmetric_test {

constexpr auto symmetric = hr::GrowPolicy::symmetric;

/// The first split at each depth. It expects the others there to be the same.
std::vector<hr::TreeNode> rules_of(const hr::Tree& tree) {
  std::vector<hr::TreeNode> rules;
  std::vector<std::size_t> depth(tree.nodes.size());
  for (std::size_t at = 0; at < tree.nodes.size(); ++at) {
    const hr::TreeNode& node = tree.nodes[at];
    if (node.is_leaf()) continue;
    depth[node.left] = depth[node.right] = depth[at] + 1;
    if (depth[at] == rules.size()) rules.push_back(node);
    const hr::TreeNode& rule = rules[depth[at]];
    EXPECT_TRUE(node.feature == rule.feature && node.threshold == rule.threshold &&
                node.missing_left == rule.missing_left);
    EXPECT_TRUE(!node.is_categorical() || tree.category_sets[node.categories] == tree.category_sets[rule.categories]);
  }
  return rules;
}

class SymmetricTrees : public Growing {
 protected:
  /// The sum of Newton's scores over the groups that some rules part the rows into.
  double score_of(const std::vector<hr::TreeNode>& rules) const {
    std::map<int, std::pair<double, double>> sums;
    for (Index row = 0; row < coded.table.rows(); ++row) {
      int group = 0;
      for (const hr::TreeNode& rule : rules) {
        const float value = coded.table.view()(row, rule.feature);
        group = 2 * group + ((std::isnan(value) ? rule.missing_left : value < rule.threshold) ? 0 : 1);
      }
      sums[group].first += gradients[row].gradient;
      sums[group].second += gradients[row].hessian;
    }
    double score = 0;
    for (const auto& [group, sum] : sums) score += sum.first * sum.first / sum.second;
    return score;
  }
};

TEST_F(SymmetricTrees, TakeTheBestRuleOfEachLevel) {
  use(CodedTable(1200, {12, 5, 9, 7}));
  const auto rules =
      rules_of(grow({.max_depth = 3, .lambda = 0, .min_child_weight = 0, .grow_policy = symmetric}).tree);
  ASSERT_EQ(rules.size(), 3U);
  for (std::size_t depth = 1; depth <= rules.size(); ++depth) {
    std::vector<hr::TreeNode> tried(rules.begin(), rules.begin() + static_cast<Index>(depth));
    const double chosen = score_of(tried);
    for (int feature = 0; feature < coded.table.features; ++feature) {
      for (const float cut : coded.cuts[feature]) {
        for (const bool missing_left : {false, true}) {
          tried.back() = hr::TreeNode{.feature = feature, .missing_left = missing_left, .threshold = cut};
          EXPECT_LE(score_of(tried), chosen * (1 + 1e-5));
        }
      }
    }
  }
}

TEST_F(SymmetricTrees, GoOnBeyondARuleThatSomeNodesCannotUse) {
  use(CodedTable(3000, {64}));
  for (Index row = 0; row < coded.table.rows(); ++row) gradients[row] = {static_cast<float>(coded.code(row, 0)), 1};
  const hr::Tree tree = grow({.max_depth = 6, .grow_policy = symmetric}).tree;
  EXPECT_EQ(rules_of(tree).size(), 6U);
  EXPECT_EQ(std::ranges::count_if(tree.nodes, [](const auto& node) { return node.is_leaf() && node.cover > 0; }), 7);
  for (const hr::TreeNode& node : tree.nodes)
    EXPECT_TRUE(!node.is_leaf() || node.value < 0) << "an empty leaf is not left at 0";
}

TEST_F(SymmetricTrees, GiveNoLightLeafAValueOfItsOwn) {
  const hr::Tree tree = grow({.max_depth = 7, .min_child_weight = 200, .grow_policy = symmetric}).tree;
  int light = 0;
  for (const hr::TreeNode& node : tree.nodes) {
    if (node.is_leaf()) continue;
    const hr::TreeNode &left = tree.nodes[node.left], &right = tree.nodes[node.right];
    EXPECT_GE(std::max(left.cover, right.cover), 200);
    if (std::min(left.cover, right.cover) >= 200) continue;
    ++light;
    EXPECT_TRUE((left.cover < 200 ? left : right).is_leaf());
    EXPECT_TRUE(!left.is_leaf() || !right.is_leaf() || left.value == right.value);
  }
  EXPECT_GT(light, 0);
}

class SymmetricForests : public Everywhere {};

TEST_F(SymmetricForests, AreOneModelAndKeepToConstraints) {
  const Table table = Table::random({.weighted = true});
  const hr::Forest forest = fit_everywhere(table, hr::SquaredError{},
                                           {.grow_policy = symmetric,
                                            .monotone_constraints = {1, 1, 0, 0, 1},
                                            .interaction_constraints = {{0, 1, 2}, {3, 4, 5}}},
                                           12);
  for (const hr::Tree& tree : forest.trees) {
    const auto rules = rules_of(tree);
    for (const hr::TreeNode& rule : rules) EXPECT_EQ(rule.feature / 3, rules[0].feature / 3);
  }
  for (const Index feature : {0, 1, 4}) EXPECT_TRUE(rises_with(forest, table, feature));

  const std::vector<float> margins = predict(forest, table);
  const auto contribs =
      hr::Predictor(context(), forest, {.shap = true}).predict(table.view(), {.output = hr::Output::contribs});
  for (Index row = 0; row < table.rows(); ++row)
    ASSERT_NEAR(std::accumulate(&contribs[7 * row], &contribs[7 * row] + 7, 0.0), margins[row], 1e-4);
}

TEST_F(SymmetricForests, LearnSetsOfCategories) {
  for (const int levels : {3, 200}) {
    const LevelTable rows({.rows = 8000, .levels = levels, .missing_share = 0.02}),
        test({.rows = 4000, .levels = levels, .seed = 2});
    const auto error_of = [&](const hr::Forest& forest) {
      return mean_squared_error(predict(forest, test.table), test.table.y);
    };
    const hr::Forest forest =
        fit_everywhere(rows.table, hr::SquaredError{}, {.max_depth = 4, .grow_policy = symmetric}, 20, rows.categories);
    for (const hr::Tree& tree : forest.trees) rules_of(tree);
    const hr::Forest usual = hr::HistTrainer(context(), hr::SquaredError{}, {.max_depth = 4}).fit(rows.dataset(), 20);
    EXPECT_LT(error_of(forest), 1.03 * error_of(usual)) << levels << " levels";
  }
}

TEST_F(SymmetricForests, SendWhatTheyNeverSawToTheHeavierSide) {
  const std::vector<float> x = {0, 1, 1, 1, 2}, y = {0, 9, 9, 9, 0}, unseen = {missing, 3};
  hr::HistTrainer trainer(context(), hr::SquaredError{},
                          {.max_depth = 1, .eta = 1, .lambda = 0, .max_cat_to_onehot = 9, .grow_policy = symmetric});
  const hr::Forest forest = trainer.fit({.features = x, .labels = y, .categories = {{"a", "b", "c", "d"}}}, 1);
  for (const float value : hr::Predictor(context(), forest).predict(unseen)) EXPECT_NEAR(value, 9, 1e-3);
}

TEST_F(SymmetricForests, RefuseWhatWouldMakeThemLopsided) {
  const auto make = [&](hr::Parameters parameters) {
    parameters.grow_policy = symmetric;
    hr::HistTrainer(context(), hr::SquaredError{}, parameters);
  };
  for (const int depth : {0, 17}) EXPECT_REFUSED(make({.max_depth = depth}), "max_depth from 1 to 16");
  EXPECT_REFUSED(make({.max_leaves = 5}), "max_leaves", "max_depth");
  EXPECT_REFUSED(make({.colsample_bynode = 0.5}), "colsample_bylevel");
  EXPECT_REFUSED(make({.extra_trees = true}), "extra_trees");
}

}  // namespace symmetric_test
