// One rank's rows as a list of pages.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/data/ellpack_page.hpp>

namespace hedgerow::inline v1 {

/// The usual PageSource. The pages have one layout and follow one another. A rank without rows has none.
template <Backend BackendT>
class BinnedMatrix {
 public:
  static constexpr bool resident = true;

  /// A matrix for `append` to fill. Batches of any size go into pages of `page_rows`, so small ones cost no speed
  /// later.
  BinnedMatrix(DeviceContext<BackendT>& context, BinLayout<BackendT> layout, PageShape shape,
               Index page_rows = EllpackPage<BackendT>::most_rows)
      : context_(&context), layout_(std::move(layout)), rows_(shape.rows) {
    require(page_rows > 0 && rows_ >= 0, "cannot divide ", rows_, " rows into pages of ", page_rows);
    for (Index first = 0; first < rows_; first += page_rows) {
      PageShape part{.rows = detail::min(page_rows, rows_ - first), .absent = shape.absent};
      if (shape.entries) part.entries = static_cast<Index>(detail::Unsigned128(*shape.entries) * part.rows / rows_);
      pages_->emplace_back(context, layout_, part, first);
    }
  }

  /// Bins all the features. Blocks.
  BinnedMatrix(DeviceContext<BackendT>& context, const Cuts& cuts, const Features& features,
               Index page_rows = EllpackPage<BackendT>::most_rows)
      : BinnedMatrix(context, BinLayout<BackendT>(context, cuts), PageShape::of(features), page_rows) {
    append(features);
  }

  BinnedMatrix(BinnedMatrix&&) noexcept = default;
  BinnedMatrix& operator=(BinnedMatrix&&) noexcept = default;
  ~BinnedMatrix() = default;

  /// Bins the next rows, from any form and either memory. Blocks.
  void append(const Features& features) {
    detail::for_each_batch(*context_, features, [&](Index, const detail::RowBatch& batch) { append_batch(batch); });
  }

  /// Takes the rows of `fine` with fewer bins. Every cut of `cuts` must be one of that matrix's.
  void coarsen(const BinnedMatrix& fine, const Cuts& cuts) {
    const LayoutView& from = fine.layout().view();
    require(cuts.features() == detail::length(from.features), "the cuts have ", cuts.features(),
            " features but the matrix has ", from.features.size());
    layout_ = BinLayout<BackendT>(*context_, cuts);
    rows_ = fine.rows_;
    Buffer<Index, BackendT> table(*context_, from.cells);
    context_->for_each(table.size(), detail::FindCoarseCell{from, layout_.view(), table.data()});
    if (pages_.use_count() > 1) pages_.reset(new Pages);
    while (pages_->size() < fine.pages_->size()) pages_->emplace_back(*context_, layout_, PageShape{});
    while (pages_->size() > fine.pages_->size()) pages_->pop_back();
    for (std::size_t p = 0; p < pages_->size(); ++p) (*pages_)[p].coarsen(fine.pages()[p], layout_, table.data());
  }

  void keep_columns_within(Index row_bytes) {
    for (EllpackPage<BackendT>& page : *pages_) page.keep_columns_within(row_bytes);
  }

  Index rows() const { return rows_; }
  const BinLayout<BackendT>& layout() const { return layout_; }

  /// In the order of their rows.
  std::span<const EllpackPage<BackendT>> pages() const { return {pages_->data(), pages_->size()}; }

  std::vector<Index> page_rows() const { return PageList(layout_, pages()).page_rows(); }
  void for_each_page(PageVisitor visit) const { PageList(layout_, pages()).for_each_page(visit); }

  /// @cond the library's own
  DeviceContext<BackendT>& context() const { return *context_; }

  /// Another matrix on the same pages.
  BinnedMatrix shared() const { return *this; }
  /// @endcond

 private:
  friend class detail::CheckedData<BackendT>;
  using Pages = detail::HostArray<EllpackPage<BackendT>>;

  BinnedMatrix(const BinnedMatrix&) = default;

  void append_batch(const detail::RowBatch& batch) {
    Index first = 0;
    for (EllpackPage<BackendT>& page : *pages_) {
      const Index count = detail::min(page.room(), batch.rows - first);
      if (count > 0) page.append_batch(batch.slice(first, count));
      first += count;
    }
    require(first == batch.rows, "there are more rows than the ", rows_, " that the matrix was made for");
  }

  DeviceContext<BackendT>* context_;
  BinLayout<BackendT> layout_;
  Index rows_;
  std::shared_ptr<Pages> pages_{new Pages};
};

}  // namespace hedgerow::inline v1
