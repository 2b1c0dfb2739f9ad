// The cut rule on the backend, for many features at once, where each one's distinct values are at hand.
#pragma once

#include <span>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/data/detail/sketch/found_bins.hpp>

namespace hedgerow::inline v1::detail {

template <class Source>
struct ChooseCuts {
  Source write_cells;
  int bins;
  const Index* first_cells;
  KeyCell* cells;
  CellScratch* scratch;
  BinWriter out;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index feature) const {
    const Index first = first_cells[feature], count = write_cells(group, feature, cells + first);
    const CutRule<ThreadGroup> rule(group, std::span<const KeyCell>(cells + first, count), bins, scratch + first);
    out.write(group, feature, rule, Source::edges);
  }
};

/// `write_cells(group, feature, out)` writes a feature's distinct values in order, at most `most_cells[feature]` of
/// them, and returns their number. `Source::edges` says where bins may begin. Blocks.
template <Backend BackendT, class Source>
BinLists choose_cuts(DeviceContext<BackendT>& context, std::span<const Index> most_cells, int bins,
                     const Source& write_cells, bool with_shares = false) {
  HostArray<Index> starts(1);
  for (const Index most : most_cells) starts.push_back(starts.back() + most + 1);
  const Buffer<Index, BackendT> first_cells = queue_upload(context, starts);
  Buffer<KeyCell, BackendT> cells(context, starts.back());
  Buffer<CellScratch, BackendT> scratch(context, starts.back());
  FoundBins<BackendT> found(context, most_cells, bins);
  for_each_group(
      context, length(most_cells),
      ChooseCuts<Source>{write_cells, bins, first_cells.data(), cells.data(), scratch.data(), found.writer()});
  return found.download(with_shares);
}

}  // namespace hedgerow::inline v1::detail
