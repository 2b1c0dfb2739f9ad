// Cutting the nodes' rows into tasks for CPU workers.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// A range of the row list that lies within one node.
struct Piece {
  Index node;
  std::uint32_t begin, end;

  bool is_all_of(std::span<const Segment> nodes) const { return end - begin == nodes[node].count; }
};

inline Index count_rows(std::span<const Segment> segments) {
  Index rows = 0;
  for (const Segment& segment : segments) rows += segment.count;
  return rows;
}

/// Divides each node that has rows into equal pieces of at most `most_rows`. A large node gets at least `stretches`.
/// Then the pieces are in the order of their places in their nodes, and so roughly of their rows: different nodes' rows
/// share lines of the cache, which are then fetched once.
inline void cut_into_pieces(std::span<const Segment> segments, Index most_rows, Buffer<Piece, Cpu>& pieces,
                            Index stretches = 1) {
  const auto pieces_of = [&](Index rows) { return max(divide_up(rows, most_rows), min(stretches, rows / 1024)); };
  Index total = 0;
  for (const Segment& segment : segments) total += pieces_of(segment.count);
  pieces.reset(total);
  Piece* next = pieces.data();
  for (Index stretch = 0; stretch < stretches; ++stretch) {
    for (Index node = 0; node < length(segments); ++node) {
      const Segment segment = segments[node];
      const Index count = pieces_of(segment.count);
      const auto edge = [&](Index i) { return static_cast<std::uint32_t>(segment.begin + segment.count * i / count); };
      for (Index i = count * stretch / stretches; i < count * (stretch + 1) / stretches; ++i)
        *next++ = {node, edge(i), edge(i + 1)};
    }
  }
}

}  // namespace hedgerow::inline v1::detail
