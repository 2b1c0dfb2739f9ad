// A forest as the steps and terms that shap_pass.hpp describes, in host memory.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/model/detail/predict/packed_trees.hpp>
#include <hedgerow/model/detail/shap/quadrature.hpp>
#include <hedgerow/model/detail/shap/shap_pass.hpp>

namespace hedgerow::inline v1::detail {

/// A packed tree, with the covers of its nodes.
class CoveredTree {
 public:
  CoveredTree(const Tree& given, const Packing& packing, std::size_t place)
      : packed(packing.trees[place]),
        nodes(packing.nodes_of(place)),
        given_(&given),
        ids_(packing.ids.data() + packed.first_node) {
    require(nodes.size() == 1 || cover(0) > 0, "tree ", packed.number,
            " does not say how many rows reached its nodes, which SHAP values need: its root has a cover of 0");
  }

  /// Of a split's cover. Children that both have none share it evenly.
  Real share(const PackedNode& split, std::int32_t child) const {
    const Real whole = cover(split.right) + cover(split.right + 1);
    return whole > 0 ? cover(child) / whole : 0.5;
  }

  PackedTree packed;
  std::span<const PackedNode> nodes;

 private:
  Real cover(std::int32_t node) const {
    const float found = given_->nodes[ids_[node]].cover;
    require(is_finite(found) && found >= 0, "node ", ids_[node], " of tree ", packed.number, " has a cover of ", found,
            ", and SHAP values need finite ones from 0");
    return found;
  }

  const Tree* given_;
  const std::int32_t* ids_;
};

/// A tree without vector leaves. Such trees are in order of output, and their passes follow one another.
struct ShapTree {
  Index number, first_pass, passes, steps;
  int output;
  Real mean;
};

class ShapTables {
 public:
  ShapTables(std::span<const Tree> given, const Packing& packing) : slots(packing.slots()) {
    for (const Slot& slot : slots) {
      if (features.empty() || features.back() != slot.feature) features.push_back(slot.feature);
    }
    last_tests_.resize(features.size());
    HostArray<Keyed> by_output;
    for (Index at = 0; at < length(packing.trees); ++at) {
      if (packing.trees[at].output != PackedTree::every_output) by_output.push_back({packing.trees[at].output, at});
    }
    sort_by_key(by_output);
    for (const Keyed next : by_output)
      add_tree(CoveredTree(given[packing.trees[next.item].number], packing, next.item));
  }

  HostArray<Slot> slots;
  std::vector<std::int32_t> features;  ///< That of each column.
  HostArray<ShapTree> trees;
  HostArray<ShapPass> passes;
  HostArray<ShapStep> steps;
  HostArray<Quad> terms;
  int levels = 0;  ///< The most splits that a walker keeps on its stack.

 private:
  /// The last split on a feature on the way down.
  struct Test {
    std::int32_t depth = -1;
    Real passing = 1;         // z, after it
    std::uint32_t terms = 0;  // of a row that follows it this way
  };

  struct Replaced {
    std::int32_t column;
    Test test;
  };

  struct Split {
    Real passing;  // z, before it
    std::array<std::int32_t, 2> children;
    std::array<Real, 2> shares, values;  // the value of a child that is no leaf is 1
  };

  /// What is known on the way down to a node.
  struct Visit {
    std::int32_t node, depth, closes, distinct;
    Real reach;
    std::int32_t column = -1;  // of its parent, whose test it inherits
    Test test = {};
  };

  void add_tree(const CoveredTree& source) {
    ShapTree tree{source.packed.number, length(passes), 0, 0, source.packed.output, 0};
    const Index first_step = length(steps);
    HostArray<Split> splits;
    const int distinct = lay_out(source, splits, tree.mean);
    tree.steps = length(splits);
    tree.passes = QuadratureRules::points_for(distinct, Quad::points) / Quad::points;
    const Index rule = rules_.first_point(tree.passes * Quad::points);
    for (Index pass = 0; pass < tree.passes; ++pass) {
      const QuadraturePoint* points = rules_.points().data() + rule + pass * Quad::points;
      const Index first_term = length(terms);
      for (Index s = 0; s < tree.steps; ++s) add_terms(steps[first_step + s], splits[s], points);
      require(length(terms) - first_term < INT32_MAX, "tree ", tree.number, " is too large for SHAP values");
      passes.push_back({Quad::of({points[0].weight, points[1].weight, points[2].weight, points[3].weight}), first_step,
                        tree.steps, first_term, length(terms) - first_term});
    }
    trees.push_back(tree);
  }

  /// Adds the tree's steps, and returns the most features that a path has.
  int lay_out(const CoveredTree& source, HostArray<Split>& splits, Real& mean) {
    int most_distinct = 0;
    std::uint32_t first_term = 0;  // of the next step
    HostArray<Replaced> replaced;  // one for each split above
    const auto rise_to = [&](Index depth) {
      for (; length(replaced) > depth; replaced.pop_back()) last_tests_[replaced.back().column] = replaced.back().test;
    };
    HostArray<Visit> pending;
    for (pending.push_back({0, 0, 0, 0, 1}); !pending.empty();) {
      const Visit visit = pending.back();
      pending.pop_back();
      const PackedNode& node = source.nodes[visit.node];
      if (node.is_leaf()) {
        mean += visit.reach * std::bit_cast<float>(node.bound);
        continue;
      }
      if (visit.depth > 0) {
        rise_to(visit.depth - 1);
        replaced.push_back({visit.column, std::exchange(last_tests_[visit.column], visit.test)});
      }
      const auto column = static_cast<std::int32_t>(place_in(features, node.slot.feature));
      const Test earlier = last_tests_[column];
      const Split split = split_at(source, node, earlier.passing);
      splits.push_back(split);
      const int leaves =
          (source.nodes[node.right].is_leaf() ? 1 : 0) + (source.nodes[node.right + 1].is_leaf() ? 1 : 0);
      steps.push_back(ShapStep{.bound = node.bound,
                               .slot = static_cast<std::int32_t>(place_in(slots, node.slot)),
                               .column = column,
                               .terms = first_term,
                               .earlier = earlier.depth,
                               .closes = visit.closes,
                               .passed = earlier.terms,
                               .leaves = static_cast<std::uint8_t>(leaves),
                               .left_is_first = split.children[0] != node.right,
                               .categorical = node.is_categorical()});
      const int distinct = visit.distinct + (earlier.depth < 0 ? 1 : 0);
      most_distinct = max(most_distinct, distinct);
      levels = max(levels, visit.depth);
      for (const int child : {1, 0}) {
        const Test test{visit.depth, split.passing * split.shares[child],
                        first_term + child * ShapStep::terms_of_branch};
        pending.push_back({split.children[child], visit.depth + 1, child * (visit.closes + 1), distinct,
                           visit.reach * split.shares[child], column, test});
      }
      first_term += steps.back().cases() * (leaves == 2 ? ShapStep::terms_of_twig : ShapStep::terms_of_branch);
    }
    rise_to(0);
    return most_distinct;
  }

  static Split split_at(const CoveredTree& source, const PackedNode& node, Real passing) {
    Split split{passing, {node.right, node.right + 1}, {}, {}};
    if (source.nodes[node.right + 1].is_leaf()) std::swap(split.children[0], split.children[1]);
    for (const int child : {0, 1}) {
      const PackedNode& below = source.nodes[split.children[child]];
      split.shares[child] = source.share(node, split.children[child]);
      split.values[child] = below.is_leaf() ? std::bit_cast<float>(below.bound) : 1;
    }
    return split;
  }

  void add_terms(const ShapStep& step, const Split& split, const QuadraturePoint* points) {
    for (int followed = 0; followed < step.cases(); ++followed) {
      Quad slopes[2], factors[2];
      for (const int child : {0, 1}) {
        std::array<Real, Quad::points> slope, factor;
        for (int p = 0; p < Quad::points; ++p) {
          const Edge edge = edge_at(points[p].place, split.passing, split.shares[child], child, followed);
          slope[p] = edge.slope;
          factor[p] = edge.factor * split.values[child];
        }
        slopes[child] = Quad::of(slope);
        factors[child] = Quad::of(factor);
      }
      if (step.leaves == 2) {
        terms.push_back(slopes[0] * factors[0] + slopes[1] * factors[1]);
        terms.push_back(factors[0] + factors[1]);
      } else {
        for (const Quad& term : {slopes[0], slopes[1], factors[step.leaves], factors[1 - step.leaves]})
          terms.push_back(term);
      }
    }
  }

  struct Edge {
    Real factor, slope;
  };

  /// The ratio of f and the difference in r between the ends of an edge, in forms that cancel nothing.
  static Edge edge_at(Real t, Real passing, Real share, int child, int followed) {
    if (followed == ShapStep::failed_above) return {share, 0};
    const Real before = passing * (1 - t) + t, unmet = passing * share * (1 - t), met = unmet + t;
    if (followed == child) return {met / before, passing * (1 - share) / (met * before)};
    return {unmet / before, -1 / ((1 - t) * before)};
  }

  HostArray<Test> last_tests_;  // for each column
  QuadratureRules rules_;
};

}  // namespace hedgerow::inline v1::detail
