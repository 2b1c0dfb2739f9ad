// Trees with vector leaves as the paths to their leaves, in host memory.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/model/detail/shap/shap_tables.hpp>

namespace hedgerow::inline v1::detail {

/// A split on the way to a leaf.
struct alignas(16) PathCondition {
  std::uint32_t bound;
  std::int32_t slot;
  bool left, categorical;
};

/// A feature on the way to a leaf.
struct alignas(16) PathFeature {
  Real passing;  // the share of the cover that passes its conditions: z in shap_pass.hpp
  std::int32_t first_condition, conditions;
  std::int32_t column;
};

struct LeafPath {
  std::int32_t first_feature, features;
  std::int32_t first_point, points;  // of its rule of quadrature
  std::int32_t vector;               // where its values begin
};

/// A tree's paths follow one another.
struct PathTree {
  Index number, first_path, paths;
};

class LeafPaths {
 public:
  /// The slots and the features of the columns are the whole forest's.
  LeafPaths(std::span<const Tree> given, const Packing& packing, const ShapTables& tables) {
    for (std::size_t at = 0; at < packing.trees.size(); ++at) {
      const PackedTree& tree = packing.trees[at];
      if (tree.output != PackedTree::every_output) continue;
      trees.push_back({tree.number, length(paths), 0});
      means.resize(length(trees) * packing.outputs);
      add_tree(CoveredTree(given[tree.number], packing, at), packing, tables);
      trees.back().paths = length(paths) - trees.back().first_path;
    }
    require(length(conditions) <= INT32_MAX, "the model is too large for SHAP values");
  }

  HostArray<PathTree> trees;
  HostArray<Real> means;  ///< For each tree, that of each output.
  HostArray<LeafPath> paths;
  HostArray<PathFeature> features;  ///< Those of a path ascend.
  HostArray<PathCondition> conditions;
  QuadratureRules rules;

 private:
  struct Turn {
    std::int32_t split, child, depth;
  };

  void add_tree(const CoveredTree& tree, const Packing& packing, const ShapTables& tables) {
    HostArray<Turn> way, pending;
    for (pending.push_back({0, 0, 0}); !pending.empty();) {
      const Turn turn = pending.back();
      pending.pop_back();
      way.resize(turn.depth);
      if (turn.depth > 0) way.back() = turn;
      const PackedNode& node = tree.nodes[turn.child];
      if (!node.is_leaf()) {
        for (const int side : {0, 1}) pending.push_back({turn.child, node.right + side, turn.depth + 1});
        continue;
      }
      const Real reach = add_path(tree, way, tables, static_cast<std::int32_t>(node.bound));
      for (Index k = 0; k < packing.outputs; ++k)
        means[(length(trees) - 1) * packing.outputs + k] += reach * packing.vectors[node.bound + k];
    }
  }

  /// Returns the share of the cover that reaches the leaf.
  Real add_path(const CoveredTree& tree, const HostArray<Turn>& way, const ShapTables& tables, std::int32_t vector) {
    HostArray<Keyed> by_feature;
    for (Index at = 0; at < length(way); ++at) by_feature.push_back({tree.nodes[way[at].split].slot.feature, at});
    sort_by_key(by_feature);
    const Index first = length(features);
    Real reach = 1;
    for (const auto [feature, at] : by_feature) {
      const PackedNode& split = tree.nodes[way[at].split];
      const auto column = static_cast<std::int32_t>(place_in(tables.features, split.slot.feature));
      if (length(features) == first || features.back().column != column)
        features.push_back({1, static_cast<std::int32_t>(conditions.size()), 0, column});
      conditions.push_back({split.bound, static_cast<std::int32_t>(place_in(tables.slots, split.slot)),
                            way[at].child != split.right, split.is_categorical()});
      ++features.back().conditions;
      features.back().passing *= tree.share(split, way[at].child);
      reach *= tree.share(split, way[at].child);
    }
    const Index count = length(features) - first, points = QuadratureRules::points_for(count, Quad::points);
    paths.push_back({static_cast<std::int32_t>(first), static_cast<std::int32_t>(count),
                     static_cast<std::int32_t>(rules.first_point(points)), static_cast<std::int32_t>(points), vector});
    return reach;
  }
};

}  // namespace hedgerow::inline v1::detail
