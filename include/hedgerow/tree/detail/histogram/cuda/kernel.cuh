// The kernel that sums rows on a GPU: each block adds its part of the rows to a tile in shared memory, a node at a
// time.
//
// A *sink* says what becomes of the sums. A block makes one with `job.sink_for(tile)`, and all its threads call these.
//
//     void begin(node, part);             // before a part's rows
//     void drain(node, part, word, sum);  // by any one thread, for a word that nears overflow
//     void end(node, part);               // after a part's rows
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/histogram/cuda/schedules.cuh>
#include <hedgerow/tree/detail/histogram/cuda/tiles.cuh>

namespace hedgerow::inline v1::detail {

/// Rows' numbers are fetched two steps ahead and their data one, so that neither load is waited for. A deeper ring of
/// registers is slower: the compiler makes it wait for the newest load.
template <int AtOnce, class Tile, class BeforeStep, class Drain>
__device__ void add_rows(const Tile& tile, const ListPart& part, std::uint32_t reader, BeforeStep before_step,
                         const Drain& drain) {
  const NodeRows& list = tile.work.rows;
  std::uint32_t place = reader < part.width ? min(part.begin + reader, part.end) : part.end, later[AtOnce];
  typename Tile::Row next[AtOnce];
  int pending = 0;
  const auto fetch_numbers = [&] {
#pragma unroll
    for (int k = 0; k < AtOnce; ++k, place = min(place + part.stride, part.end)) {
      pending += place < part.end ? 1 : 0;
      later[k] = list[min(place, part.end - 1)];
    }
  };
  fetch_numbers();
  const std::uint32_t first_number = later[0] - tile.work.row_in_page(later[0]);
  const auto fetch_rows = [&] {
#pragma unroll
    for (int k = 0; k < AtOnce; ++k) next[k] = tile.load(later[k], later[k] - first_number);
    fetch_numbers();
  };

  fetch_rows();
  for (std::uint32_t step = 0; step < part.steps; step += AtOnce, pending -= AtOnce) {
    before_step(step / AtOnce);
    typename Tile::Row rows[AtOnce];
#pragma unroll
    for (int k = 0; k < AtOnce; ++k) rows[k] = next[k];
    fetch_rows();
#pragma unroll
    for (int k = 0; k < AtOnce; ++k) {
      if (k < pending) tile.add(rows[k], drain);
    }
  }
}

/// A job may count each tile once for each plane.
template <class Job>
concept TakesPlanes = Job::takes_planes;

/// Neighbouring blocks take different tiles of the same rows, which they then find in the cache.
template <class Tile, class Schedule, class Job, int ChannelCount>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(Job::most_threads, 1)
    histogram_kernel(HistogramWork<ChannelCount> work, TileShape shape, unsigned tiles, Schedule schedule, Job job) {
  if (!await_earlier_kernels()) return;
  const unsigned of_plane = TakesPlanes<Job> ? tiles / static_cast<unsigned>(work.planes.count) : tiles;
  Tile tile(work, shape, TakesPlanes<Job> ? blockIdx.x % tiles % of_plane : blockIdx.x % tiles);
  if constexpr (TakesPlanes<Job>) tile.plane = blockIdx.x % tiles / of_plane;
  auto sink = job.sink_for(tile);
  const auto add_part = [&](std::uint32_t node, const ListPart& part, auto before_step) {
    __syncthreads();
    tile.clear();
    tile.begin(node);
    sink.begin(node, part);
    __syncthreads();
    add_rows<Tile::rows_ahead * Job::rows_ahead>(
        tile, part, tile.thread / shape.lanes, before_step,
        [&](unsigned word, std::int64_t sum) { sink.drain(node, part, word, sum); });
    __syncthreads();
    sink.end(node, part);
  };
  schedule.run(work.rows.segments, blockIdx.x / tiles, blockDim.x / shape.lanes, add_part);
}

}  // namespace hedgerow::inline v1::detail
