// Sums of a statistic for each node, feature and code.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/detail/histogram/cpu/loop.hpp>
#include <hedgerow/tree/detail/histogram/subtraction.hpp>

namespace hedgerow::inline v1 {

/// The histograms of a batch of nodes lie one after another, `layout.cells` cells each. Building them is `clear`, an
/// `add` for each page, and one `merge_ranks` on every rank. All memory is the backend's, and no call blocks for it. A
/// sparse page adds nothing for the values that it does not store, so a feature's missing values are best taken as the
/// node's total less its other cells.
template <class H, int N>
concept BuildsHistograms =
    requires(H builder, std::span<Totals<N>> histograms, PageView page, std::span<const Quantised<N>> values,
             NodeRows rows, std::span<const std::int32_t> parents) {
      builder.clear(histograms);
      builder.add(page, values, rows, histograms);
      builder.merge_ranks(histograms);
      builder.subtract(histograms, parents, histograms, histograms);
    };

/// Builds histograms of N channels, as BuildsHistograms describes.
template <Backend B, int N = GradientAndHessian::channels>
class HistogramBuilder {
 public:
  /// The context must outlive it.
  explicit HistogramBuilder(DeviceContext<B>& context, AnyCollective collective = {})
      : team_(context, std::move(collective)), loop_(context) {}

  void clear(std::span<Totals<N>> histograms) { team_.context().fill(histograms, {}); }  ///< Sets every cell to zero.

  /// Adds each node's rows of one page. `values` has an entry for every row of the page. With `lists`, which ascend and
  /// have no negative entry, a node's histogram holds only its own features, in `layout.most_codes` cells each.
  void add(const PageView& page, std::span<const Quantised<N>> values, const NodeRows& rows,
           std::span<Totals<N>> histograms, const FeatureLists& lists = {});

  /// The same as `clear` and then `add`, and quicker on a CPU if the histograms are larger than its caches.
  void build(const PageView& page, std::span<const Quantised<N>> values, const NodeRows& rows,
             std::span<Totals<N>> histograms, const FeatureLists& lists = {});

  /// Collective. Sums each cell over the ranks.
  void merge_ranks(std::span<Totals<N>> histograms) {
    team_.all_reduce(detail::flatten(histograms), Reduction::sum, B::memory);
  }

  /// Derives the sibling of each built node from the histogram numbered `parents[node]`, which is exact because the
  /// sums are integers. A negative number gives an empty histogram.
  void subtract(std::span<const Totals<N>> parent_histograms, std::span<const std::int32_t> parents,
                std::span<const Totals<N>> built, std::span<Totals<N>> derived) {
    if (parents.empty()) return;
    detail::require(built.size() == derived.size() && built.size() % parents.size() == 0, parents.size(),
                    " pairs of siblings cannot have ", built.size(), " and ", derived.size(), " cells");
    detail::subtract(team_.context(), detail::Subtraction<N>{parent_histograms.data(), parents.data(), derived.data()},
                     built.data(), detail::length(parents), detail::length(built) / detail::length(parents));
  }

 private:
  static detail::HistogramWork<N> checked_work(const PageView& page, std::span<const Quantised<N>> values,
                                               const NodeRows& rows, std::span<Totals<N>> histograms,
                                               const FeatureLists& lists) {
    detail::require(detail::length(values) == page.rows, "the page has ", page.rows, " rows but there are ",
                    values.size(), " values");
    const Index cells = detail::histogram_cells(page.layout, lists);
    detail::require(detail::length(histograms) == detail::length(rows.segments) * cells, rows.segments.size(),
                    " histograms of ", cells, " cells do not make ", histograms.size());
    return {page, values.data(), rows, histograms.data(), lists};
  }

  Team<B> team_;
  detail::HistogramLoop<B> loop_;
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend B, int N>
void HistogramBuilder<B, N>::add(const PageView& page, std::span<const Quantised<N>> values, const NodeRows& rows,
                                 std::span<Totals<N>> histograms, const FeatureLists& lists) {
  const detail::HistogramWork<N> work = checked_work(page, values, rows, histograms, lists);
  if (page.rows > 0 && !histograms.empty()) loop_.run(work);
}

template <Backend B, int N>
void HistogramBuilder<B, N>::build(const PageView& page, std::span<const Quantised<N>> values, const NodeRows& rows,
                                   std::span<Totals<N>> histograms, const FeatureLists& lists) {
  if (loop_.clear_and_run(checked_work(page, values, rows, histograms, lists))) return;
  clear(histograms);
  add(page, values, rows, histograms, lists);
}

}  // namespace hedgerow::inline v1
