// What must hold in every tree, for seeded mixes of the parameters under both trainers and both growth orders.
#include <cmath>
#include <numeric>

#include "support/backend.hpp"
#include "support/ranks/ranks.hpp"
#include "support/trees/trees.hpp"

namespace constraints_test {

/// The lowest and the highest leaf below a node.
std::pair<float, float> leaf_range(const hr::Tree& tree, int at) {
  const hr::TreeNode& node = tree.nodes[at];
  if (node.is_leaf()) return {node.value, node.value};
  const auto left = leaf_range(tree, node.left), right = leaf_range(tree, node.right);
  return {std::min(left.first, right.first), std::max(left.second, right.second)};
}

bool is_monotone(const hr::Tree& tree, const std::vector<int>& directions) {
  return std::ranges::all_of(tree.nodes, [&](const hr::TreeNode& node) {
    if (node.is_leaf() || node.threshold == std::numeric_limits<float>::lowest()) return true;
    const auto left = leaf_range(tree, node.left), right = leaf_range(tree, node.right);
    const int direction = directions[node.feature];
    return direction == 0 || (direction > 0 ? left.second <= right.first : left.first >= right.second);
  });
}

bool keeps_to(const hr::Tree& tree, const std::vector<std::vector<int>>& sets, int at = 0, std::set<int> used = {}) {
  const hr::TreeNode& node = tree.nodes[at];
  if (node.is_leaf()) {
    return used.size() <= 1 ||
           std::ranges::any_of(sets, [&](const auto& set) { return std::ranges::includes(set, used); });
  }
  used.insert(node.feature);
  return keeps_to(tree, sets, node.left, used) && keeps_to(tree, sets, node.right, used);
}

struct Case {
  Table table;
  hr::Parameters parameters;
  bool approx;

  /// Feature 2 is categorical.
  explicit Case(int seed)
      : table(Table::random({.rows = 1500, .features = 9, .weighted = seed % 3 == 0, .seed = 1U + seed})),
        approx(seed % 2 == 1) {
    for (Index row = 0; row < table.rows(); ++row) table.x[row * 9 + 2] += 2;
    Random random(seed);
    parameters.max_bin = 32;
    parameters.max_depth = seed % 4 < 2 ? 6 : 0;
    parameters.grow_policy = seed % 4 < 2 ? hr::GrowPolicy::depthwise : hr::GrowPolicy::lossguide;
    parameters.max_leaves = seed % 4 < 2 ? 0 : 25;
    parameters.lambda = random.below(3);
    for (int feature = 0; feature < 9; ++feature) {
      parameters.monotone_constraints.push_back(feature == 2 ? 0 : random.below(3) - 1);
    }
    parameters.interaction_constraints.resize(seed % 5 == 0 ? 40 : 3);
    for (std::vector<int>& set : parameters.interaction_constraints) {
      for (int feature = 0; feature < 8; ++feature) {
        if (random.below(seed % 5 == 0 ? 5 : 2) == 0) set.push_back(feature);
      }
    }
  }

  void sample(int seed) {
    parameters.subsample = 0.6;
    parameters.sampling_method = seed % 3 == 0 ? hr::SamplingMethod::gradient_based : hr::SamplingMethod::uniform;
    parameters.colsample_bytree = parameters.colsample_bylevel = seed % 5 < 2 ? 1 : 0.9;
    parameters.colsample_bynode = seed % 5 < 2 ? 0.1 : 0.7;
    parameters.num_parallel_tree = 2;
    parameters.seed = seed;
  }

  static hr::Dataset dataset_of(const Table& rows) {
    hr::Dataset data = rows.dataset();
    data.categories.resize(9);
    data.categories[2] = {"a", "b", "c", "d", "e"};
    return data;
  }

  template <class BackendT>
  hr::Forest fit(hr::DeviceContext<BackendT>& context, const hr::Dataset& data,
                 const hr::AnyCollective& rank = {}) const {
    if (approx) return hr::ApproxTrainer{context, hr::SquaredError{}, parameters, rank}.fit(data, 4);
    return hr::HistTrainer{context, hr::SquaredError{}, parameters, rank}.fit(data, 4);
  }
};

using EveryTree = OnBackend;

TEST_F(EveryTree, KeepsItsConstraints) {
  int broken_when_free = 0, tangled_when_free = 0;
  for (int seed = 0; seed < 24; ++seed) {
    Case test(seed);
    if (seed >= 12) test.sample(seed);
    const hr::Parameters asked = test.parameters;
    Index leaves = 0;
    for (const hr::Tree& tree : test.fit(context(), Case::dataset_of(test.table)).trees) {
      EXPECT_TRUE(is_monotone(tree, asked.monotone_constraints)) << seed;
      EXPECT_TRUE(keeps_to(tree, asked.interaction_constraints)) << seed;
      leaves += leaves_of(tree);
    }
    EXPECT_GT(leaves, 12) << seed;
    test.parameters.monotone_constraints = {};
    test.parameters.interaction_constraints = {};
    const hr::Tree free = test.fit(context(), Case::dataset_of(test.table)).trees[0];
    broken_when_free += is_monotone(free, asked.monotone_constraints) ? 0 : 1;
    tangled_when_free += keeps_to(free, asked.interaction_constraints) ? 0 : 1;
  }
  EXPECT_GT(broken_when_free, 18);
  EXPECT_GT(tangled_when_free, 18);
}

TEST_F(EveryTree, HasSumsThatEqualARecountOfItsRows) {
  for (int seed = 0; seed < 16; ++seed) {
    Case test(seed);
    const bool bounded = seed >= 8;
    if (!bounded) test.parameters.monotone_constraints = {};
    const Table& table = test.table;
    const hr::Forest forest = test.fit(context(), Case::dataset_of(table));
    std::vector<float> margins(table.rows(), forest.base_score[0]);
    for (const hr::Tree& tree : forest.trees) {
      std::vector<double> g(tree.nodes.size()), h(tree.nodes.size());
      for (Index row = 0; row < table.rows(); ++row) {
        const std::vector<int> path = path_of(tree, table, row);
        const double weight = table.w.empty() ? 1 : table.w[row];
        for (const int at : path) {
          g[at] += weight * (margins[row] - table.y[row]);
          h[at] += weight;
        }
        margins[row] += tree.nodes[path.back()].value;
      }
      for (std::size_t at = 0; at < tree.nodes.size(); ++at) {
        const hr::TreeNode& node = tree.nodes[at];
        const double value = node.base_weight / (node.is_leaf() ? test.parameters.eta : 1);
        const double best = -g[at] / (h[at] + test.parameters.lambda);
        ASSERT_NEAR(node.cover, h[at], 1e-4 * h[at]) << seed;
        if (!bounded) {
          ASSERT_NEAR(value, best, 1e-4) << seed;
        }
        if (node.is_leaf()) continue;
        // What the children's values take off the loss, whether or not a bound moved them.
        const auto decrease = [&](std::size_t of) {
          const double w = tree.nodes[of].base_weight / (tree.nodes[of].is_leaf() ? test.parameters.eta : 1);
          return -(2 * g[of] + (h[of] + test.parameters.lambda) * w) * w;
        };
        const double gain = decrease(node.left) + decrease(node.right) - decrease(at);
        if (node.is_categorical()) {
          ASSERT_LT(node.gain, 1.01 * gain + 1e-2) << "less what chance explains, in case " << seed;
        } else {
          ASSERT_NEAR(node.gain, gain, 1e-2) << seed;
        }
      }
    }
  }
}

TEST_F(EveryTree, IsTheSameOnOneCpuThreadAndOnShuffledRanksWithRowIds) {
  for (int seed = 0; seed < 12; ++seed) {
    Case test(seed);
    test.sample(seed);
    hr::DeviceContext<hr::Cpu> cpu{{.threads = 1}};
    const auto expected = bits_of(test.fit(cpu, Case::dataset_of(test.table)));
    EXPECT_EQ(bits_of(test.fit(context(), Case::dataset_of(test.table))), expected) << seed;

    // Even seeds keep the rows in order, which needs no ids.
    std::vector<Index> order = Random(seed).permutation(test.table.rows());
    if (seed % 2 == 0) std::ranges::sort(order);
    const std::vector<Index> ends = {0, 400, 400, test.table.rows()};
    on_ranks(3, [&](const hr::ThreadRank& rank) {
      const std::vector<Index> ids(order.begin() + ends[rank.rank()], order.begin() + ends[rank.rank() + 1]);
      const Table mine = test.table.select(ids);
      hr::Dataset data = Case::dataset_of(mine);
      if (seed % 2 == 1) data.row_ids = ids;
      Context own(test_options());
      EXPECT_EQ(bits_of(test.fit(own, data, rank)), expected) << seed;
      return 0;
    });
  }
}

/// A lone CPU builds only each node's own features at both shares, a lone GPU at the first, and ranks at neither.
TEST_F(EveryTree, IsTheSameWhetherOrNotHistogramsSkipUnsampledFeatures) {
  const Table table = Table::random({.rows = 600, .features = 200});
  const auto shards = table.shards(3);
  for (const double share : {0.005, 0.06}) {
    const hr::Parameters parameters{.max_bin = 16, .colsample_bynode = share};
    hr::DeviceContext<hr::Cpu> cpu{{.threads = 2}};
    const hr::Forest expected = hr::HistTrainer{cpu, hr::SquaredError{}, parameters}.fit(table.dataset(), 2);
    EXPECT_GT(leaves_of(expected.trees[0]) + leaves_of(expected.trees[1]), 8);
    EXPECT_TRUE(hr::HistTrainer(context(), hr::SquaredError{}, parameters).fit(table.dataset(), 2) == expected);
    on_ranks(3, [&](const hr::ThreadRank& rank) {
      Context own(test_options());
      hr::HistTrainer trainer{own, hr::SquaredError{}, parameters, rank};
      EXPECT_TRUE(trainer.fit(shards[rank.rank()].dataset(), 2) == expected) << share;
      return 0;
    });
  }
}

TEST_F(EveryTree, MaySplitMissingValuesOffAgainstAFeaturesDirection) {
  const std::vector<float> x = {1, 2, missing, missing}, y = {0, 0, 4, 4};
  for (const int direction : {1, -1}) {
    const hr::Parameters parameters{.eta = 1, .lambda = 0, .monotone_constraints = {direction}};
    const hr::Forest forest = hr::HistTrainer{context(), hr::SquaredError{}, parameters}.fit({x, y}, 1);
    EXPECT_EQ(hr::Predictor(context(), forest).predict(x), y);
  }
}

TEST_F(EveryTree, NeedsConstraintsThatFitTheFeatures) {
  const Case test(0);
  const auto fit = [&](const hr::Parameters& parameters) {
    hr::HistTrainer{context(), hr::SquaredError{}, parameters}.fit(Case::dataset_of(test.table), 0);
  };
  EXPECT_REFUSED(fit({.monotone_constraints = {0, 0, 1}}), "feature 2", "no order");
  EXPECT_REFUSED(fit({.monotone_constraints = {2}}), "monotone_constraints has 2");
  EXPECT_REFUSED(fit({.monotone_constraints = std::vector(10, 0)}), "10 items", "9 features");
  EXPECT_REFUSED(fit({.interaction_constraints = {{0, 9}}}), "feature 9");
  EXPECT_REFUSED(fit({.interaction_constraints = {{-1}}}), "feature -1");
  EXPECT_REFUSED(fit({.colsample_bytree = 0.5, .feature_weights = {1, 2}}), "2 items", "9 features");
  EXPECT_REFUSED(fit({.feature_weights = std::vector(9, 1.0)}), "no effect", "colsample");
  EXPECT_REFUSED(fit({.feature_weights = std::vector(9, 0.0)}), "all zero");
  EXPECT_REFUSED(fit({.feature_weights = std::vector(9, -1.0)}), "feature_weights=-1");
  EXPECT_REFUSED(fit({.subsample = 0}), "subsample=0");
  EXPECT_REFUSED(fit({.colsample_bynode = 1.5}), "colsample_bynode=1.5");
  EXPECT_REFUSED(fit({.colsample_bylevel = NAN}), "colsample_bylevel=nan");
  EXPECT_REFUSED(fit({.max_leaves = -1}), "max_leaves=-1");
  EXPECT_REFUSED(fit({.num_parallel_tree = 0}), "num_parallel_tree=0");
}

}  // namespace constraints_test
