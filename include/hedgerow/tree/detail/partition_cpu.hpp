// Partitioning on the CPU: node by node from one row list to another, so that a task reads one feature's codes and has
// no branch to mispredict. A row's position is written only once, when its node is known to be a leaf. Rows
// outside the sample go the same way in a part of the list of their own.
#pragma once

#include <algorithm>
#include <cstdint>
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

  /// Calls `visit(row, left)`.
  template <class Visit>
  static void for_each_side(const PartitionWork& work, NodeRows rows, Piece piece, Visit visit) {
    const SplitRule rule = work.routes[piece.node].rule;
    if (work.page.sparse() || rule.kind != SplitKind::threshold) {
      for (std::uint32_t at = piece.begin; at < piece.end; ++at) visit(rows[at], work.sends_left(piece.node, rows[at]));
      return;
    }
    // One comparison serves, since subtracting 1 can make the missing code the highest.
    const CodeColumn codes = work.codes_for(rule);
    const unsigned lowest = rule.missing_left ? 0 : 1, left_codes = rule.code + 1 - lowest;
    for (std::uint32_t at = piece.begin; at < piece.end; ++at) {
      const std::uint32_t row = rows[at];
      visit(row, codes[row] - lowest < left_codes);
    }
  }

  static void place_in_children(const PartitionWork& work, const NodeRows& rows, const Piece& piece) {
    const Route route = work.routes[piece.node];
    const std::uint32_t ids[2] = {work.id_of_child(route.right), work.id_of_child(route.left)};
    auto* positions = work.to.as<std::uint32_t>();
    for_each_side(work, rows, piece, [&](std::uint32_t row, bool left) { positions[row] = ids[left]; });
  }

  void list_in_children(const PartitionWork& work, const NodeRows& rows, const Piece& piece) {
    std::uint32_t lefts[piece_rows], rights[piece_rows];
    std::size_t left_count = 0, right_count = 0;
    for_each_side(work, rows, piece, [&](std::uint32_t row, bool left) {
      lefts[left_count] = rights[right_count] = row;
      left_count += static_cast<std::size_t>(left);
      right_count += static_cast<std::size_t>(!left);
    });
    const Route route = work.routes[piece.node];
    const auto append = [&](std::int32_t child, const std::uint32_t* moved, std::uint32_t count) {
      const std::uint32_t earlier = Cpu::atomic_add(&work.children[child].count, count);
      std::copy_n(moved, count, spare_.data() + work.place_in(piece.node, child, earlier, count));
    };
    append(route.left, lefts, static_cast<std::uint32_t>(left_count));
    append(route.right, rights, static_cast<std::uint32_t>(right_count));
  }

  Cpu* cpu_;
  Buffer<Piece, Cpu> pieces_;
  Buffer<std::uint32_t, Cpu> list_, spare_;
  Buffer<Segment, Cpu> others_, other_children_;  // empty if every row is in the sample
  bool settled_ = false;
};

}  // namespace hedgerow::inline v1::detail
