// Where a grower gets its pages.
#pragma once

#include <concepts>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/function_ref.hpp>
#include <hedgerow/data/page_view.hpp>

namespace hedgerow::inline v1 {

/// A batch of binned rows in backend memory, such as an `EllpackPage`.
///
///     Index rows() const;
///     PageView view() const;  // which stays valid until the page changes
template <class PageT>
concept Page = requires(const PageT page) {
  { page.rows() } -> std::same_as<Index>;
  { page.view() } -> std::same_as<PageView>;
};

/// A function of a `const PageView&`, borrowed for the length of a call.
using PageVisitor = detail::FunctionRef<const PageView&>;

// clang-format off
/// One rank's binned rows, as pages of one layout. A BinnedMatrix is a source, and so is `PageList(layout, pages)` for
/// a span of any Page.
///
///     const BinLayout<BackendT>& layout() const;
///     std::vector<Index> page_rows() const;  // the size of each page
///     // Calls visit(const PageView&) on each page in turn, and gives the same rows on every call.
///     void for_each_page(PageVisitor visit) const;
///
/// A page need last only for its visit, and for the work that the visit queues on the context. So a source may hold one
/// page at a time, if it loads the next through that context. A source whose pages all stay where they are may say so
/// with `static constexpr bool resident = true`, and a grower then copies a tree's sample of columns only once.
template <class Source, class BackendT>
concept PageSource =
  requires(const Source source) { { source.layout() } -> std::same_as<const BinLayout<BackendT>&>; } &&
  requires(const Source source) { { source.page_rows() } -> std::same_as<std::vector<Index>>; } &&
  requires(const Source source, PageVisitor visit) { source.for_each_page(visit); };
// clang-format on

/// The PageSource of some pages that stay in backend memory. It borrows them.
template <Backend BackendT, Page PageT>
class PageList {
 public:
  static constexpr bool resident = true;

  PageList(BinLayout<BackendT> layout, std::span<const PageT> pages) : layout_(std::move(layout)), pages_(pages) {}

  const BinLayout<BackendT>& layout() const { return layout_; }

  std::vector<Index> page_rows() const {
    std::vector<Index> rows;
    for (const PageT& page : pages_) rows.push_back(page.rows());
    return rows;
  }

  void for_each_page(PageVisitor visit) const {
    for (const PageT& page : pages_) visit(page.view());
  }

 private:
  BinLayout<BackendT> layout_;
  std::span<const PageT> pages_;
};

template <Backend BackendT>
class BinnedMatrix;

namespace detail {

template <class Source>
concept Resident = Source::resident;

/// Brings a streamed page into backend memory. A view lasts until the next call.
class PageFetcher {
 public:
  virtual PageView whole() = 0;

  /// Whether the next two may be called. Only the codes that they ask for are then right.
  virtual bool fetches_parts() const = 0;
  virtual PageView with_features(std::span<const FeatureBins> features) = 0;
  virtual PageView with_rows(const std::uint8_t* wanted, Index count) = 0;  ///< With a flag for each row.

 protected:
  ~PageFetcher() = default;
};

/// It is given a page and null, or else only a page's sizes and the way to its codes.
using LazyVisitor = FunctionRef<const PageView&, PageFetcher*>;

/// A page with its place among the others.
struct PlacedPage {
  Index number, first_row;
  PageView view;
  PageFetcher* fetcher = nullptr;  // if the view has only the page's sizes

  bool comes_in_parts() const { return fetcher != nullptr && fetcher->fetches_parts(); }
  PlacedPage with(const PageView& codes) const { return {number, first_row, codes}; }
  PlacedPage whole() const { return with(fetcher != nullptr ? fetcher->whole() : view); }

  /// Its part of a list that has an item for each row of all the pages, or is empty.
  template <class Item>
  std::span<Item> part_of(std::span<Item> items) const {
    return items.empty() ? items : items.subspan(first_row, view.rows);
  }
};

}  // namespace detail

/// Borrows any PageSource, so that a grower is compiled once for all of them.
template <Backend BackendT>
class AnyPages {
 public:
  template <PageSource<BackendT> Source>
  AnyPages(const Source& source)
      : source_(&source),
        lend_(lend<Source>),
        layout_(&source.layout()),
        page_rows_(source.page_rows()),
        resident_(detail::Resident<Source>) {
    for (const Index rows : page_rows_) rows_ += rows;
    if constexpr (std::same_as<Source, BinnedMatrix<BackendT>>) resident_ = source.is_whole();
  }

  const BinLayout<BackendT>& layout() const { return *layout_; }
  std::vector<Index> page_rows() const { return page_rows_; }
  Index rows() const { return rows_; }

  /// A page that is not as the source described it is an InputError.
  void for_each_page(PageVisitor visit) const {
    for_each_placed([&](const detail::PlacedPage& page) { visit(page.view); });
  }

  /// @cond the library's own
  bool all_resident() const { return resident_; }

  void for_each_placed(detail::FunctionRef<const detail::PlacedPage&> visit) const {
    for_each_lazily([&](const detail::PlacedPage& page) { visit(page.whole()); });
  }

  /// The visit fetches what it needs of a streamed page.
  void for_each_lazily(detail::FunctionRef<const detail::PlacedPage&> visit) const {
    Index number = 0, first_row = 0;
    lend_(source_, [&](const PageView& page, detail::PageFetcher* fetcher) {
      require(number < detail::length(page_rows_) && page.rows == page_rows_[number], "page ", number,
              " of the source has ", page.rows, " rows, which is not what its page_rows says");
      require(page.layout.features.size() == layout_->features().size() && page.layout.cells == layout_->view().cells,
              "page ", number, " of the source has other features or bins than its layout");
      visit(detail::PlacedPage{number++, std::exchange(first_row, first_row + page.rows), page, fetcher});
    });
    require(number == detail::length(page_rows_), "the source lent ", number, " of its ", page_rows_.size(), " pages");
  }
  /// @endcond

 private:
  template <class Source>
  static void lend(const void* held, detail::LazyVisitor visit) {
    const Source& source = *static_cast<const Source*>(held);
    if constexpr (std::same_as<Source, BinnedMatrix<BackendT>>) {
      source.for_each_lazily(visit);
    } else {
      const auto visit_whole = [&](const PageView& page) { visit(page, nullptr); };
      source.for_each_page(PageVisitor(visit_whole));
    }
  }

  const void* source_;
  void (*lend_)(const void*, detail::LazyVisitor);
  const BinLayout<BackendT>* layout_;
  std::vector<Index> page_rows_;
  Index rows_ = 0;
  bool resident_;
};

}  // namespace hedgerow::inline v1
