// Each plane of each node of a batch as a node of its own, called a *plane node*. Its `tree` is the plane's number, so
// the usual search takes the planes for trees that grow together.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/split/node_categories.hpp>

namespace hedgerow::inline v1::detail {

template <class CriterionT>
struct PlaneNodes {
  SplitSearch<GradientAndHessian, CriterionT> search;  // whose nodes have the totals over all outputs
  Subtraction<2> pending;
  Node<2>* nodes;
  Real* scores;  // the criterion's, of each of those

  HEDGEROW_HOST_DEVICE Planes planes() const { return search.limits.planes; }
  HEDGEROW_HOST_DEVICE Index place(Index node, Index plane) const { return node * planes().count() + plane; }

  /// Every code's cell is right, even that of the missing values.
  HEDGEROW_HOST_DEVICE FeatureCells<2> cells_of(Index node, Index slot) const {
    return pending_cells(search, pending, node, slot, pending.kept);
  }

  HEDGEROW_HOST_DEVICE FeatureCells<2> in_plane(FeatureCells<2> cells, Index plane) const {
    const Index offset = plane * search.plane_cells();
    cells.built += offset;
    if (cells.parent != nullptr) cells.parent += offset;
    if (cells.derived != nullptr) cells.derived += offset;
    return cells;
  }
};

/// Writes the plane nodes and their scores, from the cells of any one feature. The counting plane's node is padding.
template <class CriterionT>
struct SumPlanes {
  PlaneNodes<CriterionT> of;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item) const {
    const auto& search = of.search;
    const Index node = item / of.planes().count(), plane = item % of.planes().count();
    Index slot = 0;
    while (slot < search.slots() && search.feature_in(node, slot) < 0) ++slot;
    Totals<2> sum;
    if (slot < search.slots() && plane < of.planes().outputs) {
      const FeatureCells<2> cells = of.in_plane(of.cells_of(node, slot), plane);
      const int codes = search.layout.features[search.feature_in(node, slot)].codes;
      for (auto code = static_cast<int>(group.lane()); code < codes; code += ThreadGroup::lanes())
        sum = sum + cells[code];
    }
    sum = sum_over(group, sum);
    if (group.lane() > 0) return;
    Node<2> own = search.nodes[node];
    own.totals = sum;
    own.tree = static_cast<int>(plane);
    of.nodes[item] = own;
    of.scores[item] = sum[1] > 0 ? search.criterion.score(search.scales->to_real(sum), search.info(node)) : 0;
  }
};

}  // namespace hedgerow::inline v1::detail
