#include <bit>
#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "support/backend.hpp"
#include "support/trees/forests.hpp"
#include "support/trees/random_forests.hpp"

namespace shap_test {

using Floats = std::vector<float>;
using Exact = std::vector<double>;

double share_of(const hr::Tree& tree, const hr::TreeNode& parent, int child) {
  const double both = static_cast<double>(tree.nodes[parent.left].cover) + tree.nodes[parent.right].cover;
  return both > 0 ? tree.nodes[child].cover / both : 0.5;
}

/// The weight that Shapley gives one set of `size` players, out of `others`.
double shapley_weight(int size, int others) {
  double weight = 1.0 / (others + 1);
  for (int k = 0; k < size; ++k) weight = weight * (k + 1) / (others - k);
  return weight;
}

/// For each set of features, the mean margin when only those are known.
Exact game_of(const hr::Forest& forest, const float* row, int output) {
  Exact game(std::size_t{1} << forest.features, forest.base_score[output]);
  for (unsigned known = 0; known < game.size(); ++known) {
    for (const hr::Tree& tree : forest.trees) {
      const auto mean = [&](const auto& self, int at) -> double {
        const hr::TreeNode& node = tree.nodes[at];
        if (node.is_leaf()) return leaf_value(forest, tree, at, output);
        if ((known >> node.feature & 1) != 0) return self(self, child_for(tree, node, row[node.feature]));
        return share_of(tree, node, node.left) * self(self, node.left) +
               share_of(tree, node, node.right) * self(self, node.right);
      };
      game[known] += mean(mean, 0);
    }
  }
  return game;
}

/// Appends an output's values and interactions, from their definitions as sums over all sets.
void brute_force(const Exact& game, int features, Exact& values, Exact& pairs) {
  for (int i = 0; i < features; ++i) {
    Exact line(features + 1);
    double value = 0;
    for (unsigned set = 0; set < game.size(); ++set) {
      const auto gain = [&](unsigned known) { return game[known | 1U << i] - game[known]; };
      if ((set >> i & 1) != 0) continue;
      value += shapley_weight(std::popcount(set), features - 1) * gain(set);
      for (int j = 0; j < features; ++j) {
        if (j == i || (set >> j & 1) != 0) continue;
        line[j] += shapley_weight(std::popcount(set), features - 2) * (gain(set | 1U << j) - gain(set)) / 2;
      }
    }
    line[i] = value - std::accumulate(line.begin(), line.end(), 0.0);
    values.push_back(value);
    pairs.insert(pairs.end(), line.begin(), line.end());
  }
  values.push_back(game[0]);
  pairs.resize(pairs.size() + features);
  pairs.push_back(game[0]);
}

/// For a path whose features all differ, the same sums with the sets grouped by size. `first` and `second` are places
/// on it, and the same for a value.
double by_size(const Exact& shares, const Exact& met, std::size_t first, std::size_t second) {
  Exact of_size = {1};
  double factor = first == second ? 1 : 0.5;
  for (std::size_t k = 0; k < shares.size(); ++k) {
    if (k == first || k == second) {
      factor *= met[k] - shares[k];
      continue;
    }
    of_size.push_back(0);
    for (std::size_t size = of_size.size(); size-- > 0;)
      of_size[size] = of_size[size] * shares[k] + (size > 0 ? of_size[size - 1] * met[k] : 0);
  }
  double sum = 0;
  const auto others = static_cast<int>(of_size.size()) - 1;
  for (int size = 0; size <= others; ++size) sum += of_size[size] * shapley_weight(size, others);
  return factor * sum;
}

/// Split d is node 2d, on feature d. It sends values below 0 to a leaf.
hr::Forest chain(int depth) {
  Random random(depth);
  hr::Tree tree{std::vector<hr::TreeNode>(2 * depth + 1, {.value = 1, .cover = 1})};
  for (int d = depth - 1; d >= 0; --d) {
    const int at = 2 * d;
    const float below = tree.nodes[at + 2].cover;
    const float cover = (below + below * hr::exp(random.between(-7, 1))).to_float();
    tree.nodes[at + 1] = hr::TreeNode{.value = random.bell().to_float(), .cover = cover - below};
    tree.nodes[at] = hr::TreeNode{.left = at + 1, .right = at + 2, .feature = d, .cover = cover};
  }
  return {.features = depth, .base_score = {0}, .trees = {tree}, .round_ends = {1}};
}

/// Correct to the last bit of a float, or to 1e-12 where terms cancel.
void expect_rounded(const Floats& found, const Exact& exact) {
  ASSERT_EQ(found.size(), exact.size());
  for (std::size_t at = 0; at < found.size(); ++at) {
    const auto expected = static_cast<double>(exact[at]);
    ASSERT_NEAR(found[at], expected, 0x1p-24 * std::abs(expected) + 1e-12) << "cell " << at;
  }
}

class Shap : public OnBackend {
 protected:
  hr::Predictor<Tested> explainer(const hr::Forest& forest) { return {context(), forest, {.shap = true}}; }
};

TEST(Quadrature, IntegratesEveryPowerBelowTwiceItsPoints) {
  for (const int count : {4, 8, 16, 252}) {
    const auto points = hr::detail::gauss_legendre(count);
    for (int power = 0; power < 2 * count; ++power) {
      double sum = 0;
      for (const auto& [place, weight] : points) sum += weight.to_double() * std::pow(place.to_double(), power);
      ASSERT_NEAR(sum, 1.0 / (power + 1), 1e-14) << count << " points, power " << power;
    }
  }
}

TEST_F(Shap, EqualsTheSumOverAllSets) {
  for (int seed = 0; seed < 20; ++seed) {
    const ForestShape shape{.features = 1 + seed % 6,
                            .categorical = seed % 3,
                            .outputs = 1 + seed % 3,
                            .rounds = 3,
                            .depth = seed % 8,
                            .vector_leaves = seed % 3 > 0,
                            .seed = static_cast<std::uint64_t>(seed)};
    const hr::Forest forest = random_forest(shape);
    const Table table = random_rows(shape, 11);
    Exact values, pairs;
    for (Index row = 0; row < table.rows(); ++row) {
      for (int k = 0; k < shape.outputs; ++k)
        brute_force(game_of(forest, &table.view()(row, 0), k), shape.features, values, pairs);
    }
    SCOPED_TRACE(seed);
    expect_rounded(explainer(forest).predict(table.view(), {hr::Output::contribs}), values);
    expect_rounded(explainer(forest).predict(table.view(), {hr::Output::interactions}), pairs);
  }
}

TEST_F(Shap, EqualsItWherePathsNeedSeveralPasses) {
  hr::Forest forest = chain(24);
  forest.features = 11;
  for (hr::TreeNode& node : forest.trees[0].nodes) {
    const int repeat = node.feature / 11;
    node.threshold = static_cast<float>(repeat);
    node.feature %= 11;
  }
  const Floats row = {3, 3, 0.5, 3, missing, 3, 3, 0.5, 3, -1, 3};
  Exact values, pairs;
  brute_force(game_of(forest, row.data(), 0), 11, values, pairs);
  expect_rounded(explainer(forest).predict(hr::row_major(row.data(), 1, 11), {hr::Output::contribs}), values);
  expect_rounded(explainer(forest).predict(hr::row_major(row.data(), 1, 11), {hr::Output::interactions}), pairs);
}

TEST_F(Shap, LosesNoAccuracyAtDepth) {
  for (const int depth : {30, 200}) {
    const int step = depth == 30 ? 1 : 40;  // between the features that are checked
    const hr::Forest forest = chain(depth);
    const hr::Tree& tree = forest.trees[0];
    const auto predictor = explainer(forest);
    for (const int one_in : {2, 12, 1000}) {
      Random random(one_in);
      Floats row(depth);
      for (float& cell : row) cell = random.below(one_in) == 0 ? -1 : 1;
      Exact values(depth / step), pairs((depth + step - 2) / step), shares, met;  // the pairs are those of feature 0
      for (int leaf = 1; leaf <= 2 * depth; leaf += leaf + 1 == 2 * depth ? 1 : 2) {
        const int last = (leaf - 1) / 2;
        shares.clear();
        met.clear();
        for (int d = 0; d <= last; ++d) {
          const int at = 2 * d, child = d == last ? leaf : at + 2;
          shares.push_back(share_of(tree, tree.nodes[at], child));
          met.push_back(child_for(tree, tree.nodes[at], row[d]) == child ? 1 : 0);
        }
        for (int d = 0; d <= last; d += step) values[d / step] += tree.nodes[leaf].value * by_size(shares, met, d, d);
        for (int d = 1; d <= last; d += step)
          pairs[(d - 1) / step] += tree.nodes[leaf].value * by_size(shares, met, 0, d);
      }
      const auto found = [&](hr::Output output, int first) {
        const Floats cells = predictor.predict(hr::row_major(row.data(), 1, depth), {output});
        Floats checked;
        for (int d = first; d < depth; d += step) checked.push_back(cells[d]);
        return checked;
      };
      expect_rounded(found(hr::Output::contribs, 0), values);
      expect_rounded(found(hr::Output::interactions, 1), pairs);
    }
  }
}

TEST_F(Shap, HasTheSameBitsOnEveryBackendAndInAnyBatch) {
  const ForestShape shape{.features = 9, .outputs = 2, .rounds = 40, .depth = 10, .leaf_chance = 0.3};
  const auto predictor = explainer(random_forest(shape));
  const Table table = random_rows(shape, 150);
  hr::RandomKey print;
  for (const hr::Output output : {hr::Output::contribs, hr::Output::interactions}) {
    const Floats cells = predictor.predict(table.view(), {output});
    for (const float cell : cells) print = print[std::bit_cast<std::uint32_t>(cell)];
    const Floats last = predictor.predict(table.view().slice(149, 1), {output});
    EXPECT_TRUE(std::equal(last.rbegin(), last.rend(), cells.rbegin()));
  }
  EXPECT_EQ(print.bits(), 17386190455401725224U);
}

TEST_F(Shap, OfVectorLeavesIsThatOfATreeForEachOutput) {
  const ForestShape shape{
      .features = 14, .outputs = 19, .rounds = 3, .depth = 14, .leaf_chance = 0.3, .vector_leaves = true};
  const hr::Forest forest = random_forest(shape);
  hr::Forest scalars = forest;
  scalars.trees.clear();
  for (const hr::Tree& tree : forest.trees) {
    if (tree.vector_values.empty()) scalars.trees.push_back(tree);
    for (int k = 0; !tree.vector_values.empty() && k < shape.outputs; ++k) {
      hr::Tree& one = scalars.trees.emplace_back(hr::Tree{tree.nodes, k, tree.category_sets, tree.weight});
      for (std::size_t at = 0; at < one.nodes.size(); ++at)
        one.nodes[at].value = tree.vector_values[at * shape.outputs + k];
    }
  }
  scalars.round_ends = {std::ssize(scalars.trees)};
  hr::DeviceContext<hr::Cpu> cpu{{.threads = 1, .vectors = hr::Vectors::portable}};
  for (const auto& [output, rows] : {std::pair(hr::Output::contribs, 300), std::pair(hr::Output::interactions, 35)}) {
    const Table table = random_rows(shape, rows);
    const Floats found = explainer(forest).predict(table.view(), {output});
    EXPECT_THAT(found,
                testing::Pointwise(testing::FloatNear(1e-6F), explainer(scalars).predict(table.view(), {output})));
    const Floats last = hr::Predictor(cpu, forest, {.shap = true}).predict(table.view().slice(rows - 1, 1), {output});
    EXPECT_TRUE(std::equal(last.rbegin(), last.rend(), found.rbegin()));
  }
}

// On a GPU the depth sets how many warps' stacks fit in shared memory, if any do, and a window has 32 splits.
TEST_F(Shap, HasTheSameBitsWhereverItsStacksAre) {
  hr::DeviceContext<hr::Cpu> cpu{hr::Cpu::Options{}};
  std::vector<std::unique_ptr<Context>> devices;
  for (const Tested::Options& options : lesser_options()) devices.push_back(std::make_unique<Context>(options));
  devices.push_back(std::make_unique<Context>(test_options()));
  for (const int depth : {1, 8, 9, 13, 14, 20, 21, 32, 33, 65, 83, 84}) {
    hr::Forest forest = chain(depth);
    forest.features = 10;
    for (hr::TreeNode& node : forest.trees[0].nodes) {
      node.threshold = static_cast<float>(node.feature - 60) / 16;
      node.feature %= 10;
    }
    const Table table = random_rows({.features = 10, .categorical = 0}, 530);
    const hr::Predictor reference(cpu, forest, {.shap = true});
    for (const std::unique_ptr<Context>& device : devices) {
      const hr::Predictor predictor(*device, forest, {.shap = true});
      for (const hr::Output output : {hr::Output::contribs, hr::Output::interactions})
        EXPECT_TRUE(predictor.predict(table.view(), {output}) == reference.predict(table.view(), {output})) << depth;
    }
  }
}

TEST_F(Shap, KeepsItsScratchMemoryBounded) {
  const ForestShape shape{.features = 1400, .categorical = 0, .rounds = 1, .depth = 11, .leaf_chance = 0};
  const auto predictor = explainer(random_forest(shape));
  const Table table = random_rows(shape, Tested::memory == hr::Memory::device ? 60 : 9);
  const Index columns = predictor.columns({hr::Output::interactions});
  hr::Buffer<float, Tested> out(context(), table.rows() * columns);
  const auto before = static_cast<Index>(context().backend().memory_use().current);
  predictor.predict(table.view(), hr::row_major(out.data(), table.rows(), columns, Tested::memory),
                    {hr::Output::interactions});
  EXPECT_LE(static_cast<Index>(context().backend().memory_use().peak) - before, out.size() * 4);
  EXPECT_TRUE(download(out.span().last(columns)) ==
              predictor.predict(table.view().slice(table.rows() - 1, 1), {hr::Output::interactions}));
}

TEST_F(Shap, OfSomeRoundsIsThatOfTheirSlice) {
  const ForestShape shape{.outputs = 3, .rounds = 6, .vector_leaves = true};
  const hr::Forest forest = random_forest(shape);
  const Table table = random_rows(shape, 9);
  for (const hr::RoundRange rounds : {hr::RoundRange{2, 5}, hr::RoundRange{0, 1}, hr::RoundRange{3, 3}}) {
    EXPECT_EQ(explainer(forest).predict(table.view(), {hr::Output::contribs, rounds}),
              explainer(hr::slice(forest, rounds)).predict(table.view(), {hr::Output::contribs}));
  }
}

TEST_F(Shap, PutsABaseMarginInTheBias) {
  const Floats rows = {0, 0, 5, 5}, start = {100, 200};
  // No child has any cover, so each pair shares evenly: the mean is (1 + (2 + 3) / 2) / 2 + 0.5.
  EXPECT_EQ(explainer(small_forest()).predict(hr::row_major(rows.data(), 2, 2), {hr::Output::contribs, {}, start}),
            (Floats{-0.875, 0.125, 102.25, 0.875, 0.375, 202.25}));
}

TEST_F(Shap, RefusesWhatItCannotExplain) {
  hr::Forest forest = small_forest();
  const Floats row = {0, 0};
  EXPECT_REFUSED(hr::Predictor(context(), forest).predict(hr::row_major(row.data(), 1, 2), {hr::Output::contribs}),
                 "shap");
  forest.features = 1 << 28;
  EXPECT_REFUSED(explainer(forest).columns({hr::Output::interactions}), "would not fit");
  forest.trees[0].nodes[3].cover = -1;
  EXPECT_REFUSED(explainer(forest), "node 3 of tree 0", "-1");
  forest.trees[0].nodes[0].cover = 0;
  EXPECT_REFUSED(explainer(forest), "tree 0", "cover of 0");
}

}  // namespace shap_test
