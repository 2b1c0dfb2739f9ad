// Listing a sample of the rows on a GPU, in one pass. A block takes a tile of rows, and claims a run of the list for
// them. Blocks start in order, so the list is nearly in order too.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/detail/partition/reference_loop.hpp>

namespace hedgerow::inline v1::detail {

/// An item is a tile of one tree. Each warp takes a stretch of it, a row to a lane at each step.
struct ListSampleInBlock {
  static constexpr std::uint32_t steps = 16, tile_rows = steps * block_threads;

  SampleWork work;
  std::uint32_t tiles;  // of each tree
  std::uint32_t* list;

  __device__ void operator()(const ThreadBlock& block, Index item) const {
    const auto tree = static_cast<std::uint32_t>(item) / tiles, lane = threadIdx.x % warp_size;
    const auto first = static_cast<std::uint32_t>(item) % tiles * tile_rows + (threadIdx.x - lane) * steps + lane;
    const float* const weights = work.weights_of(tree);
    std::uint32_t taken = 0;  // a bit for each step
#pragma unroll
    for (std::uint32_t step = 0, row = first; step < steps; ++step, row += warp_size)
      taken |= (weights[min(row, work.tree_rows - 1)] > 0 && row < work.tree_rows ? 1U : 0U) << step;

    const Scanned<Index> counts = block.scan(Index{__popc(taken)}, Plus{});
    __shared__ std::uint32_t claimed;
    if (threadIdx.x == 0) claimed = atomicAdd(&work.roots[tree].count, static_cast<std::uint32_t>(counts.total));
    block.wait();

    const std::uint32_t first_of_tree = tree * work.tree_rows;
    std::uint32_t place = first_of_tree + claimed + of_lane(static_cast<std::uint32_t>(counts.before), 0);
#pragma unroll
    for (std::uint32_t step = 0, row = first; step < steps; ++step, row += warp_size) {
      const std::uint32_t mine = taken >> step & 1, of_warp = __ballot_sync(whole_warp, static_cast<int>(mine));
      if (row < work.tree_rows) work.sampled[first_of_tree + row] = static_cast<std::uint8_t>(mine);
      if (mine != 0) list[place + __popc(of_warp & ((1U << lane) - 1))] = first_of_tree + row;
      place += __popc(of_warp);
    }
  }
};

}  // namespace hedgerow::inline v1::detail
