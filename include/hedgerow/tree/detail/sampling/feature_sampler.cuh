// Choosing each node's features on a GPU: a block finds the bound that enough of the node's keys are below.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/detail/sampling/feature_sampler.hpp>

namespace hedgerow::inline v1::detail {

template <class DrawKey>
struct ListLowestKeysInBlock {
  ListLowestKeys<DrawKey> work;

  /// A lane reads only the keys that it has drawn.
  __device__ void operator()(const ThreadBlock& block, Index node) const {
    std::uint64_t* const keys = work.keys + node * work.drawn;
    const auto drawn = static_cast<int>(work.drawn), lane = static_cast<int>(block.lane());
    const std::uint64_t first_key = lane < drawn ? work.draw(node, lane) : UINT64_MAX;
    for (int slot = lane + ThreadBlock::lanes(); slot < drawn; slot += ThreadBlock::lanes())
      keys[slot] = work.draw(node, slot);
    const auto key_at = [&](int first) {
      return first == 0 ? first_key : first + lane < drawn ? keys[first + lane] : UINT64_MAX;
    };

    std::uint64_t bound = 0;  // found bit by bit. No keys tie, so some bound has exactly enough.
    for (int bit = 63, count = 0; count != work.kept; --bit) {
      const std::uint64_t tried = bound | std::uint64_t{1} << bit;
      count = __syncthreads_count(first_key < tried);
      for (int first = ThreadBlock::lanes(); first < drawn; first += ThreadBlock::lanes())
        count += __syncthreads_count(key_at(first) < tried);
      if (count <= work.kept) bound = tried;
    }

    std::int32_t* list = work.lists + node * work.kept;
    for (int first = 0; first < drawn; first += ThreadBlock::lanes()) {
      const std::uint64_t key = key_at(first);
      const Scanned<Index> taken = block.scan(Index{key < bound}, Plus{});
      if (key < bound) list[taken.before] = static_cast<std::int32_t>(key);
      list += taken.total;
    }
  }
};

template <std::same_as<Cuda> BackendT>
struct LowestKeysLoop<BackendT> {
  template <class DrawKey>
  static void run(DeviceContext<Cuda>& context, const ListLowestKeys<DrawKey>& work, Index lists, bool overlaps) {
    const auto lanes = static_cast<int>(std::clamp<std::uint64_t>(std::bit_ceil<std::uint64_t>(work.drawn),
                                                                  GroupShape::fewest_lanes, GroupShape::most_lanes));
    for_each_group(context, lists, ListLowestKeysInBlock<DrawKey>{work},
                   GroupShape{.lanes = lanes, .overlaps = overlaps});
  }
};

}  // namespace hedgerow::inline v1::detail
