// One rank's rows as a list of pages.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/unsigned128.hpp>
#include <hedgerow/data/detail/paging/page_size.hpp>
#include <hedgerow/data/detail/paging/page_store.hpp>

namespace hedgerow::inline v1 {

/// The usual PageSource. The pages have one layout and follow one another. A rank without rows has none.
template <Backend BackendT>
class BinnedMatrix {
 public:
  /// A matrix for `append` to fill. Batches of any size go into pages of `page_rows`, so small ones cost no speed
  /// later.
  BinnedMatrix(DeviceContext<BackendT>& context, BinLayout<BackendT> layout, PageShape shape,
               Index page_rows = EllpackPage<BackendT>::most_rows)
      : context_(&context), layout_(std::move(layout)), shape_(shape), plan_{.page_rows = page_rows} {
    begin();
  }

  /// The same within a budget. It chooses the size of the pages, and streams those that do not fit. One thread at a
  /// time may then visit them.
  BinnedMatrix(DeviceContext<BackendT>& context, BinLayout<BackendT> layout, PageShape shape, Paging paging)
      : context_(&context),
        layout_(std::move(layout)),
        shape_(shape),
        paging_(std::move(paging)),
        plan_(
            detail::PagePlan::of(layout_.view(), shape, paging_, BackendT::memory, EllpackPage<BackendT>::most_rows)) {
    begin();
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

  /// Takes the rows of `fine` with fewer bins, within this matrix's own budget. Every cut of `cuts` must be one of that
  /// matrix's.
  void coarsen(const BinnedMatrix& fine, const Cuts& cuts);

  /// As an EllpackPage does, unless the budget is too tight for that.
  void keep_columns_within(Index row_bytes) {
    if (!plan_.is_whole) return;
    for (EllpackPage<BackendT>& page : pages_->resident) page.keep_columns_within(row_bytes);
  }

  Index rows() const { return shape_.rows; }
  const BinLayout<BackendT>& layout() const { return layout_; }
  PagingReport paging() const { return *report(); }

  /// In the order of their rows. An InputError if any are streamed.
  std::span<const EllpackPage<BackendT>> pages() const {
    require(pages_->store.size() == 0, pages_->store.size(),
            " of the matrix's pages are streamed: visit them with for_each_page, or raise page_budget");
    return {pages_->resident.data(), pages_->resident.size()};
  }

  std::vector<Index> page_rows() const {
    std::vector<Index> sizes;
    for (Index first = 0; first < rows(); first += plan_.page_rows) sizes.push_back(shape_from(first).rows);
    return sizes;
  }

  void for_each_page(PageVisitor visit) const {
    for_each_lazily([&](const PageView& page, detail::PageFetcher* fetcher) {
      visit(fetcher != nullptr ? fetcher->whole() : page);
    });
  }

  /// @cond the library's own
  DeviceContext<BackendT>& context() const { return *context_; }
  const PageShape& shape() const { return shape_; }
  bool is_whole() const { return plan_.is_whole; }
  const std::shared_ptr<PagingReport>& report() const { return pages_->store.report(); }  ///< It stays up to date.

  void for_each_lazily(detail::LazyVisitor visit) const {
    require(plan_.is_whole || pages_->closed_rows == rows(), "the matrix lacks some of its ", rows(),
            " rows: append the rest");
    for (const EllpackPage<BackendT>& page : pages_->resident) visit(page.view(), nullptr);
    pages_->store.for_each_page(visit);
  }

  /// Another matrix on the same pages.
  BinnedMatrix shared() const { return *this; }
  /// @endcond

 private:
  friend class detail::CheckedData<BackendT>;

  /// The first pages are resident. So is the one that is being written, which is *open*.
  struct Pages {
    Pages(DeviceContext<BackendT>& context, const Paging& paging) : store(context, paging) {}

    detail::HostArray<EllpackPage<BackendT>> resident;
    detail::PageStore<BackendT> store;
    Index open = 0, closed_rows = 0;
  };

  BinnedMatrix(const BinnedMatrix&) = default;

  PageShape shape_from(Index first_row) const {
    PageShape part{.rows = detail::min(plan_.page_rows, rows() - first_row),
                   .absent = shape_.absent,
                   .keeps_columns = plan_.is_whole};
    if (shape_.entries)
      part.entries = static_cast<Index>((detail::Unsigned128(*shape_.entries) * part.rows / rows()).low);
    return part;
  }

  void add_page(Index first_row) {
    pages_->resident.emplace_back(*context_, layout_, shape_from(first_row), first_row);
  }

  void begin() {
    require(plan_.page_rows > 0 && rows() >= 0, "cannot divide ", rows(), " rows into pages of ", plan_.page_rows);
    for (Index first = 0; first < rows() && plan_.is_whole; first += plan_.page_rows) add_page(first);
  }

  void append_batch(const detail::RowBatch& batch);

  /// The open page stays, unless it is beyond the budget. All later ones then follow it.
  void close_page();

  DeviceContext<BackendT>* context_;
  BinLayout<BackendT> layout_;
  PageShape shape_;
  Paging paging_;
  detail::PagePlan plan_;
  std::shared_ptr<Pages> pages_{new Pages(*context_, paging_)};
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT>
void BinnedMatrix<BackendT>::append_batch(const detail::RowBatch& batch) {
  for (Index first = 0; first < batch.rows;) {
    require(pages_->closed_rows < rows(), "there are more rows than the ", rows(), " that the matrix was made for");
    if (pages_->open == detail::length(pages_->resident)) add_page(pages_->closed_rows);
    EllpackPage<BackendT>& page = pages_->resident[pages_->open];
    const Index count = detail::min(page.room(), batch.rows - first);
    page.append_batch(batch.slice(first, count));
    first += count;
    if (page.room() == 0) close_page();
  }
}

template <Backend BackendT>
void BinnedMatrix<BackendT>::close_page() {
  EllpackPage<BackendT>& page = pages_->resident[pages_->open];
  PagingReport& paged = *report();
  ++paged.pages;
  pages_->closed_rows += page.rows();
  if (pages_->store.size() == 0 && page.bytes() <= plan_.resident_bytes - paged.resident_bytes) {
    paged.resident_bytes += page.bytes();
    ++pages_->open;
    return;
  }
  const Index streamed_bytes = detail::page_bytes(layout_.view(), shape_) - paged.resident_bytes;
  if (!page.sparse() && streamed_bytes <= paging_.pinned_budget / 2) page.keep_columns_within(INT64_MAX);
  pages_->store.add(page.view());
  while (detail::length(pages_->resident) > pages_->open) pages_->resident.pop_back();
}

template <Backend BackendT>
void BinnedMatrix<BackendT>::coarsen(const BinnedMatrix& fine, const Cuts& cuts) {
  const BinnedMatrix source = fine;  // NOLINT(performance-unnecessary-copy-initialization): it may be this one
  const LayoutView& from = source.layout().view();
  require(cuts.features() == detail::length(from.features), "the cuts have ", cuts.features(),
          " features but the matrix has ", from.features.size());
  layout_ = BinLayout<BackendT>(*context_, cuts);
  shape_ = source.shape_;
  Buffer<Index, BackendT> table(*context_, from.cells);
  context_->for_each(table.size(), detail::FindCoarseCell{from, layout_.view(), table.data()});

  plan_ = detail::PagePlan{.page_rows = source.plan_.page_rows};
  if (rows() > 0 &&
      (!source.is_whole() || paging_.is_tight || detail::whole_page_bytes(layout_.view(), shape_) > paging_.budget)) {
    plan_ = detail::PagePlan::divided(detail::page_bytes(layout_.view(), shape_), rows(), shape_from(0).rows,
                                      paging_.budget);
  }
  if (pages_.use_count() > 1) pages_.reset(new Pages(*context_, paging_));
  pages_->store.clear();
  pages_->open = pages_->closed_rows = 0;
  source.for_each_page([&](const PageView& page) {
    if (pages_->open == detail::length(pages_->resident))
      pages_->resident.emplace_back(*context_, layout_, PageShape{.keeps_columns = plan_.is_whole});
    pages_->resident[pages_->open].coarsen(page, layout_, table.data());
    close_page();
  });
  while (detail::length(pages_->resident) > pages_->open) pages_->resident.pop_back();
}

}  // namespace hedgerow::inline v1
