// The cut rule on the backend, for many features at once, where each one's distinct values are at hand.
#pragma once

#include <span>
#include <vector>

#include <hedgerow/backend/context.hpp>
#include <hedgerow/data/detail/cut_rule.hpp>

namespace hedgerow::inline v1::detail {

/// Where a feature's cells and results begin. Each feature has room for one cell more than it can have.
struct CutRoom {
  Index first_cell, first_bin;
};

template <class Source>
struct ChooseCuts {
  Source write_cells;
  int bins;
  const CutRoom* rooms;
  KeyCell* cells;
  CutRule::Scratch* scratch;
  Quantile* out;
  int* counts;

  HEDGEROW_HOST_DEVICE void operator()(Index feature) const {
    const CutRoom room = rooms[feature];
    const Index count = write_cells(feature, cells + room.first_cell);
    const CutRule rule(std::span<const KeyCell>(cells + room.first_cell, count), bins, scratch + room.first_cell);
    counts[feature] = rule.write_bins(out + room.first_bin, Source::edges);
  }
};

/// `write_cells(feature, out)` writes a feature's distinct values in order, at most `most_cells[feature]` of them, and
/// returns their number. `Source::edges` says where bins may begin. Blocks.
template <Backend B, class Source>
std::vector<std::vector<Quantile>> choose_cuts(DeviceContext<B>& context, const std::vector<Index>& most_cells,
                                               int bins, const Source& write_cells) {
  std::vector<CutRoom> rooms = {{0, 0}};
  for (const Index most : most_cells) {
    rooms.push_back({rooms.back().first_cell + most + 1, rooms.back().first_bin + lesser<Index>(most, bins)});
  }
  const Buffer near_rooms(context, rooms);
  Buffer<KeyCell, B> cells(context, rooms.back().first_cell);
  Buffer<CutRule::Scratch, B> scratch(context, cells.size());
  Buffer<Quantile, B> out(context, rooms.back().first_bin);
  Buffer<int, B> counts(context, length(most_cells));
  context.for_each(
      counts.size(),
      ChooseCuts<Source>{write_cells, bins, near_rooms.data(), cells.data(), scratch.data(), out.data(), counts.data()},
      1);

  const std::vector<Quantile> all = context.download(out.span());
  std::vector<std::vector<Quantile>> found;
  for (const int count : context.download(counts.span())) {
    const auto first = all.begin() + rooms[found.size()].first_bin;
    found.emplace_back(first, first + count);
  }
  return found;
}

/// The cuts after the first, as Cuts takes them.
inline std::vector<float> inner_cuts(std::span<const Quantile> bins) {
  std::vector<float> cuts;
  cuts.reserve(bins.size());
  for (std::size_t bin = 1; bin < bins.size(); ++bin) cuts.push_back(bins[bin].value);
  return cuts;
}

}  // namespace hedgerow::inline v1::detail
