// Taking binned rows through a tree, without the features' own values.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <hedgerow/backend/detail/algorithms.hpp>
#include <hedgerow/data/page_source.hpp>
#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/model/detail/node_order.hpp>
#include <hedgerow/model/detail/predict/packed_trees.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Whether a split would part the values of one bin, which the bin cannot tell apart.
struct PartsABin {
  const PackedNode* nodes;
  LayoutView layout;

  HEDGEROW_HOST_DEVICE bool operator()(Index at) const {
    const PackedNode node = nodes[at];
    if (node.is_leaf() || layout.features[node.slot.feature].categorical) return false;
    if (node.is_categorical()) return true;
    const FeatureBins bins = layout.features[node.slot.feature];
    const float threshold = value_of(node.bound);
    return !is_infinite(threshold) && layout.cuts[bins.first_cell + layout.code_of(threshold, bins)] != node.bound;
  }
};

struct WriteLeaf {
  PackedView tree;
  PageView page;
  std::int32_t* leaves;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    leaves[row] = tree.ids[tree.leaf_of(tree.trees[0], page, row)];
  }
};

/// Checks that the tree can be applied to the pages, with a result for each row in `out`. Blocks.
template <Backend BackendT>
PackedTrees<BackendT> pack_for_bins(DeviceContext<BackendT>& context, Tree tree, const AnyPages<BackendT>& pages,
                                    const void* out, Index rows) {
  require(tree.vector_values.empty(), "a tree with vector leaves cannot be applied to bins");
  require(rows == pages.rows(), "there are ", pages.rows(), " binned rows but room for the results of ", rows);
  context.check_readable(out, "the results");
  tree.output = 0;
  check_tree(tree, 0, length(pages.layout().features()), 1);
  const Packing packing(std::span<const Tree>(&tree, 1), {});
  PackedTrees<BackendT> packed(context, packing);
  if (const auto at =
          find_first(context, length(packing.nodes), PartsABin{packed.view().nodes, pages.layout().view()})) {
    throw InputError(join(
        "node ", packing.ids[*at], " of the tree splits ", pages.layout().describe(packing.nodes[*at].slot.feature),
        " within one of its bins: bin the rows by the cuts that the tree was grown on, or by cuts_of(forest)"));
  }
  return packed;
}

}  // namespace detail

/// Adds `scale` times each row's leaf to its margin, in backend memory. `pages` is a BinnedMatrix, or any other
/// PageSource, and every threshold of the tree must be one of its cuts. Blocks.
template <Backend BackendT>
void apply_tree(DeviceContext<BackendT>& context, Tree tree, const std::type_identity_t<AnyPages<BackendT>>& pages,
                std::span<float> margins, double scale = 1) {
  tree.weight = (Real(tree.weight) * scale).to_float();
  const auto packed = detail::pack_for_bins(context, std::move(tree), pages, margins.data(), detail::length(margins));
  pages.for_each_placed([&](const detail::PlacedPage& page) {
    const auto column = column_major(page.part_of(margins).data(), page.view.rows, 1, BackendT::memory);
    context.for_each(page.view.rows, detail::AddLeaves<PageView>{packed.view(), page.view, column});
  });
  context.synchronize();
}

/// The same, but writes the place of each row's leaf in the tree's `nodes`.
template <Backend BackendT>
void find_leaves(DeviceContext<BackendT>& context, const Tree& tree,
                 const std::type_identity_t<AnyPages<BackendT>>& pages, std::span<std::int32_t> leaves) {
  const auto packed = detail::pack_for_bins(context, tree, pages, leaves.data(), detail::length(leaves));
  pages.for_each_placed([&](const detail::PlacedPage& page) {
    context.for_each(page.view.rows, detail::WriteLeaf{packed.view(), page.view, page.part_of(leaves).data()});
  });
  context.synchronize();
}

/// The fewest cuts by which rows can be binned and still go through the forest as their own values would.
inline Cuts cuts_of(const Forest& forest) {
  detail::check_forest(forest);
  detail::HostArray<detail::Keyed> thresholds;  // a feature, and a key
  for (const Tree& tree : forest.trees) {
    for (const std::int32_t at : detail::reachable_nodes(tree)) {
      const TreeNode& node = tree.nodes[at];
      const bool divides = is_finite(node.threshold) && node.threshold > -detail::largest_float;
      if (!node.is_leaf() && !node.is_categorical() && divides)
        thresholds.push_back({node.feature, detail::key_of(node.threshold)});
    }
  }
  detail::sort_by_key(thresholds);
  Cuts cuts;
  const detail::Keyed* next = thresholds.begin();
  for (Index feature = 0; feature < forest.features; ++feature) {
    std::vector<float> values;
    for (; next != thresholds.end() && next->key == feature; ++next) {
      if (values.empty() || next[-1].item != next->item)
        values.push_back(detail::value_of(static_cast<detail::Key>(next->item)));
    }
    const Index levels = forest.categories.empty() ? 0 : detail::length(forest.categories[feature]);
    if (levels > 0) {
      cuts.add_categories(static_cast<int>(levels));
    } else {
      cuts.add_feature(values);
    }
  }
  return cuts;
}

}  // namespace hedgerow::inline v1
