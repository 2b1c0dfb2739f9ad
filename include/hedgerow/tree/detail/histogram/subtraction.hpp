// Deriving a node's histogram from its parent's and its sibling's.
#pragma once

#include <cstdint>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// One feature's cells in one node: as they were built, or to be taken from their parent's and their sibling's.
template <int ChannelCount>
struct FeatureCells {
  const Totals<ChannelCount>* built;
  const Totals<ChannelCount>* parent = nullptr;
  Totals<ChannelCount>* derived = nullptr;  // where to keep them

  HEDGEROW_HOST_DEVICE Totals<ChannelCount> operator[](int code) const {
    return parent == nullptr ? built[code] : parent[code] - built[code];
  }
};

template <int ChannelCount>
struct SubtractSibling {
  Subtraction<ChannelCount> from;
  const Totals<ChannelCount>* built;
  Index cells;  // of one node

  HEDGEROW_HOST_DEVICE Totals<ChannelCount> cell(Index pair, Index at) const {
    const std::int32_t parent = from.parents[pair];
    return parent < 0 ? Totals<ChannelCount>{} : from.parent_histograms[parent * cells + at] - built[pair * cells + at];
  }

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    const SubtractSibling local = *this;
    for (GridWalk at(share, cells); !at.done(); at.advance())
      local.from.derived[at.item] = local.cell(at.row, at.column);
  }
};

template <Backend BackendT, int ChannelCount>
void subtract(DeviceContext<BackendT>& context, const Subtraction<ChannelCount>& subtraction,
              const Totals<ChannelCount>* built, Index pairs, Index cells) {
  if (subtraction.parent_histograms == nullptr) return;
  context.for_each_share(pairs * cells, SubtractSibling<ChannelCount>{subtraction, built, cells});
}

}  // namespace hedgerow::inline v1::detail
