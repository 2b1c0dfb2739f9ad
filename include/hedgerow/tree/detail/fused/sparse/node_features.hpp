// The features that each node may split on, as bits, since a search by column cannot walk the nodes' lists.
#pragma once

#include <cstdint>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

struct NodeFeatures {
  std::uint32_t* words = nullptr;  // null if every node has all
  Index stride = 0;                // from one node's to the next

  HEDGEROW_HOST_DEVICE bool holds(Index node, std::int32_t feature) const {
    return words == nullptr || (words[node * stride + feature / 32] >> feature % 32 & 1) != 0;
  }
};

/// No list names a feature twice, so adding its bit sets it.
template <class BackendT>
struct MarkListedFeature {
  FeatureLists lists;
  NodeFeatures marked;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (GridWalk at(share, lists.count); !at.done(); at.advance()) {
      const std::int32_t feature = lists(at.row, at.column);
      if (feature >= 0) BackendT::atomic_add(marked.words + at.row * marked.stride + feature / 32, 1U << feature % 32);
    }
  }
};

template <Backend BackendT>
NodeFeatures mark_features(DeviceContext<BackendT>& context, const FeatureLists& lists, Index nodes, Index features,
                           Buffer<std::uint32_t, BackendT>& words) {
  if (lists.features == nullptr) return {};
  const Index distinct = lists.stride == 0 ? 1 : nodes, each = divide_up(features, 32);
  words.reset(distinct * each);
  fill(context, words, 0);
  const NodeFeatures marked{words.data(), lists.stride == 0 ? 0 : each};
  context.for_each_share(distinct * lists.count, MarkListedFeature<BackendT>{lists, marked});
  return marked;
}

}  // namespace hedgerow::inline v1::detail
