// Partitioning on the CPU. The rows are in blocks whose codes fit in a core's cache, and each block keeps its rows
// grouped by node. So a loop reads one feature's codes with no branch to mispredict, and the rows of leaves cost
// nothing. Positions are written only when they are asked for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/tree/detail/partition/cpu/row_divider.hpp>

namespace hedgerow::inline v1::detail {

template <std::same_as<Cpu> BackendT>
class PartitionLoop<BackendT> : public ReferencePartitionLoop<Cpu> {
 public:
  static constexpr bool takes_several_trees = false;

  using ReferencePartitionLoop::ReferencePartitionLoop;

  void run(const PartitionWork& work) {
    if (work.first_id == 0) begin_tree(work.page);
    std::fill_n(work.children.data(), work.children.size(), Segment{});
    const auto room = min<Index>(block_rows_, work.id_of_child(0) + length(work.children));
    next_groups_.reset(group_counts_.size() * room);
    // There is one for each worker. They are not kept, since a streamed table has a partitioner for each of many pages.
    Buffer<RowDivider, Cpu> dividers(context(), min<Index>(cpu().workers(), group_counts_.size()));
    cpu().for_each_task(group_counts_.size(), [&](Index block, int worker) {
      Group *first = next_groups_.data() + block * room, *next = first;
      vectorised(cpu().vectors(), [&] { next = divide_block(work, block, dividers.data()[worker], next); });
      group_counts_.data()[block] = next - first;
    });
    groups_.swap(next_groups_);
    room_ = room;
    settled_ = false;
    for (Index node = 0; node < length(work.routes) && work.listed > 0; ++node) CloseSegments{work}(node);
  }

  void settle(const Positions& positions) {
    if (std::exchange(settled_, true)) return;
    if (positions.width == 1) write_ids(positions.bytes);
    if (positions.width == 2) write_ids(positions.as<std::uint16_t>());
    if (positions.width == 4) write_ids(positions.as<std::uint32_t>());
  }

 private:
  /// A block's rows of one node. It is never empty.
  struct Group {
    std::uint32_t id;
    std::uint16_t begin, count;
  };

  Cpu& cpu() const { return context().backend(); }
  std::span<const Group> groups_of(Index block) const {
    return groups_.span().subspan(block * room_, group_counts_.data()[block]);
  }
  std::span<std::uint16_t> rows_of(Index block, const Group& group) {
    return rows_.span().subspan(block * block_rows_ + group.begin, group.count);
  }

  void begin_tree(const PageView& page) {
    const Index rows = page.rows, least = page.index_ends != nullptr ? indexed_rows : Tuning::least_block_rows;
    block_rows_ = std::clamp<Index>(divide_up(rows, Index{2} * cpu().workers()), least, RowDivider::most_rows);
    const Index blocks = divide_up(rows, block_rows_);
    rows_.reset(rows);
    group_counts_.reset(blocks);
    groups_.reset(blocks);
    room_ = 1;
    for (Index block = 0; block < blocks; ++block) {
      group_counts_.data()[block] = 1;
      groups_.data()[block] = {0, 0, static_cast<std::uint16_t>(min(block_rows_, rows - block * block_rows_))};
    }
  }

  /// Writes the block's next groups, and returns their end.
  Group* divide_block(const PartitionWork& work, Index block, RowDivider& divider, Group* out) {
    const Index first_row = block * block_rows_;
    const Vectors vectors = cpu().vectors();
    for (const Group& group : groups_of(block)) {
      const Index node = Index{group.id} - work.first_id;
      const std::span<std::uint16_t> rows = rows_of(block, group);
      if (work.first_id == 0) std::iota(rows.begin(), rows.end(), std::uint16_t{0});
      if (node < 0 || !work.routes[node].rule.splits()) {
        *out++ = group;
        continue;
      }
      const Index left = divider.divide(work, node, first_row, rows, vectors);
      const auto add_child = [&](std::int32_t child, Index begin, Index count) {
        if (count == 0) return;
        *out++ = Group{work.id_of_child(child), static_cast<std::uint16_t>(group.begin + begin),
                       static_cast<std::uint16_t>(count)};
        if (!work.lists(child)) return;
        const std::span<const std::uint16_t> own = rows.subspan(begin, count);
        append(work, node, child, first_row,
               work.sampled == nullptr ? own : divider.keep(work.sampled + first_row, own, vectors));
      };
      add_child(work.routes[node].left, 0, left);
      add_child(work.routes[node].right, left, length(rows) - left);
    }
    return out;
  }

  void append(const PartitionWork& work, Index node, std::int32_t child, Index first_row,
              std::span<const std::uint16_t> rows) {
    const auto count = static_cast<std::uint32_t>(rows.size());
    const std::uint32_t place = work.place_in(node, child, Cpu::atomic_add(&work.children[child].count, count), count);
    std::uint32_t* out = list() + place;
    for (const Index row : rows) *out++ = static_cast<std::uint32_t>(first_row + row);
  }

  template <class Id>
  void write_ids(Id* ids) {
    cpu().for_each_task(group_counts_.size(), [&](Index block, int) {
      Id* of_block = ids + block * block_rows_;
      for (const Group group : groups_of(block)) {
        for (const std::uint16_t row : rows_of(block, group)) of_block[row] = static_cast<Id>(group.id);
      }
    });
  }

  Index block_rows_ = 0, room_ = 0;  // the room is for the groups of one block
  Buffer<std::uint16_t, Cpu> rows_{context()};
  Buffer<Group, Cpu> groups_{context()}, next_groups_{context()};
  Buffer<Index, Cpu> group_counts_{context()};  // for each block
  bool settled_ = true;
};

}  // namespace hedgerow::inline v1::detail
