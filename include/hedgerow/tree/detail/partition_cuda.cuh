// Partitioning on a GPU: the plain loop's stream over all rows, with the routes and the counts in shared memory. A
// block then makes one global atomic for each child instead of one for each row, and its rows stay together in the
// list.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda/cuda.cuh>
#include <hedgerow/tree/detail/partition.hpp>

namespace hedgerow::inline v1::detail {

/// A node as a block sees it.
struct SharedRoute {
  const std::uint8_t* codes;
  std::uint16_t last_left;
  bool missing_left, wide, splits;
  std::uint16_t children[2];
  std::uint32_t cursors[2];
};

/// `Simple` is for a dense page with no categories, whose rules are whole in shared memory.
template <int RowsPerThread, bool Simple>
HEDGEROW_KERNEL void __launch_bounds__(block_threads) partition_kernel(PartitionWork work, std::uint32_t* list) {
  extern __shared__ SharedRoute shared_routes[];
  const auto nodes = static_cast<std::uint32_t>(work.routes.size()), rows = static_cast<std::uint32_t>(work.page.rows);
  const std::uint32_t first_row = blockIdx.x * block_threads * RowsPerThread + threadIdx.x;

  // Each phase issues all its loads before the next one uses any.
  std::uint32_t node[RowsPerThread];
#pragma unroll
  for (int k = 0; k < RowsPerThread; ++k) {
    const std::uint32_t row = first_row + k * block_threads;
    node[k] = row < rows ? work.positions[row] - work.first_id : nodes;
  }
  for (std::uint32_t i = threadIdx.x; i <= nodes; i += block_threads) {  // one more, for the rows that are in none
    const Route route = i < nodes ? work.routes[i] : Route{};
    const CodeColumn column = Simple && route.rule.splits() ? work.codes_for(route.rule) : CodeColumn{};
    shared_routes[i] = {column.first,
                        route.rule.code,
                        route.rule.missing_left,
                        column.wide,
                        route.rule.splits(),
                        {static_cast<std::uint16_t>(route.left), static_cast<std::uint16_t>(route.right)},
                        {0, 0}};
  }
  __syncthreads();

  const Index row_stride = work.page.by_column == nullptr ? work.page.layout.row_bytes : 0;
  int found[RowsPerThread];  // the row's code if Simple, else whether it goes left; negative if it stays
#pragma unroll
  for (int k = 0; k < RowsPerThread; ++k) {
    node[k] = lesser(node[k], nodes);
    const SharedRoute& route = shared_routes[node[k]];
    const Index row = first_row + k * block_threads, stride = row_stride != 0 ? row_stride : route.wide ? 2 : 1;
    if constexpr (Simple) {
      found[k] = route.splits ? CodeColumn{route.codes, stride, route.wide}[row] : -1;
    } else {
      found[k] = route.splits ? static_cast<int>(work.sends_left(node[k], row)) : -1;
    }
  }

  int ticket[RowsPerThread];  // twice the row's rank among the block's rows of its child, plus its side
#pragma unroll
  for (int k = 0; k < RowsPerThread; ++k) {
    ticket[k] = -1;
    if (found[k] < 0) continue;
    SharedRoute& route = shared_routes[node[k]];
    const bool left = Simple ? SplitRule{0, route.last_left, route.missing_left}.sends_left(found[k]) : found[k] != 0;
    const int side = left ? 0 : 1;
    const std::int32_t child = route.children[side];
    work.positions[first_row + k * block_threads] = work.id_of_child(child);
    if (work.lists(child, first_row + k * block_threads))
      ticket[k] = 2 * static_cast<int>(atomicAdd(&route.cursors[side], 1U)) + side;
  }
  if (work.listed == 0) return;
  __syncthreads();

  for (std::uint32_t i = threadIdx.x; i < 2 * nodes; i += block_threads) {
    SharedRoute& route = shared_routes[i / 2];
    const std::uint32_t count = route.cursors[i % 2];
    if (count == 0) continue;
    const std::uint32_t earlier = atomicAdd(&work.children[route.children[i % 2]].count, count);
    route.cursors[i % 2] = work.place_in(i / 2, i % 2 == 0, earlier, count);
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < RowsPerThread; ++k) {
    if (ticket[k] >= 0)
      list[shared_routes[node[k]].cursors[ticket[k] % 2] + ticket[k] / 2] = first_row + k * block_threads;
  }
}

template <>
class PartitionLoop<Cuda> : public PlainPartitionLoop<Cuda> {
 public:
  using PlainPartitionLoop::PlainPartitionLoop;

  void run(const PartitionWork& work, const NodeRows& rows) {
    // With more nodes than this, a block has too few rows of each to repay loading the routes.
    constexpr Index most_nodes = 1024;
    constexpr int rows_per_thread = 16;
    if (length(work.routes) > most_nodes) return PlainPartitionLoop::run(work, rows);
    const bool simple = !work.page.sparse() && work.page.layout.set_words == 0;
    context().backend().launch(
        Cuda::Shape{.blocks = divide_up(work.page.rows, Index{block_threads} * rows_per_thread),
                    .shared_bytes = (work.routes.size() + 1) * sizeof(SharedRoute)},
        simple ? partition_kernel<rows_per_thread, true> : partition_kernel<rows_per_thread, false>, work, list());
  }
};

}  // namespace hedgerow::inline v1::detail
