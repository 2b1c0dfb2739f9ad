// Two ways of dealing the rows of a batch of nodes to a kernel's blocks. Every warp works the schedule out for itself,
// which is quicker than a kernel of its own.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// A block's part of one node's list. At each step it reads `width` places, which begin `stride` after the last ones.
struct ListPart {
  std::uint32_t begin, end, width, stride, steps;
};

/// The sum of the values of this lane and the lower ones.
__device__ inline Index sum_through_lane(Index value) {
  for (int step = 1; step < warp_size; step *= 2) {
    const Index earlier = __shfl_up_sync(whole_warp, value, step);
    value += static_cast<int>(threadIdx.x % warp_size) >= step ? earlier : 0;
  }
  return value;
}

/// The nodes laid end to end, each as long as it costs.
template <class Cost>
class NodeLine {
 public:
  __device__ NodeLine(std::span<const Segment> segments, Cost cost)
      : segments_(segments), cost_(cost), run_(divide_up(length(segments), warp_size)) {
    const Index first = threadIdx.x % warp_size * run_;
    for (Index node = first; node < min(length(segments), first + run_); ++node) mine_ += cost(segments[node]);
    through_ = sum_through_lane(mine_);
    total_ = __shfl_sync(whole_warp, through_, warp_size - 1);
  }

  __device__ Index total() const { return total_; }

  /// Calls `visit(node, start)` for the nodes that overlap a range.
  template <class Visit>
  __device__ void for_each_in(Index begin, Index end, Visit visit) const {
    if (begin >= total_) return;
    const int lane = __popc(__ballot_sync(whole_warp, through_ <= begin));
    Index start = __shfl_sync(whole_warp, through_ - mine_, lane);
    for (Index node = lane * run_, cost = 0; start < min(end, total_); start += cost, ++node) {
      cost = cost_(segments_[node]);
      if (cost > 0 && start + cost > begin) visit(node, start);
    }
  }

 private:
  std::span<const Segment> segments_;
  Cost cost_;
  Index run_, mine_ = 0, through_, total_;
};

/// What it costs a block to take up a node, in rows: about four of its steps.
__device__ inline Index cost_of_node(std::uint32_t readers) { return max(512U, 4 * readers); }

/// Equal work for each of `row_blocks` blocks, however unequal the nodes are.
struct BalancedSchedule {
  Index row_blocks;

  /// Calls `visit(node, part, before_step)` for each part of one row_block. All threads of a block get the same calls.
  template <class Visit>
  __device__ void run(std::span<const Segment> segments, Index row_block, std::uint32_t readers, Visit visit) const {
    const Index node_cost = cost_of_node(readers);
    const NodeLine line(segments, [=](Segment rows) { return rows.count == 0 ? 0 : rows.count + node_cost; });
    const Index share = max(divide_up(line.total(), row_blocks), 2 * node_cost);
    line.for_each_in(row_block * share, (row_block + 1) * share, [&](Index node, Index start) {
      const Segment rows = segments[node];
      const auto place = [&](Index point) {
        return rows.begin +
               static_cast<std::uint32_t>(min<Index>(max<Index>(point - start - node_cost, 0), rows.count));
      };
      const std::uint32_t begin = place(row_block * share), end = place((row_block + 1) * share);
      if (begin < end)
        visit(node, ListPart{begin, end, readers, readers, (end - begin + readers - 1) / readers},
              [](std::uint32_t) {});
    });
  }
};

/// For short rows of a page that is larger than the cache, and at most half as many nodes as row_blocks.
///
/// A node's rows are scattered over the whole page, and memory delivers their neighbours with them. So every block
/// takes one node and sweeps the page in the same number of steps, and finds in the cache what the others fetched.
/// Lists are nearly in order, which makes this work but is not needed for the result.
struct LockstepSchedule {
  Index row_blocks;
  std::uint32_t *steps_taken, *next_steps_taken;  ///< By all blocks together, in this launch and the next.

  template <class Visit>
  __device__ void run(std::span<const Segment> segments, Index row_block, std::uint32_t readers, Visit visit) const {
    if (thread_in_grid() == 0) *next_steps_taken = 0;
    const std::uint32_t steps = fewest_steps(segments, readers);
    const auto blocks_for = [=](Segment rows) { return (rows.count + steps * readers - 1) / (steps * readers); };
    const NodeLine line(segments, blocks_for);
    line.for_each_in(row_block, row_block + 1, [&](Index node, Index start) {
      const Segment rows = segments[node];
      const std::uint32_t stride = (rows.count + steps - 1) / steps,
                          width = (stride + blocks_for(rows) - 1) / blocks_for(rows);
      const std::uint32_t first = min(stride, width * static_cast<std::uint32_t>(row_block - start));
      std::uint32_t seen = 0;
      visit(node, ListPart{rows.begin + first, rows.begin + rows.count, min(width, stride - first), stride, steps},
            [&](std::uint32_t step) { keep_pace(step, static_cast<std::uint32_t>(line.total()), seen); });
    });
  }

 private:
  /// Each lane tries a number, from the least that an even schedule would need up to twice that, which is always
  /// enough.
  __device__ std::uint32_t fewest_steps(std::span<const Segment> segments, std::uint32_t readers) const {
    const Index rows = NodeLine(segments, [](Segment node) { return node.count; }).total();
    const Index least = divide_up(max(divide_up(rows, row_blocks), cost_of_node(readers)), readers);
    const auto steps = static_cast<std::uint32_t>(least + least * (threadIdx.x % warp_size) / (warp_size - 1));
    std::uint32_t blocks = 0;
#pragma unroll 8
    for (const Segment node : segments) blocks += (node.count + steps * readers - 1) / (steps * readers);
    return __shfl_sync(whole_warp, steps, __ffs(static_cast<int>(__ballot_sync(whole_warp, blocks <= row_blocks))) - 1);
  }

  /// A block that is a quarter of a step ahead of the average waits. It gives up soon, since the others may not even be
  /// running.
  __device__ void keep_pace(std::uint32_t step, std::uint32_t blocks, std::uint32_t& seen) const {
    if (threadIdx.x == 0) {
      for (int tries = 0; tries < 12 && step * blocks > seen + blocks / 4; ++tries) {
        if (tries > 0) pause_briefly();
        seen = load_now(steps_taken);
      }
      seen = atomicAdd(steps_taken, 1);
    }
    __syncthreads();
  }
};

}  // namespace hedgerow::inline v1::detail
