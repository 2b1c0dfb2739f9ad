// Sums of a statistic for each node, feature and code.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/detail/histogram/absent_zeros.hpp>
#include <hedgerow/tree/detail/histogram/cpu/loop.hpp>
#include <hedgerow/tree/detail/histogram/group_loop.hpp>
#include <hedgerow/tree/detail/histogram/subtraction.hpp>

namespace hedgerow::inline v1 {

// clang-format off
/// Sums rows into histograms. The histograms of a batch of nodes lie one after another, with `page.layout.cells` cells
/// each. A feature's cell for a code is its `first_cell` plus that code. All spans are of backend memory, and no call
/// need block.
///
///     using Cell = Totals<ChannelCount>;
///     // Sets every cell to zero.
///     void clear(std::span<Cell> histograms);
///     // Is called for each page. For each row of each node, adds values[row] to the row's cell of each feature. The
///     // cell of code 0 is never read, so missing values may be left out. A sparse row without an entry for a feature
///     // has the page's absent_code.
///     void add(const PageView& page, std::span<const Quantised<ChannelCount>> values, const NodeRows& rows,
///              std::span<Cell> histograms);
///     // Collective. Sums each cell over the ranks.
///     void merge_ranks(std::span<Cell> histograms);
///     // Writes the sibling of each built node: the parent's histogram numbered parents[node], less the node's. A
///     // negative number gives zeros.
///     void subtract(std::span<const Cell> parent_histograms, std::span<const std::int32_t> parents,
///                   std::span<const Cell> built, std::span<Cell> derived);
///
/// Two optional members only save time. `build`, with the arguments of `add`, does `clear` and `add` at once; it is not
/// inherited, since a base's would bypass the `add` of a derived class. An `add` with a last argument of `const
/// FeatureLists&` sums only each node's sample of features, in `layout.most_codes` cells each.
template <class Builder, int ChannelCount>
concept BuildsHistograms =
  requires(Builder builder, std::span<Totals<ChannelCount>> histograms) { builder.clear(histograms); } &&
  requires(Builder b, std::span<const Quantised<ChannelCount>> values, std::span<Totals<ChannelCount>> to) { b.add(PageView{}, values, NodeRows{}, to); } &&
  requires(Builder builder, std::span<Totals<ChannelCount>> histograms) { builder.merge_ranks(histograms); } &&
  requires(Builder b, std::span<Totals<ChannelCount>> h, std::span<const std::int32_t> parents) { b.subtract(h, parents, h, h); };
// clang-format on

/// Builds histograms of `ChannelCount` channels, as BuildsHistograms describes.
template <Backend BackendT, int ChannelCount = GradientAndHessian::channels, Loops Which = Loops::tuned>
class HistogramBuilder {
 public:
  /// The context must outlive it.
  explicit HistogramBuilder(DeviceContext<BackendT>& context, AnyCollective collective = {})
      : team_(context, std::move(collective)), loop_(context) {}

  void clear(std::span<Totals<ChannelCount>> histograms) {
    team_.context().check_readable(histograms.data(), "the histograms");
    team_.context().fill(histograms, {});
  }

  /// Adds each node's rows of one page. `values` has an entry for every row of the page. With `lists`, which ascend and
  /// have no negative entry, a node's histogram holds only its own features, in `layout.most_codes` cells each.
  void add(const PageView& page, std::span<const Quantised<ChannelCount>> values, const NodeRows& rows,
           std::span<Totals<ChannelCount>> histograms, const FeatureLists& lists = {});

  /// The same as `clear` and then `add`, and quicker on a CPU if the histograms are larger than its caches.
  void build(const PageView& page, std::span<const Quantised<ChannelCount>> values, const NodeRows& rows,
             std::span<Totals<ChannelCount>> histograms, const FeatureLists& lists = {});

  /// Collective. Sums each cell over the ranks.
  void merge_ranks(std::span<Totals<ChannelCount>> histograms) {
    team_.context().check_readable(histograms.data(), "the histograms");
    team_.all_reduce(detail::flatten(histograms), Reduction::sum, BackendT::memory);
  }

  /// Derives the sibling of each built node from the histogram numbered `parents[node]`, which is exact because the
  /// sums are integers. A negative number gives an empty histogram.
  void subtract(std::span<const Totals<ChannelCount>> parent_histograms, std::span<const std::int32_t> parents,
                std::span<const Totals<ChannelCount>> built, std::span<Totals<ChannelCount>> derived) {
    if (parents.empty()) return;
    require(built.size() == derived.size() && built.size() % parents.size() == 0, parents.size(),
            " pairs of siblings cannot have ", built.size(), " and ", derived.size(), " cells");
    team_.context().check_readable(parent_histograms.data(), "the parents' histograms");
    team_.context().check_readable(parents.data(), "the parents' numbers");
    team_.context().check_readable(built.data(), "the built histograms");
    team_.context().check_readable(derived.data(), "the derived histograms");
    detail::subtract(team_.context(),
                     Subtraction<ChannelCount>{parent_histograms.data(), parents.data(), derived.data()}, built.data(),
                     detail::length(parents), detail::length(built) / detail::length(parents));
  }

  /// @cond the library's own
  /// As `add`, for a range of the nodes' planes, whose values begin with those given. If it `clears`, which is as
  /// `build` does, the range must be all of them.
  void add_planes(const PageView& page, std::span<const Quantised<ChannelCount>> values, const NodeRows& rows,
                  std::span<Totals<ChannelCount>> histograms, const FeatureLists& lists, detail::PlaneRange planes,
                  bool clears);
  /// @endcond

  bool takes_several_trees() const { return decltype(loop_)::takes_several_trees; }  ///< As Stages describes.

 private:
  detail::HistogramWork<ChannelCount> checked_work(const PageView& page,
                                                   std::span<const Quantised<ChannelCount>> values,
                                                   const NodeRows& rows, std::span<Totals<ChannelCount>> histograms,
                                                   const FeatureLists& lists, detail::PlaneRange planes) {
    DeviceContext<BackendT>& context = team_.context();
    detail::check_rows(context, page, values, rows);
    require(rows.trees == 1 || takes_several_trees(), "this builder takes one tree at a time");
    const Index cells = detail::histogram_cells(page.layout, lists);
    require(detail::length(histograms) == detail::length(rows.segments) * planes.all * cells, rows.segments.size(),
            " histograms of ", cells, " cells do not make ", histograms.size());
    context.check_readable(histograms.data(), "the histograms");
    context.check_readable(lists.features, "the lists of features");
    return {page, values.data(), rows, histograms.data() + planes.first * cells, lists, planes};
  }

  void run(const detail::HistogramWork<ChannelCount>& work, bool is_clear) {
    if (work.page.rows == 0 || work.rows.segments.empty() || work.cells() == 0) return;
    if (!work.page.sparse()) return loop_.run(work);
    for (Index plane = 0; plane < work.planes.count; ++plane) {
      const detail::HistogramWork<ChannelCount> one = work.of_plane(plane);
      detail::add_with_zeros(team_.context(), one, is_clear, [&, this] { loop_.run(one); });
    }
  }

  Team<BackendT> team_;
  std::conditional_t<Which == Loops::tuned, detail::HistogramLoop<BackendT>, detail::ReferenceHistogramLoop<BackendT>>
      loop_;
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT, int ChannelCount, Loops Which>
void HistogramBuilder<BackendT, ChannelCount, Which>::add(const PageView& page,
                                                          std::span<const Quantised<ChannelCount>> values,
                                                          const NodeRows& rows,
                                                          std::span<Totals<ChannelCount>> histograms,
                                                          const FeatureLists& lists) {
  add_planes(page, values, rows, histograms, lists, {}, /*clears=*/false);
}

template <Backend BackendT, int ChannelCount, Loops Which>
void HistogramBuilder<BackendT, ChannelCount, Which>::build(const PageView& page,
                                                            std::span<const Quantised<ChannelCount>> values,
                                                            const NodeRows& rows,
                                                            std::span<Totals<ChannelCount>> histograms,
                                                            const FeatureLists& lists) {
  add_planes(page, values, rows, histograms, lists, {}, /*clears=*/true);
}

/// @cond the library's own
template <Backend BackendT, int ChannelCount, Loops Which>
void HistogramBuilder<BackendT, ChannelCount, Which>::add_planes(
    const PageView& page, std::span<const Quantised<ChannelCount>> values, const NodeRows& rows,
    std::span<Totals<ChannelCount>> histograms, const FeatureLists& lists, detail::PlaneRange planes, bool clears) {
  const detail::HistogramWork<ChannelCount> work = checked_work(page, values, rows, histograms, lists, planes);
  if (clears && loop_.clear_and_run(work)) return;
  if (clears) clear(histograms);
  run(work, clears);
}
/// @endcond

}  // namespace hedgerow::inline v1
