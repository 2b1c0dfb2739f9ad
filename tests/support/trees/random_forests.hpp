// Seeded forests with every kind of split, rows that aim at their edges, and a walk written from the format's rules.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "support/tables.hpp"

struct ForestShape {
  int features = 5;
  int categorical = 2;  ///< How many of them.
  int outputs = 1;
  int rounds = 5;
  int depth = 5;
  double leaf_chance = 0.2;
  bool vector_leaves = false;  ///< In every other round.
  bool scalar_leaves = true;   ///< In the others.
  std::uint64_t seed = 1;
};

inline float random_threshold(Random& random) { return static_cast<float>(random.below(13) - 6) / 2; }

/// Most are small. The others are on either side of where a set's bits end and its list begins.
inline int random_code(Random& random) {
  const int rare[] = {30, 31, 32, 1021, 1022, 1023, 1024, 70'000, (1 << 24) - 1};
  return random.below(4) > 0 ? random.below(6) : rare[random.below(std::ssize(rare))];
}

/// Siblings are not adjacent, and some covers are zero.
inline hedgerow::Tree random_tree(const ForestShape& shape, Random& random) {
  hedgerow::Tree tree{.weight = random.below(2) == 0 ? 1 : random.between(0.1, 2).to_float()};
  const auto grow = [&](const auto& self, int depth) -> int {
    const auto at = static_cast<int>(tree.nodes.size());
    hedgerow::TreeNode node = tree.nodes.emplace_back();
    if (depth == shape.depth || random.uniform() < shape.leaf_chance) {
      node.value = random.bell().to_float();
      node.cover = static_cast<float>(random.below(8));
    } else {
      node.feature = random.below(shape.features);
      node.missing_left = random.below(2) == 0;
      node.threshold = random_threshold(random);
      if (node.feature < shape.categorical) {
        std::vector<std::int32_t> set(1 + random.below(6));
        for (std::int32_t& code : set) code = random_code(random);
        std::ranges::sort(set);
        node.categories = static_cast<std::int32_t>(tree.category_sets.size());
        tree.category_sets.emplace_back(set.begin(), std::ranges::unique(set).begin());
      }
      node.right = self(self, depth + 1);
      node.left = self(self, depth + 1);
      node.cover = tree.nodes[node.left].cover + tree.nodes[node.right].cover;
    }
    tree.nodes[at] = node;
    return at;
  };
  grow(grow, 0);
  return tree.nodes[0].cover > 0 ? tree : random_tree(shape, random);
}

inline hedgerow::Forest random_forest(const ForestShape& shape) {
  Random random(shape.seed);
  hedgerow::Forest forest{.features = shape.features};
  for (int output = 0; output < shape.outputs; ++output) forest.base_score.push_back(random.bell().to_float());
  for (int round = 0; round < shape.rounds; ++round) {
    const bool vectors = shape.vector_leaves && (round % 2 == 1 || !shape.scalar_leaves);
    for (int output = 0; output < (vectors ? 1 : shape.outputs); ++output) {
      hedgerow::Tree& tree = forest.trees.emplace_back(random_tree(shape, random));
      tree.output = output;
      tree.vector_values.resize(vectors ? tree.nodes.size() * shape.outputs : 0);
      for (float& value : tree.vector_values) value = random.bell().to_float();
    }
    forest.round_ends.push_back(std::ssize(forest.trees));
  }
  return forest;
}

inline Table random_rows(const ForestShape& shape, std::int64_t rows) {
  Random random(shape.seed + 1000);
  Table table;
  table.features = shape.features;
  table.y.resize(rows);
  const float odd[] = {missing, missing, missing, -missing, infinite, -infinite, -0.0F, -0.5F, 2.5F, 0x1p24F, 1e-45F};
  for (std::int64_t cell = 0; cell < rows * shape.features; ++cell) {
    float value =
        cell % shape.features < shape.categorical ? static_cast<float>(random_code(random)) : random_threshold(random);
    if (random.below(4) == 0) value = std::nextafter(value, -infinite);
    table.x.push_back(random.below(4) == 0 ? odd[random.below(std::ssize(odd))] : value);
  }
  return table;
}

inline int child_for(const hedgerow::Tree& tree, const hedgerow::TreeNode& node, float value) {
  if (std::isnan(value)) return node.missing_left ? node.left : node.right;
  if (!node.is_categorical()) return value < node.threshold ? node.left : node.right;
  const bool held = value >= 0 && value < 0x1p24F &&
                    std::ranges::count(tree.category_sets[node.categories], static_cast<int>(value)) > 0;
  return held ? node.right : node.left;
}

/// What a leaf adds to an output.
inline float leaf_value(const hedgerow::Forest& forest, const hedgerow::Tree& tree, std::int64_t leaf, int output) {
  const float own = tree.output == output ? tree.nodes[leaf].value : 0;
  return (hedgerow::Real(tree.weight) *
          (tree.vector_values.empty() ? own : tree.vector_values[leaf * forest.outputs() + output]))
      .to_float();
}
