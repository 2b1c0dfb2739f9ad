// Partitioning on a GPU: the reference loop's stream over all rows, a tile at a time. A block groups a tile's rows by
// child in shared memory, so it makes one global atomic for each child and writes whole runs of the list.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/tree/detail/partition/cuda/packed_routes.cuh>

namespace hedgerow::inline v1::detail {

/// Counters that are zero between launches. They lie far apart if there is room, since atomics on one line of the cache
/// queue.
struct ListLengths {
  static constexpr std::uint32_t room = 1 << 14;

  std::uint32_t* counters;
  std::uint32_t gap;

  static ListLengths in(std::uint32_t* counters, std::uint32_t lists) {
    return {counters, lists > room / 32 ? 1 : room / std::bit_ceil(max(lists, 64U))};
  }

  __device__ std::uint32_t* of(Index child) const { return counters + child * gap; }
  __device__ std::uint32_t* blocks_done() const { return counters + room; }
};

/// A thread takes its rows of a tile in fours, whose ids it reads and writes at once.
template <class Packed>
class PartitionBlock {
  static constexpr int fours = Packed::fours;

 public:
  static constexpr std::uint32_t tile_rows = block_threads * fours * 4;

  static std::size_t shared_bytes(const PartitionWork& work) {
    return (work.routes.size() + 1) * sizeof(Packed) + (3 * work.listed + tile_rows + 4) * sizeof(std::uint32_t);
  }

  __device__ explicit PartitionBlock(const PartitionWork& work)
      : work_(work), nodes_(static_cast<std::uint32_t>(work.routes.size())) {
    extern __shared__ uint4 partition_memory[];
    grouped_ = reinterpret_cast<std::uint32_t*>(partition_memory);
    routes_ = reinterpret_cast<Packed*>(grouped_ + tile_rows + 4);
    counts_ = reinterpret_cast<std::uint32_t*>(routes_ + nodes_ + 1);
    starts_ = counts_ + work.listed;
    shifts_ = starts_ + work.listed;
    for (std::uint32_t node = threadIdx.x; node <= nodes_; node += block_threads) {  // one more, for the rows in none
      const Route route = node < nodes_ ? work.routes[node] : Route{};
      routes_[node] = route.rule.splits() ? Packed::of(route, work.page.layout.features[route.rule.feature]) : Packed{};
    }
    for (std::uint32_t child = threadIdx.x; child < work.listed; child += block_threads) counts_[child] = 0;
    __syncthreads();
  }

  /// Moves the tile's rows to their children. Each phase issues all its loads before the next one uses any.
  __device__ void route(std::uint32_t first_row) {
    std::uint32_t sampled[fours], ids[fours][4] = {}, codes[fours][4];
    for_each_four([&](int i) {
      const auto* flags = reinterpret_cast<const std::uint32_t*>(work_.sampled);
      sampled[i] = flags == nullptr ? UINT32_MAX : flags[four_at(first_row, i)];
    });
    if (work_.from.width == 1) load<uchar4>(first_row, ids);
    if (work_.from.width == 2) load<ushort4>(first_row, ids);
    if (work_.from.width == 4) load<uint4>(first_row, ids);
    if (first_row + tile_rows > rows()) {
      for_each_row(
          [&](int i, int k) { ids[i][k] = first_row + in_tile(i) + k < rows() ? ids[i][k] : work_.id_of_child(0); });
    }

    Packed routes[fours][4];
    const auto node_of = [&](int i, int k) { return min(ids[i][k] - work_.first_id, nodes_); };
    for_each_row([&](int i, int k) {
      routes[i][k] = routes_[node_of(i, k)];
      codes[i][k] = routes[i][k].fetch(work_.page, first_row + in_tile(i) + k);
    });
    for_each_row([&](int i, int k) {
      const std::uint32_t* set = work_.sets + node_of(i, k) * work_.page.layout.set_words;
      const std::uint32_t child = routes[i][k].children(routes[i][k].sends_left(codes[i][k], set));
      if (child != PackedChildren::none) ids[i][k] = work_.id_of_child(static_cast<std::int32_t>(child));
      const bool listed = child < work_.listed && (sampled[i] >> 8 * k & 1) != 0;
      tickets_[i][k] = listed ? child << 16 | atomicAdd(counts_ + child, 1U) : no_ticket;
    });

    if (work_.to.width == 1) store<uchar4>(first_row, ids);
    if (work_.to.width == 2) store<ushort4>(first_row, ids);
    if (work_.to.width == 4) store<uint4>(first_row, ids);
  }

  /// Appends the tile's rows to their children's lists.
  __device__ void list(std::uint32_t first_row, const ListLengths& lengths, std::uint32_t* list) {
    std::uint32_t& total = grouped_[tile_rows + (odd_tile_ = !odd_tile_)];  // the last tile's may still be read
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    for (std::uint32_t i = threadIdx.x; i < 2 * nodes_; i += block_threads) {
      const auto child = static_cast<std::int32_t>(routes_[i / 2].children(i % 2 == 0));
      const std::uint32_t count = work_.lists(child) ? counts_[child] : 0;
      if (count == 0) continue;
      counts_[child] = 0;
      starts_[child] = atomicAdd(&total, count);
      shifts_[child] = work_.place_in(i / 2, child, atomicAdd(lengths.of(child), count), count) - starts_[child];
    }
    __syncthreads();
    for_each_row([&](int i, int k) {
      const std::uint32_t ticket = tickets_[i][k];
      if (ticket != no_ticket)
        grouped_[starts_[ticket >> 16] + (ticket & 0xffff)] = (ticket & ~0xffffU) | (in_tile(i) + k);
    });
    __syncthreads();
#pragma unroll 2
    for (std::uint32_t i = threadIdx.x, end = total; i < end; i += block_threads)
      list[shifts_[grouped_[i] >> 16] + i] = first_row + (grouped_[i] & 0xffff);
  }

 private:
  static constexpr std::uint32_t no_ticket = UINT32_MAX;

  __device__ static std::uint32_t in_tile(int four) { return 4 * (four * block_threads + threadIdx.x); }

  __device__ std::uint32_t rows() const { return static_cast<std::uint32_t>(work_.page.rows); }

  /// Which four of the page to read for the thread's i-th, which may be beyond its end.
  __device__ std::uint32_t four_at(std::uint32_t first_row, int i) const {
    return min(first_row + in_tile(i), rows() - 1) / 4;
  }

  template <class Visit>
  __device__ static void for_each_four(Visit visit) {
#pragma unroll
    for (int i = 0; i < fours; ++i) visit(i);
  }

  template <class Visit>
  __device__ static void for_each_row(Visit visit) {
#pragma unroll
    for (int at = 0; at < 4 * fours; ++at) visit(at / 4, at % 4);
  }

  template <class Four>
  __device__ void load(std::uint32_t first_row, std::uint32_t (&ids)[fours][4]) const {
    for_each_four([&](int i) {
      const Four four = work_.from.as<Four>()[four_at(first_row, i)];
      ids[i][0] = four.x, ids[i][1] = four.y, ids[i][2] = four.z, ids[i][3] = four.w;
    });
  }

  template <class Four>
  __device__ void store(std::uint32_t first_row, const std::uint32_t (&ids)[fours][4]) const {
    for_each_four([&](int i) {
      const auto id = [&](int k) { return static_cast<decltype(Four::x)>(ids[i][k]); };
      if (first_row + in_tile(i) < rows())
        work_.to.as<Four>()[(first_row + in_tile(i)) / 4] = Four{id(0), id(1), id(2), id(3)};
    });
  }

  const PartitionWork& work_;
  std::uint32_t nodes_;
  Packed* routes_;
  std::uint32_t* counts_;            // for each listed child, its rows in the tile,
  std::uint32_t* starts_;            // where they begin in `grouped_`,
  std::uint32_t* shifts_;            // and how far from there they go in the list
  std::uint32_t* grouped_;           // a child in the upper half, and a row of the tile in the lower
  std::uint32_t tickets_[fours][4];  // likewise a child, and the row's rank among its own
  bool odd_tile_ = false;
};

/// The last block to finish closes the segments.
template <class Block>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads, 4)
    partition_kernel(PartitionWork work, ListLengths lengths, std::uint32_t* list) {
  if (!await_earlier_kernels()) return;
  Block block(work);
  for (Index first = Index{blockIdx.x} * Block::tile_rows; first < work.page.rows;
       first += gridDim.x * Block::tile_rows) {
    block.route(static_cast<std::uint32_t>(first));
    if (work.listed > 0) block.list(static_cast<std::uint32_t>(first), lengths, list);
  }
  if (work.listed == 0) return;

  __threadfence();
  if (!__syncthreads_or(threadIdx.x == 0 && atomicInc(lengths.blocks_done(), gridDim.x - 1) == gridDim.x - 1)) return;
  for (Index child = threadIdx.x; child < length(work.children); child += block_threads)
    work.children[child] = {0, child < work.listed ? atomicExch(lengths.of(child), 0) : 0};
  __syncthreads();
  for (Index node = threadIdx.x; node < length(work.routes); node += block_threads) CloseSegments{work}(node);
}

template <std::same_as<Cuda> BackendT>
class PartitionLoop<BackendT> : public ReferencePartitionLoop<Cuda> {
 public:
  explicit PartitionLoop(DeviceContext<Cuda>& context)
      : ReferencePartitionLoop(context), counters_(context, 1 + ListLengths::room) {
    context.fill(counters_.span(), 0);
  }

  void run(const PartitionWork& work) {
    if (NarrowRoute::suits(work.page)) return run_tiles<PartitionBlock<NarrowRoute>>(work);
    if (MixedRoute::suits(work.page)) return run_tiles<PartitionBlock<MixedRoute>>(work);
    run_tiles<PartitionBlock<AnyRoute>>(work);
  }

 private:
  template <class Block>
  void run_tiles(const PartitionWork& work) {
    Cuda& gpu = context().backend();
    const std::size_t bytes = Block::shared_bytes(work);
    if (length(work.routes) > Tuning::most_grouped_nodes || bytes > gpu.properties().sharedMemPerBlock)
      return ReferencePartitionLoop::run(work);
    const Index blocks = min(divide_up(work.page.rows, Block::tile_rows),
                             gpu.resident_blocks(partition_kernel<Block>, block_threads, bytes));
    gpu.launch(Cuda::Shape{.blocks = blocks, .shared_bytes = bytes, .awaits = true}, partition_kernel<Block>, work,
               ListLengths::in(counters_.data(), work.listed), list());
  }

  Buffer<std::uint32_t, Cuda> counters_;
};

}  // namespace hedgerow::inline v1::detail
