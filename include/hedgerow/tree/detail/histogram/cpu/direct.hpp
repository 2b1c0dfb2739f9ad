// Adding a whole node to the histograms of features that have too many codes for a tile, on one CPU thread.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/tree/detail/histogram/cpu/row_prefetcher.hpp>

namespace hedgerow::inline v1::detail {

/// Adds the values to the cells of one feature's codes.
template <bool Wide, int ChannelCount>
void add_to_cells(CodeColumn column, std::span<const std::uint32_t> rows, const Totals<ChannelCount>* values,
                  Totals<ChannelCount>* cells, RowPrefetcher& prefetcher) {
  RowPrefetcher next = prefetcher;
  const auto add_row = [&](Index at) {
    const Index code = Wide ? column.wide_code(rows[at]) : column.first[rows[at] * column.stride];
    cells[code] = cells[code] + values[at];
  };
  Index at = 0;
  for (; at + RowPrefetcher::step_rows <= length(rows); next.step()) {
    for (const Index end = at + RowPrefetcher::step_rows; at < end; at += 2) add_row(at), add_row(at + 1);
  }
  for (; at < length(rows); ++at) add_row(at);
  prefetcher = next;
}

template <int ChannelCount>
void add_directly(const HistogramWork<ChannelCount>& work, Index node, std::span<const FeatureBins> features) {
  constexpr std::uint32_t batch_rows = 256;  // their lines stay in the first-level cache from one feature to the next
  const auto codes_of = [&](const FeatureBins& bins) {
    return features.size() == 1 ? work.page.column(bins) : work.page.in_rows(bins);
  };
  const Segment segment = work.rows.segments[node];
  std::uint32_t rows[2 * batch_rows];
  Totals<ChannelCount> values[batch_rows];
  for (std::uint32_t first = segment.begin, end = segment.begin + segment.count; first < end; first += batch_rows) {
    const std::span<std::uint32_t> coming(rows, min(2 * batch_rows, end - first));
    for (std::uint32_t at = 0; at < coming.size(); ++at) rows[at] = work.rows[first + at];
    const auto batch = coming.first(min(batch_rows, end - first));
    for (std::uint32_t at = 0; at < batch.size(); ++at) {
      for (int c = 0; c < ChannelCount; ++c) values[at][c] = work.values[rows[at]][c];
    }
    RowPrefetcher next(work.values, codes_of(features[0]), coming.subspan(batch.size()), batch_rows * length(features));
    for (const FeatureBins bins : features) {
      const auto add = bins.wide() ? add_to_cells<true, ChannelCount> : add_to_cells<false, ChannelCount>;
      add(codes_of(bins), batch, values, work.histogram_of(node) + bins.first_cell, next);
    }
  }
}

}  // namespace hedgerow::inline v1::detail
