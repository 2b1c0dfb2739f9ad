// The histograms of one tile of columns in all the nodes of a batch, which hold only the cells that have rows.
//
// A group of threads fetches the node and the values of each entry's row, sorts the entries by node, and takes their
// prefix sums. The sort is stable, so each node's entries stay in the order of feature and code, and the sum of any
// range of a feature's codes is the difference of two prefix sums.
#pragma once

#include <cstdint>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/tree/detail/fused/sparse/columns.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1::detail {

/// A row, or one of its entries. From the top, the key has the node, the feature's place in the tile, and the code.
struct alignas(16) NodeEntry {
  static constexpr std::uint64_t in_no_node = UINT64_MAX, next_feature = 1 << code_bits;

  std::uint64_t key = in_no_node;
  Quantised<2> value = {};

  HEDGEROW_HOST_DEVICE static std::int32_t node_in(std::uint64_t key) { return static_cast<std::int32_t>(key >> 32); }
  HEDGEROW_HOST_DEVICE static std::int32_t column_in(std::uint64_t key) {
    return static_cast<std::int32_t>(static_cast<std::uint32_t>(key) >> code_bits);
  }
  HEDGEROW_HOST_DEVICE static int code_in(std::uint64_t key) { return static_cast<int>(key % next_feature); }
  HEDGEROW_HOST_DEVICE static std::uint64_t without_code(std::uint64_t key) { return key & ~(next_feature - 1); }
};

/// Some tiles, for each of the trees that grow together. Each of so many groups takes a share of them.
struct TileList {
  std::span<const ColumnTile> tiles;
  const std::uint32_t *keys, *rows;  // of the columns' entries
  const NodeEntry* of_rows;          // in each tree in turn
  Index page_rows, trees, nodes, tile_entries, groups;

  HEDGEROW_HOST_DEVICE Index items() const { return length(tiles) * trees; }

  /// The scratch memory of a group, in items of 8 bytes.
  static constexpr Index room_per_entry = 2 * sizeof(NodeEntry) / sizeof(Index);
  Index room() const { return (tile_entries + 1) * room_per_entry; }
};

template <class ThreadGroup>
class SparseHistogram {
 public:
  /// The entries that fall to one lane. Their number is odd, which spreads a GPU's lanes over the banks of its memory.
  struct Range {
    int begin, end;
  };

  /// The scratch memory is in use until the group next waits.
  HEDGEROW_HOST_DEVICE SparseHistogram(const ThreadGroup& group, const TileList& list, Index item, Index* scratch)
      : tile(list.tiles[list.trees == 1 ? item : item / list.trees]),
        group_(group),
        entries_(reinterpret_cast<NodeEntry*>(scratch)),
        other_(entries_ + list.tile_entries + 1),
        count_(tile.count) {
    fetch(list, list.of_rows + (list.trees == 1 ? 0 : item % list.trees * list.page_rows));
    int shift = 32;
    do {
      sort_by_digit(shift);
    } while ((list.nodes - 1) >> ((shift += digit_bits) - 32) != 0);
    add_up();
  }

  ColumnTile tile;

  HEDGEROW_HOST_DEVICE Range mine() const {
    const int each = ((count_ + ThreadGroup::lanes() - 1) / ThreadGroup::lanes()) | 1;
    const int begin = min(count_, each * static_cast<int>(group_.lane()));
    return {begin, min(count_, begin + each)};
  }

  /// After the last entry comes one that is in no node.
  HEDGEROW_HOST_DEVICE std::uint64_t key(int at) const { return entries_[at].key; }
  HEDGEROW_HOST_DEVICE Totals<2> sum_before(int at) const { return sums()[at]; }
  HEDGEROW_HOST_DEVICE Totals<2> sum(int begin, int end) const { return sums()[end] - sums()[begin]; }

  /// The first entry from `near` on whose key is at least this, in steps that follow the logarithm of its distance.
  HEDGEROW_HOST_DEVICE int first_from(int near, std::uint64_t least) const {
    int far = near;
    for (int step = 1; key(far) < least; step *= 2) {
      near = far + 1;
      far = min(far + step, count_);
    }
    return first_within(near, far, least);
  }

  /// The same among the entries up to `at`, whose own key is at least this.
  HEDGEROW_HOST_DEVICE int first_up_to(int at, std::uint64_t least) const {
    return at == 0 || key(at - 1) < least ? at : first_within(0, at, least);
  }

  /// The same among [begin, end), or else `end`.
  HEDGEROW_HOST_DEVICE int first_within(int begin, int end, std::uint64_t least) const {
    while (begin < end) {
      const int middle = (begin + end) >> 1;
      const bool is_before = key(middle) < least;
      begin = is_before ? middle + 1 : begin;
      end = is_before ? end : middle;
    }
    return begin;
  }

 private:
  static constexpr int digit_bits = 2;

  HEDGEROW_HOST_DEVICE Totals<2>* sums() const { return reinterpret_cast<Totals<2>*>(other_); }

  /// A GPU's thread loads several rows before it stores any, so that it waits for them together.
  HEDGEROW_HOST_DEVICE void fetch(const TileList& list, const NodeEntry* of_rows) {
    constexpr int at_once = ThreadGroup::is_single ? 1 : 9;
    const std::uint32_t *const keys = list.keys + tile.begin, *const rows = list.rows + tile.begin;
    const std::uint32_t first_key = static_cast<std::uint32_t>(tile.first_feature) << code_bits;
    const int lanes = ThreadGroup::lanes(), count = count_;
    NodeEntry* const entries = entries_;
    for (auto first = static_cast<int>(group_.lane()); first < count; first += at_once * lanes) {
      NodeEntry loaded[at_once];
      for (int k = 0; k < at_once; ++k) {
        const int at = min(first + k * lanes, count - 1);
        const NodeEntry row = of_rows[rows[at]];
        loaded[k] = NodeEntry{row.key | (keys[at] - first_key), row.value};
      }
      for (int k = 0; k < at_once; ++k) {
        if (first + k * lanes < count) entries[first + k * lanes] = loaded[k];
      }
    }
    group_.wait();
  }

  /// One pass of a radix sort, which also drops the entries that are in no node. A word has a count for each digit.
  HEDGEROW_HOST_DEVICE void sort_by_digit(int shift) {
    constexpr int count_bits = 64 >> digit_bits;
    const auto place_of_count = [shift](std::uint64_t key) {
      return static_cast<int>(key >> shift & ((1 << digit_bits) - 1)) * count_bits;
    };
    const Range range = mine();
    NodeEntry *const from = entries_, *const to = other_;
    std::uint64_t counts = 0;
    for (int at = range.begin; at < range.end; ++at)
      counts += std::uint64_t{from[at].key != NodeEntry::in_no_node} << place_of_count(from[at].key);
    const Scanned<std::uint64_t> scanned = group_.scan(counts, Plus{});
    // The product's 16-bit fields are the running sums of the counts, which is where each digit's entries end.
    const std::uint64_t ends = scanned.total * 0x0001000100010001;
    std::uint64_t next = (ends << count_bits) + scanned.before;
    for (int at = range.begin; at < range.end; ++at) {
      const NodeEntry entry = from[at];
      if (entry.key == NodeEntry::in_no_node) continue;
      to[static_cast<std::uint16_t>(next >> place_of_count(entry.key))] = entry;
      next += std::uint64_t{1} << place_of_count(entry.key);
    }
    count_ = static_cast<int>(ends >> (64 - count_bits));
    entries_ = to;
    other_ = from;
    group_.wait();
  }

  HEDGEROW_HOST_DEVICE void add_up() {
    const Range range = mine();
    const NodeEntry* const entries = entries_;
    const auto value_at = [entries](int at) { return Totals<2>{{entries[at].value[0], entries[at].value[1]}}; };
    Totals<2> sum, *const before = sums();
    for (int at = range.begin; !ThreadGroup::is_single && at < range.end; ++at) sum = sum + value_at(at);
    sum = group_.scan(sum, Plus{}).before;
    for (int at = range.begin; at < range.end; ++at) before[at + 1] = sum = sum + value_at(at);
    if (group_.lane() == 0) {
      before[0] = Totals<2>{};
      entries_[count_] = NodeEntry{};
    }
    group_.wait();
  }

  const ThreadGroup& group_;
  NodeEntry *entries_, *other_;
  int count_;
};

}  // namespace hedgerow::inline v1::detail
