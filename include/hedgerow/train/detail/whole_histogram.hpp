// One histogram of all ranks' rows.
#pragma once

#include <span>

#include <hedgerow/data/page_source.hpp>
#include <hedgerow/tree/histogram_builder.hpp>

namespace hedgerow::inline v1::detail {

template <Backend BackendT, int ChannelCount>
class WholeHistogram {
 public:
  explicit WholeHistogram(const Team<BackendT>& team)
      : context_(&team.context()), builder_(*context_, team.collective()), cells_(*context_), all_rows_(*context_, 1) {}

  /// Collective. The cells last until the next call.
  const Buffer<Totals<ChannelCount>, BackendT>& build(const AnyPages<BackendT>& pages,
                                                      std::span<const Quantised<ChannelCount>> values) {
    cells_.reset(pages.layout().view().cells);
    builder_.clear(cells_.span());
    pages.for_each_placed([&](const PlacedPage& page) {
      context_->fill(all_rows_.span(), Segment{0, static_cast<std::uint32_t>(page.view.rows)});
      builder_.add(page.view, page.part_of(values), NodeRows{nullptr, all_rows_.span()}, cells_.span());
    });
    builder_.merge_ranks(cells_.span());
    return cells_;
  }

 private:
  DeviceContext<BackendT>* context_;
  HistogramBuilder<BackendT, ChannelCount> builder_;
  Buffer<Totals<ChannelCount>, BackendT> cells_;
  Buffer<Segment, BackendT> all_rows_;
};

}  // namespace hedgerow::inline v1::detail
