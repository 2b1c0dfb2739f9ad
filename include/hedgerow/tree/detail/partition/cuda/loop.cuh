// Partitioning on a GPU: the reference loop's stream over all rows, a tile at a time. A block groups a tile's rows by
// child in shared memory, so it makes one global atomic for each child and writes whole runs of the list.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/tree/detail/partition/cuda/packed_routes.cuh>
#include <hedgerow/tree/detail/partition/cuda/sample.cuh>

namespace hedgerow::inline v1::detail {

/// Counters that are zero between launches. They lie far apart if there is room, since atomics on one line of the cache
/// must wait for one another.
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
template <class Packed, int Fours>
class PartitionBlock {
  static constexpr int fours = Fours;

 public:
  static constexpr std::uint32_t tile_rows = block_threads * fours * 4;

  static std::size_t shared_bytes(const PartitionWork& work) {
    return (work.routes.size() + 1) * sizeof(Packed) +
           (4 * work.listed + 2 * warp_size + tile_rows + 4) * sizeof(std::uint32_t);
  }

  __device__ explicit PartitionBlock(const PartitionWork& work)
      : work_(work), nodes_(static_cast<std::uint32_t>(work.routes.size())) {
    extern __shared__ uint4 partition_memory[];
    grouped_ = reinterpret_cast<std::uint32_t*>(partition_memory);
    routes_ = reinterpret_cast<Packed*>(grouped_ + tile_rows + 4);
    counts_ = reinterpret_cast<std::uint32_t*>(routes_ + nodes_ + 1);
    starts_ = counts_ + work.listed + warp_size;
    shifts_ = starts_ + work.listed + warp_size;
    anchors_ = shifts_ + work.listed;
    for (std::uint32_t node = threadIdx.x; node <= nodes_; node += block_threads) {  // one more, for the rows in none
      const Route route = node < nodes_ ? work.routes[node] : Route{};
      const Segment rows = node < nodes_ ? work.segments[node] : Segment{};
      routes_[node] = route.rule.splits() ? Packed::of(route, work.page) : Packed{};
      const std::int32_t first = min(route.left, route.right), second = max(route.left, route.right);
      if (route.rule.splits() && work.lists(first)) anchors_[first] = rows.begin;
      if (route.rule.splits() && work.lists(second)) anchors_[second] = (rows.begin + rows.count) | from_the_back;
    }
    for (std::uint32_t child = threadIdx.x; child < work.listed; child += block_threads) counts_[child] = 0;
    if (threadIdx.x == 0) total() = 0;
    if (threadIdx.x < warp_size) starts_[spare()] = tile_rows;
    __syncthreads();
  }

  /// Brings a tile's ids into the cache.
  __device__ void fetch_ahead(Index first_row) const {
    const Index byte = first_row * work_.from.width + Index{threadIdx.x} * 128;
    if (byte < min(first_row + tile_rows, work_.rows()) * work_.from.width) fetch_soon(work_.from.bytes + byte);
  }

  /// Moves the tile's rows to their children. Each phase issues all its loads before the next one uses any, and
  /// `meanwhile()` runs while the codes are on their way.
  template <class Meanwhile>
  __device__ void route(std::uint32_t first_row, Meanwhile meanwhile) {
    std::uint32_t sampled[fours], ids[fours][4] = {}, codes[fours][4];
    const auto* flags = reinterpret_cast<const std::uint32_t*>(work_.sampled);
    if (flags != nullptr) for_each_four([&](int i) { sampled[i] = flags[four_at(first_row, i)]; });
    if (work_.from.width == 1) load<uchar4>(first_row, ids);
    if (work_.from.width == 2) load<ushort4>(first_row, ids);
    if (work_.from.width == 4) load<uint4>(first_row, ids);
    if (first_row + tile_rows > rows()) {
      for_each_row(
          [&](int i, int k) { ids[i][k] = first_row + in_tile(i) + k < rows() ? ids[i][k] : work_.id_of_child(0); });
    }

    const auto node_of = [&](int i, int k) { return min(ids[i][k] - work_.first_id, nodes_); };
    const auto page_rows = static_cast<std::uint32_t>(work_.page.rows);
    std::uint32_t in_page[fours];
    for_each_four([&](int i) { in_page[i] = first_row + in_tile(i); });
    if (work_.trees > 1) for_each_four([&](int i) { in_page[i] %= page_rows; });
    for_each_row([&](int i, int k) {
      const std::uint32_t row = min(in_page[i] + k, in_page[i] + k - page_rows);  // the next tree's rows begin anew
      codes[i][k] = routes_[node_of(i, k)].fetch(work_.page, row);
    });
    meanwhile();
    const std::uint32_t first_child = work_.id_of_child(0);
    for_each_row([&](int i, int k) {
      const Packed route = routes_[node_of(i, k)];
      const std::uint32_t* set = work_.sets + node_of(i, k) * work_.page.layout.set_words;
      const std::uint32_t child = route.children(route.sends_left(codes[i][k], set));
      ids[i][k] = child != PackedChildren::none ? first_child + child : ids[i][k];
      tickets_[i][k] = child < work_.listed ? child : spare();
    });
    if (flags != nullptr)
      for_each_row([&](int i, int k) { tickets_[i][k] = (sampled[i] & 1U << 8 * k) != 0 ? tickets_[i][k] : spare(); });
    if (work_.listed > 0)
      for_each_row([&](int i, int k) {
        tickets_[i][k] = __byte_perm(atomicAdd(counts_ + tickets_[i][k], 1U), tickets_[i][k], 0x5410);
      });

    if (work_.to.width == 1) store<uchar4>(first_row, ids);
    if (work_.to.width == 2) store<ushort4>(first_row, ids);
    if (work_.to.width == 4) store<uint4>(first_row, ids);
  }

  /// Sorts the tile's rows by child in shared memory, and asks for their places in the list.
  __device__ void group(const ListLengths& lengths) {
    if (threadIdx.x == 0) total() = 0;
    __syncthreads();
    for (std::uint32_t child = threadIdx.x; child < work_.listed; child += block_threads) {
      if (child >= block_threads) settle_claim();
      const std::uint32_t count = counts_[child];
      if (count == 0) continue;
      claim_ = {child, count, atomicAdd(lengths.of(child), count)};
      counts_[child] = 0;
      starts_[child] = atomicAdd(&total(), count);
    }
    __syncthreads();
    for_each_row([&](int i, int k) {
      const std::uint32_t ticket = tickets_[i][k], place = starts_[ticket >> 16] + (ticket & 0xffff);
      if (place < tile_rows) grouped_[place] = __byte_perm(in_tile(i) + k, ticket, 0x7610);
    });
  }

  /// Appends the rows that were grouped last to their children's lists.
  __device__ void append(std::uint32_t first_row, std::uint32_t* list) {
    settle_claim();
    const std::uint32_t end = total();
    __syncthreads();
#pragma unroll 2
    for (std::uint32_t i = threadIdx.x; i < end; i += block_threads)
      list[shifts_[grouped_[i] >> 16] + i] = first_row + (grouped_[i] & 0xffff);
  }

 private:
  static constexpr std::uint32_t from_the_back = 1U << 31;

  /// A row that is in no list is counted for a spare child of its lane, whose places are beyond the tile. That is
  /// quicker than a branch.
  __device__ std::uint32_t spare() const { return work_.listed + threadIdx.x % warp_size; }

  /// A child's rows in the tile, and how many it had before. The thread need not wait for that until it appends.
  struct Claim {
    std::uint32_t child = 0, count = 0, earlier = 0;
  };

  __device__ void settle_claim() {
    if (claim_.count == 0) return;
    const std::uint32_t anchor = anchors_[claim_.child];
    const std::uint32_t first =
        anchor < from_the_back ? anchor + claim_.earlier : anchor - from_the_back - claim_.earlier - claim_.count;
    shifts_[claim_.child] = first - starts_[claim_.child];
    claim_.count = 0;
  }

  __device__ std::uint32_t& total() const { return grouped_[tile_rows]; }

  __device__ static std::uint32_t in_tile(int four) { return 4 * (four * block_threads + threadIdx.x); }

  __device__ std::uint32_t rows() const { return static_cast<std::uint32_t>(work_.rows()); }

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
  std::uint32_t* anchors_;           // the end of its parent's rows that it fills from
  std::uint32_t* grouped_;           // a child in the upper half, and a row of the tile in the lower
  std::uint32_t tickets_[fours][4];  // likewise a child, and the row's rank among its own
  Claim claim_;
};

/// The last block to finish closes the segments.
template <class Block>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(block_threads, Block::tile_rows > 2048 ? 3 : 4)
    partition_kernel(PartitionWork work, ListLengths lengths, std::uint32_t* list) {
  if (!await_earlier_kernels()) return;
  const Index step = Index{gridDim.x} * Block::tile_rows;
  Block block(work);
  for (Index child = thread_in_grid(); child < length(work.children); child += threads_in_grid())
    work.children[child] = {};
  std::uint32_t grouped_row = 0;  // the first of the tile before
  for (Index first = Index{blockIdx.x} * Block::tile_rows; first < work.rows(); first += step) {
    block.fetch_ahead(first + step);
    block.route(static_cast<std::uint32_t>(first), [&] { block.append(grouped_row, list); });
    if (work.listed > 0) block.group(lengths);
    grouped_row = static_cast<std::uint32_t>(first);
  }
  if (work.listed == 0) return;
  block.append(grouped_row, list);
  if (!is_last_to_arrive(lengths.blocks_done(), gridDim.x)) return;
  for (Index node = threadIdx.x; node < length(work.routes); node += block_threads) {
    const Route route = work.routes[node];
    if (!route.rule.splits()) continue;
    const std::int32_t second = max(route.left, route.right);
    if (work.lists(second)) *lengths.of(second) = 0;
    work.close_segments(node, atomicExch(lengths.of(min(route.left, route.right)), 0));
  }
}

template <std::same_as<Cuda> BackendT>
class PartitionLoop<BackendT> : public ReferencePartitionLoop<Cuda> {
 public:
  explicit PartitionLoop(DeviceContext<Cuda>& context)
      : ReferencePartitionLoop(context), counters_(context, 1 + ListLengths::room) {
    context.fill(counters_.span(), 0);
  }

  void list_sample(const SampleWork& work) {
    const auto tiles = static_cast<std::uint32_t>(divide_up(work.tree_rows, ListSampleInBlock::tile_rows));
    for_each_group(context(), tiles * length(work.roots), ListSampleInBlock{work, tiles, list()},
                   GroupShape{block_threads});
  }

  void run(const PartitionWork& work) {
    if (work.page.sparse()) return run_tiles<PartitionBlock<AnyRoute, 1>>(work);
    const bool is_long = work.rows() >= Tuning::least_rows_for_long_tiles;
    if (NarrowRoute::suits(work.page) && is_long) return run_tiles<PartitionBlock<NarrowRoute, 4>>(work);
    if (is_long) return run_tiles<PartitionBlock<DenseRoute, 2>>(work);
    run_tiles<PartitionBlock<DenseRoute, 1>>(work);
  }

 private:
  template <class Block>
  void run_tiles(const PartitionWork& work) {
    Cuda& gpu = context().backend();
    const std::size_t bytes = Block::shared_bytes(work);
    if (length(work.routes) > Tuning::most_grouped_nodes || bytes > gpu.properties().sharedMemPerBlock)
      return ReferencePartitionLoop::run(work);
    const Index blocks = min(divide_up(work.rows(), Block::tile_rows),
                             gpu.resident_blocks(partition_kernel<Block>, block_threads, bytes));
    gpu.launch(Cuda::Shape{.blocks = blocks, .shared_bytes = bytes, .awaits = true}, partition_kernel<Block>, work,
               ListLengths::in(counters_.data(), work.listed), list());
  }

  Buffer<std::uint32_t, Cuda> counters_;
};

}  // namespace hedgerow::inline v1::detail
