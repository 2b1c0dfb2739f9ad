// Partitioning on the CPU: node by node from one row list to another, so that a task reads one feature's codes and has
// no branch to mispredict. A row's position is written only once, when its node is known to be a leaf. Rows
// outside the sample go the same way in a part of the list of their own.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include <hedgerow/tree/detail/partition.hpp>
#include <hedgerow/tree/detail/pieces.hpp>

namespace hedgerow::inline v1::detail {

template <>
class PartitionLoop<Cpu> {
 public:
  static constexpr int root_width = 4;

  explicit PartitionLoop(DeviceContext<Cpu>& context)
      : cpu_(&context.backend()),
        pieces_(context),
        list_(context),
        spare_(context),
        others_(context),
        other_children_(context) {}

  void reserve(Index rows) {
    list_.resize(rows);
    spare_.resize(rows);
  }

  void reset(const Segment* root) {
    const Segment others{root->count, static_cast<std::uint32_t>(list_.size() - root->count)};
    others_.resize(others.count > 0 ? 1 : 0);
    std::ranges::fill(others_.span(), others);
    settled_ = false;
  }

  void run(const PartitionWork& work, const NodeRows& rows) {
    move(work, rows);
    if (others_.size() > 0) move_others(work);
    list_.swap(spare_);
    settled_ = work.listed == 0;
  }

  void settle(const NodeRows& rows, std::uint32_t first_id, const Positions& positions) {
    if (std::exchange(settled_, true)) return;
    for (const NodeRows& part : {rows, others(length(rows.segments))}) {
      for_each_piece(part, [&](const Piece& piece) { place(part, piece, first_id, positions); });
    }
  }

  std::uint32_t* list() { return list_.data(); }

 private:
  static constexpr std::uint32_t piece_rows = 4096;  // both sides of a piece stay in the first-level cache

  NodeRows others(Index nodes) { return {list_.data(), others_.span().first(lesser(nodes, others_.size()))}; }

  void move(const PartitionWork& work, const NodeRows& rows) {
    std::ranges::fill(work.children, Segment{});
    for_each_piece(rows, [&](const Piece& piece) {
      if (!work.routes[piece.node].rule.splits()) return place(rows, piece, work.first_id, work.to);
      work.listed == 0 ? place_in_children(work, rows, piece) : list_in_children(work, rows, piece);
    });
    for (Index node = 0; node < length(work.routes) && work.listed > 0; ++node) CloseSegments{work}(node);
  }

  void move_others(PartitionWork work) {
    other_children_.resize(2 * length(work.routes));
    work.segments = others_.data();
    work.children = other_children_.span();
    move(work, others(length(work.routes)));
    others_.swap(other_children_);
  }

  template <class Run>
  void for_each_piece(const NodeRows& rows, Run run) {
    cut_into_pieces(rows.segments, piece_rows, pieces_);
    cpu_->for_each_share(pieces_.size(), 1, [&](Share share) {
      for (Index i = share.begin; i < share.end; ++i) run(pieces_.data()[i]);
    });
  }

  static void place(const NodeRows& rows, const Piece& piece, std::uint32_t first_id, const Positions& positions) {
    auto* ids = positions.as<std::uint32_t>();
    const auto id = static_cast<std::uint32_t>(first_id + piece.node);
    for (std::uint32_t at = piece.begin; at < piece.end; ++at) ids[rows[at]] = id;
  }

  /// Writes 1 for each of the piece's rows that goes left. Nothing here waits for an earlier row, so their loads
  /// overlap.
  static void find_sides(const PartitionWork& work, const std::uint32_t* __restrict rows, const Piece& piece,
                         std::uint8_t* __restrict sides) {
    const std::uint32_t count = piece.end - piece.begin;
    const SplitRule rule = work.routes[piece.node].rule;
    const PageView page = work.page;
    const FeatureBins bins = page.layout.features[rule.feature];
    const std::uint32_t* set = work.sets + piece.node * page.layout.set_words;
    if (page.sparse()) {
      for (std::uint32_t at = 0; at < count; ++at) {
        __builtin_prefetch(page.row_starts + rows[lesser(at + 32, count - 1)]);
        const Index* later = page.row_starts + rows[lesser(at + 16, count - 1)];
        __builtin_prefetch(page.cells + page.likely_entry(bins.first_cell, later[0], later[1]));
        sides[at] = rule.sends_left(page.code(rows[at], bins), set);
      }
      return;
    }
    const CodeColumn codes = page.column(bins);
    const auto each = [&](auto goes_left) {
      if (codes.wide) {
        for (std::uint32_t at = 0; at < count; ++at) sides[at] = goes_left(codes[rows[at]]);
      } else {
        for (std::uint32_t at = 0; at < count; ++at) sides[at] = goes_left(codes.first[rows[at] * codes.stride]);
      }
    };
    if (rule.kind != SplitKind::threshold) return each([=](int code) { return rule.sends_left(code, set); });
    // One comparison serves, since subtracting 1 can make the missing code the highest.
    const unsigned lowest = rule.missing_left ? 0 : 1, left_codes = rule.code + 1 - lowest;
    each([=](unsigned code) { return code - lowest < left_codes; });
  }

  /// The piece's rows, which at the root are counted out into `room`.
  static const std::uint32_t* rows_of(const NodeRows& rows, const Piece& piece, std::uint32_t* room) {
    if (rows.list != nullptr) return rows.list + piece.begin;
    std::iota(room, room + (piece.end - piece.begin), piece.begin);
    return room;
  }

  static void place_in_children(const PartitionWork& work, const NodeRows& list, const Piece& piece) {
    std::uint32_t room[piece_rows];
    std::uint8_t sides[piece_rows];
    const std::uint32_t* rows = rows_of(list, piece, room);
    find_sides(work, rows, piece, sides);
    const Route route = work.routes[piece.node];
    const std::uint32_t ids[2] = {work.id_of_child(route.right), work.id_of_child(route.left)};
    auto* positions = work.to.as<std::uint32_t>();
    for (std::uint32_t at = 0, count = piece.end - piece.begin; at < count; ++at) {
      __builtin_prefetch(positions + rows[lesser(at + 32, count - 1)], 1);
      positions[rows[at]] = ids[sides[at]];
    }
  }

  void list_in_children(const PartitionWork& work, const NodeRows& list, const Piece& piece) {
    std::uint32_t room[piece_rows], lefts[piece_rows], rights[piece_rows];
    std::uint8_t sides[piece_rows];
    const std::uint32_t* rows = rows_of(list, piece, room);
    find_sides(work, rows, piece, sides);
    const std::size_t count = piece.end - piece.begin;
    std::size_t left_count = 0;
    for (std::size_t at = 0; at < count; ++at) {
      lefts[left_count] = rights[at - left_count] = rows[at];
      left_count += sides[at];
    }
    const Route route = work.routes[piece.node];
    const auto append = [&](std::int32_t child, const std::uint32_t* moved, std::uint32_t size) {
      const std::uint32_t earlier = Cpu::atomic_add(&work.children[child].count, size);
      std::copy_n(moved, size, spare_.data() + work.place_in(piece.node, child, earlier, size));
    };
    append(route.left, lefts, static_cast<std::uint32_t>(left_count));
    append(route.right, rights, static_cast<std::uint32_t>(count - left_count));
  }

  Cpu* cpu_;
  Buffer<Piece, Cpu> pieces_;
  Buffer<std::uint32_t, Cpu> list_, spare_;
  Buffer<Segment, Cpu> others_, other_children_;  // empty if every row is in the sample
  bool settled_ = false;
};

}  // namespace hedgerow::inline v1::detail
