// What must hold of a level's routes before rows are moved by them.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/data/bin_layout.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// Whether a rule that splits names a feature of the page, and a split that this feature can have.
HEDGEROW_HOST_DEVICE inline bool fits_feature(const SplitRule& rule, std::span<const FeatureBins> features) {
  if (rule.feature < 0 || rule.feature >= length(features)) return false;
  const FeatureBins bins = features[rule.feature];
  return bins.categorical ? rule.kind != SplitKind::threshold
                          : rule.kind == SplitKind::threshold && rule.code + 1 < bins.codes;
}

/// The next level has `size` nodes, of which the first `listed` have their rows listed. Blocks.
template <Backend BackendT>
void check_routes(DeviceContext<BackendT>& context, const LayoutView& layout, std::span<const Route> routes, Index size,
                  Index listed) {
  const HostArray<FeatureBins> features = download(context, layout.features.data(), length(layout.features));
  HostArray<bool> claimed(size);
  Index node = 0;
  for (const Route& route : download(context, routes.data(), length(routes))) {
    const Index at = node++;
    if (!route.rule.splits()) continue;
    const Index feature = route.rule.feature;
    require(feature >= 0 && feature < length(features), "route ", at, " splits on feature ", feature,
            " of a page with ", features.size());
    require(route.rule.kind == SplitKind::threshold || features[feature].categorical, "route ", at,
            " has a set of categories, but feature ", feature, " is numeric");
    for (const std::int32_t child : {route.left, route.right}) {
      require(child >= 0 && child < size, "route ", at, " has the child ", child, ", but the next level has ", size,
              " nodes");
      require(!std::exchange(claimed[child], true), "route ", at, " has the child ", child, ", which is named twice");
    }
    require(listed == 0 || min(route.left, route.right) < listed, "route ", at, " has no child among the ", listed,
            " that are listed");
  }
}

}  // namespace hedgerow::inline v1::detail
