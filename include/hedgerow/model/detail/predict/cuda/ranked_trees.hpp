// Trees in nodes of 4 bytes, which test the ranks of ranked_columns.hpp, cut into chunks for a GPU's shared memory.
//
// Shared memory gives a warp 32 different words in one cycle, so a level of up to 32 such nodes costs one load.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/model/detail/predict/cuda/ranked_columns.hpp>

namespace hedgerow::inline v1::detail {

/// From the top: 16 bits for the right child's word in the chunk, 8 for 255 less the rank that it tests, and 8 for the
/// slot. Adding a higher rank to the middle field carries into the top one, which gives the left child. A leaf is its
/// own right child, and its middle field is 0, so a walk that has reached one stays there.
struct NodeByRank {
  static constexpr Index most_slots = 1 << 8, most_chunk_bytes = 4 << 16;

  std::uint32_t bits;

  static NodeByRank leaf(Index word) { return {static_cast<std::uint32_t>(word) << 16}; }
  static NodeByRank split(RankedColumns::Test test, Index right) {
    return {leaf(right).bits | (255 - test.rank) << 8 | test.slot};
  }

  HEDGEROW_HOST_DEVICE bool is_leaf() const { return (bits & 0xff00) == 0; }
  HEDGEROW_HOST_DEVICE std::uint32_t slot() const { return bits & 0xff; }
  /// Its upper half is the word of the child that a row with this rank goes to.
  HEDGEROW_HOST_DEVICE std::uint32_t with_rank(std::uint32_t rank) const { return bits + (rank << 8); }
};

/// Up to four consecutive trees of one output. A spare lane has a lone leaf, under a number that is in no range.
///
/// Its nodes follow it, breadth first, and then their payloads: a leaf's value, or where a categorical split's set
/// begins. In a forest with vector leaves, every leaf has its number instead, as a float. The nodes that no walk loads
/// are left out, as are the payloads before the first that is needed.
struct alignas(16) RankedGroup {
  static constexpr int lanes = 4;

  std::int32_t numbers[lanes] = {-1, -1, -1, -1};
  std::int32_t output = 0;
  std::uint32_t bytes = 0;       // to the next group
  std::uint32_t to_payload = 0;  // the bytes from a node to its payload
  std::uint16_t levels = 0;      // that every walk descends without asking whether it has arrived
  bool deeper = false;           // whether some walks may then go on
  bool categorical = false;
};

class RankedTrees {
 public:
  /// A chunk has about `chunk_bytes`, or one group of up to `most_bytes`. If a tree takes more, there are no chunks.
  RankedTrees(const Packing& packing, const RankedColumns& columns, Index chunk_bytes, Index most_bytes)
      : table(chunk_bytes) {
    for (std::size_t first = 0; first < packing.trees.size();) {
      std::size_t count = 1;
      while (count < lanes && first + count < packing.trees.size() &&
             packing.trees[first + count].output == packing.trees[first].output)
        ++count;
      Layout layout = lay_out(packing, first, count);
      while (layout.group.bytes > most_bytes && count > 1) layout = lay_out(packing, first, --count);
      if (layout.group.bytes > most_bytes) {
        table.chunks.clear();
        return;
      }
      append(packing, columns, layout);
      first += count;
    }
  }

  ChunkedTable table;
  HostArray<std::int32_t> ids;  ///< At the place of each payload, its node's number in the forest's tree.

 private:
  static constexpr int lanes = RankedGroup::lanes;
  static constexpr Index word_bytes = ChunkedTable::word_bytes, header_words = sizeof(RankedGroup) / word_bytes;

  struct Visit {
    Index node, root;  // among the packed nodes, or -1 in a spare lane
    Index depth = 0, right = 0;
  };

  struct Layout {
    RankedGroup group;
    HostArray<Visit> visits;                      // breadth first
    Index loaded = 0, first_payload = INT64_MAX;  // the number of nodes that a walk may load, and a node's place
  };

  /// Lists the nodes of `count` trees from the `first`.
  static Layout lay_out(const Packing& packing, std::size_t first, std::size_t count) {
    Layout layout;
    RankedGroup& group = layout.group;
    HostArray<Visit>& visits = layout.visits;
    group.output = packing.trees[first].output;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const Index root = lane < count ? packing.trees[first + lane].first_node : -1;
      if (lane < count) group.numbers[lane] = static_cast<std::int32_t>(packing.trees[first + lane].number);
      visits.push_back({root, root});
    }
    for (Index at = 0; at < length(visits); ++at) {
      const Visit visit = visits[at];
      if (visit.node < 0) continue;
      const PackedNode& node = packing.nodes[visit.node];
      if (node.is_leaf() || node.is_categorical()) layout.first_payload = min(layout.first_payload, at);
      if (node.is_leaf()) continue;
      group.categorical = group.categorical || node.is_categorical();
      visits[at].right = length(visits);
      for (const Index child : {0, 1}) visits.push_back({visit.root + node.right + child, visit.root, visit.depth + 1});
    }
    choose_levels(layout, count);
    return layout;
  }

  /// Most walks go on at least to the level with the most nodes. Spare lanes would go along for nothing, so a group
  /// that is half empty asks at once.
  static void choose_levels(Layout& layout, std::size_t count) {
    const HostArray<Visit>& visits = layout.visits;
    const Index nodes = length(visits), depth = visits[nodes - 1].depth;
    const auto start_of = [&](Index level) {
      return partition_point(0, nodes, [&](Index at) { return visits[at].depth < level; });
    };
    const auto width_of = [&](Index level) { return start_of(level + 1) - start_of(level); };
    Index levels = 1;
    for (Index level = 2; level <= depth && 2 * count > lanes; ++level) {
      if (width_of(level) > width_of(levels)) levels = level;
    }
    RankedGroup& group = layout.group;
    group.levels = static_cast<std::uint16_t>(levels);
    group.deeper = levels < depth;
    layout.loaded = group.deeper ? nodes : start_of(levels);
    group.to_payload = static_cast<std::uint32_t>((layout.loaded - layout.first_payload) * word_bytes);
    const Index bytes = (header_words + nodes) * word_bytes + group.to_payload;
    group.bytes = static_cast<std::uint32_t>(round_up(bytes, ChunkedTable::alignment));
  }

  void append(const Packing& packing, const RankedColumns& columns, const Layout& layout) {
    const RankedGroup& group = layout.group;
    const Index nodes = table.append(group), payloads = nodes + group.to_payload / word_bytes;
    HostArray<std::uint32_t>& words = table.words;
    Chunk& chunk = table.chunks.back();
    const Index first_word = nodes - chunk.first_word;
    ids.resize(words.size());
    for (Index at = 0; at < length(layout.visits); ++at) {
      const Visit& visit = layout.visits[at];
      NodeByRank node = NodeByRank::leaf(first_word + at);
      if (visit.right != 0)
        node = NodeByRank::split(columns.test_of(packing.nodes[visit.node]), first_word + visit.right);
      if (at < layout.loaded) words[nodes + at] = node.bits;
      if (at < layout.first_payload || visit.node < 0) continue;
      const bool is_numbered = visit.right == 0 && !packing.vectors.empty();
      words[payloads + at] = is_numbered ? std::bit_cast<std::uint32_t>(static_cast<float>(packing.ids[visit.node]))
                                         : packing.nodes[visit.node].bound;
      ids[payloads + at] = packing.ids[visit.node];
    }
    chunk.lowest = min(chunk.lowest, group.numbers[0]);
    for (const std::int32_t number : group.numbers) chunk.highest = max(chunk.highest, number);
  }
};

}  // namespace hedgerow::inline v1::detail
