// Two ways of dealing the rows of a batch of nodes to a kernel's blocks. Every block works the schedule out for itself,
// which is quicker than a kernel of its own. It uses the tile's memory for that, so each visit must begin with a
// barrier.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <hedgerow/tree/detail/histogram/cuda/tile_cells.cuh>

namespace hedgerow::inline v1::detail {

/// A block's part of one node's list. At each step it reads `width` places, which begin `stride` after the last ones.
struct ListPart {
  std::uint32_t begin, end, width, stride, steps;
  std::uint32_t first_block, blocks;  ///< The row blocks that share the node.
};

/// The sum of the values of this lane and the lower ones.
__device__ inline std::uint32_t sum_through_lane(std::uint32_t value) {
#pragma unroll
  for (unsigned step = 1; step < warp_size; step *= 2) {
    const std::uint32_t earlier = __shfl_up_sync(whole_warp, value, step);
    value += threadIdx.x % warp_size >= step ? earlier : 0;
  }
  return value;
}

/// The least shared memory that a launch needs, since a NodeLine works in the tile's.
inline constexpr std::size_t schedule_bytes = (warp_size + 2) * sizeof(std::uint32_t);

/// The nodes laid end to end, each as long as it costs, which is less than 2^31 in all. Each thread of the block
/// measures a run of them.
template <class Cost>
class NodeLine {
 public:
  __device__ NodeLine(std::span<const Segment> segments, Cost cost) : segments_(segments.data()), cost_(cost) {
    const auto nodes = static_cast<std::uint32_t>(segments.size());
    const std::uint32_t run = ((nodes - 1) >> (__ffs(static_cast<int>(blockDim.x)) - 1)) + 1;
    first_ = threadIdx.x * run;
#pragma unroll 1
    for (std::uint32_t node = first_; node < min(nodes, first_ + run); ++node) mine_ += cost(segments_[node]);
    const unsigned lane = threadIdx.x % warp_size, warp = threadIdx.x / warp_size;
    const std::uint32_t in_warp = sum_through_lane(mine_);
    if (lane == warp_size - 1) tile_words()[warp] = in_warp;
    __syncthreads();
    const std::uint32_t of_warp = lane < blockDim.x / warp_size ? tile_words()[lane] : 0,
                        through = sum_through_lane(of_warp);
    before_ = __shfl_sync(whole_warp, through - of_warp, static_cast<int>(warp)) + in_warp - mine_;
    total_ = __shfl_sync(whole_warp, through, warp_size - 1);
  }

  __device__ std::uint32_t total() const { return total_; }

  /// Calls `visit(node, start)` for the nodes that overlap a range.
  template <class Visit>
  __device__ void for_each_in(std::uint32_t begin, std::uint32_t end, Visit visit) const {
    if (begin >= total_) return;
    std::uint32_t* const found = tile_words() + warp_size;
    if (begin - before_ < mine_) {
      std::uint32_t node = first_, start = before_;
#pragma unroll 1
      for (; start + cost_(segments_[node]) <= begin; ++node) start += cost_(segments_[node]);
      found[0] = node, found[1] = start;
    }
    __syncthreads();
    std::uint32_t node = found[0], start = found[1];
    for (end = min(end, total_); start < end; ++node) {
      const std::uint32_t cost = cost_(segments_[node]);
      if (cost > 0) visit(node, start);
      start += cost;
    }
  }

 private:
  const Segment* segments_;
  Cost cost_;
  std::uint32_t first_, mine_ = 0, before_, total_;
};

/// Equal work for each of `row_blocks` blocks, however unequal the nodes are.
struct BalancedSchedule {
  /// `node_cost` is what it costs a block to take up a node, in rows. A node is not cut within half that of its ends.
  static BalancedSchedule of(Index row_blocks, Index node_cost, Index nodes) {
    return {static_cast<std::uint32_t>(row_blocks),
            static_cast<std::int32_t>(std::clamp<Index>((1 << 29) / nodes, 1, node_cost))};
  }

  std::uint32_t row_blocks;
  std::int32_t node_cost;

  /// Calls `visit(node, part, before_step)` for each part of one row block. All threads of a block get the same calls.
  template <class Visit>
  __device__ void run(std::span<const Segment> segments, std::uint32_t row_block, std::uint32_t readers,
                      Visit visit) const {
    const NodeLine line(segments, [cost = node_cost](Segment rows) { return rows.count == 0 ? 0 : rows.count + cost; });
    const auto share = max<std::uint32_t>(line.total() / row_blocks + 1, node_cost);
    line.for_each_in(row_block * share, (row_block + 1) * share, [&](std::uint32_t node, std::uint32_t start) {
      const Segment rows = segments[node];
      const std::uint32_t origin = start + node_cost / 2;
      const std::int32_t count = static_cast<std::int32_t>(rows.count), least = node_cost / 2 + 1;
      const std::int32_t first_cut = min(least, (count + 1) / 2), last_cut = max(count - least, first_cut - 1);
      const auto place = [&](std::uint32_t block) {
        const auto cut = static_cast<std::int32_t>(block * share - origin);
        return static_cast<std::uint32_t>(cut < first_cut ? 0 : cut > last_cut ? count : cut);
      };
      const std::uint32_t begin = place(row_block), end = place(row_block + 1);
      if (begin == end) return;
      const std::uint32_t first_block = begin == 0 ? row_block : (origin + first_cut - 1) / share;
      const std::uint32_t last_block = end == rows.count ? row_block : (origin + last_cut) / share;
      visit(node,
            ListPart{rows.begin + begin, rows.begin + end, readers, readers, (end - begin + readers - 1) / readers,
                     first_block, last_block - first_block + 1},
            [](std::uint32_t) {});
    });
  }
};

/// For short rows of a page that is larger than the cache, and at most half as many nodes as row blocks.
///
/// A node's rows are scattered over the whole page, and memory delivers their neighbours with them. So every block
/// takes one node and sweeps the page in the same number of steps, and finds in the cache what the others fetched.
/// Lists are nearly in order, which makes this work but is not needed for the result.
struct LockstepSchedule {
  std::uint32_t row_blocks;
  std::uint32_t *steps_taken, *next_steps_taken;  ///< By all blocks together, in this launch and the next.

  template <class Visit>
  __device__ void run(std::span<const Segment> segments, std::uint32_t row_block, std::uint32_t readers,
                      Visit visit) const {
    if (thread_in_grid() == 0) *next_steps_taken = 0;
    const std::uint32_t steps = fewest_steps(segments, readers);
    const auto blocks_for = [=](Segment rows) { return (rows.count + steps * readers - 1) / (steps * readers); };
    const NodeLine line(segments, blocks_for);
    line.for_each_in(row_block, row_block + 1, [&](std::uint32_t node, std::uint32_t start) {
      const Segment rows = segments[node];
      const std::uint32_t blocks = blocks_for(rows), stride = (rows.count + steps - 1) / steps,
                          width = (stride + blocks - 1) / blocks;
      const std::uint32_t first = min(stride, width * (row_block - start));
      std::uint32_t seen = 0;
      visit(node,
            ListPart{rows.begin + first, rows.begin + rows.count, min(width, stride - first), stride, steps, start,
                     blocks},
            [&](std::uint32_t step) { keep_pace(step, line.total(), seen); });
    });
  }

 private:
  /// Each warp tries a number, from the least that an even schedule would need up to twice that, which is always
  /// enough.
  __device__ std::uint32_t fewest_steps(std::span<const Segment> segments, std::uint32_t readers) const {
    const auto sum_of = [&](auto term) {
      std::uint32_t sum = 0;
#pragma unroll 1
      for (std::uint32_t node = threadIdx.x % warp_size; node < static_cast<std::uint32_t>(segments.size());
           node += warp_size)
        sum += term(segments[node].count);
      return __shfl_sync(whole_warp, sum_through_lane(sum), warp_size - 1);
    };
    const std::uint32_t least = max(sum_of([](std::uint32_t rows) { return rows; }) / (row_blocks * readers) + 1, 4U);
    const std::uint32_t warps = blockDim.x / warp_size;
    const auto tried_by = [&](std::uint32_t warp) { return least + least * warp / (warps - 1); };
    const std::uint32_t block_rows = tried_by(threadIdx.x / warp_size) * readers;
    const bool too_few = sum_of([&](std::uint32_t rows) { return (rows + block_rows - 1) / block_rows; }) > row_blocks;
    return tried_by(__syncthreads_count(too_few) / warp_size);
  }

  /// A block that is a quarter of a step ahead of the average waits. It gives up soon, since the others may not even be
  /// running.
  __device__ void keep_pace(std::uint32_t step, std::uint32_t blocks, std::uint32_t& seen) const {
    if (threadIdx.x == 0) {
#pragma unroll 1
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
