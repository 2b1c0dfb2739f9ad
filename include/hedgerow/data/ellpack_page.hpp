// Rows as bin codes.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>

#include <hedgerow/data/detail/page/binning_cpu.hpp>
#include <hedgerow/data/page_source.hpp>

namespace hedgerow::inline v1 {

/// What a page must have room for.
struct PageShape {
  Index rows = 0;  ///< Exactly how many will be appended.
  /// The number of stored values to make room for, if the rows are sparse. The layout is then sparse too, unless the
  /// dense one would be smaller.
  std::optional<Index> entries = {};
  Absent absent = Absent::missing;  ///< What those rows' absent entries stand for.

  /// @cond the library's own
  bool keeps_columns = true;  ///< Whether short rows are copied by column unasked.
  /// @endcond

  static PageShape of(const Features& features) {
    if (!features.sparse()) return {features.rows()};
    return {features.rows(), features.sparse()->values.rows(), features.sparse()->absent};
  }
};

namespace detail {

/// A sparse page has a cell's number for each entry, and a start for each row.
inline Index sparse_page_bytes(Index rows, Index entries) { return 4 * entries + 8 * rows; }

inline bool is_sparse_page(const LayoutView& layout, const PageShape& shape) {
  return shape.entries && sparse_page_bytes(shape.rows, *shape.entries) < shape.rows * layout.row_bytes &&
         layout.cells <= UINT32_MAX;
}

/// Each further output partitions the rows again, so a column copy may take as much as its margins and gradients.
inline Index column_row_bytes_for(Index outputs) { return Tuning::column_copy_row_bytes + 12 * (outputs - 1); }

inline std::uint64_t new_edition() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace detail

/// Rows as bin codes: dense, at one or two bytes a cell, or sparse.
template <Backend BackendT>
class EllpackPage {
 public:
  /// Rows are numbered in 32 bits within a page.
  static constexpr Index most_rows = Index{1} << 30;

  /// A page for `append` to fill. Messages number its rows from `first_row`.
  EllpackPage(DeviceContext<BackendT>& context, BinLayout<BackendT> layout, PageShape shape, Index first_row = 0);

  /// Bins all the features. Blocks.
  EllpackPage(DeviceContext<BackendT>& context, BinLayout<BackendT> layout, const Features& features)
      : EllpackPage(context, std::move(layout), PageShape::of(features)) {
    append(features);
  }

  /// Bins the next rows, from any form and either memory. Blocks.
  void append(const Features& features);

  /// Also keeps the codes by column if a dense row has at most so many bytes. That speeds up partitioning, which reads
  /// one code of each row. Rows of up to 32 bytes always are. A full sparse page on the CPU gets an index of its rows
  /// instead, if that takes at most 4 bytes an entry.
  void keep_columns_within(Index row_bytes) {
    if (sparse()) return index_rows();
    if (row_bytes <= column_limit_) return;
    column_limit_ = row_bytes;
    if (by_column_.size() > 0) return;
    size_columns();
    copy_to_columns(0, filled_);
  }

  Index rows() const { return rows_; }

  /// How many rows are still to be appended.
  Index room() const { return rows_ - filled_; }

  /// An InputError until all its rows are appended.
  PageView view() const {
    require(room() == 0, "the page has only ", filled_, " of its ", rows_, " rows: append the rest");
    return unchecked_view();
  }

 private:
  friend class BinnedMatrix<BackendT>;

  using Word = std::uint64_t;  // clears eight times faster than bytes

  static std::uint8_t* bytes_of(Buffer<Word, BackendT>& words) { return reinterpret_cast<std::uint8_t*>(words.data()); }
  bool sparse() const { return row_starts_.size() > 0; }

  /// Of its codes.
  Index bytes() const { return 8 * (by_row_.size() + row_starts_.size()) + 4 * cells_.capacity(); }

  void append_batch(const detail::RowBatch& batch);

  /// Takes the rows of a page with finer cuts, keeping this page's memory. `table` has the cell in `layout` of each of
  /// that page's cells.
  void coarsen(const PageView& from, BinLayout<BackendT> layout, const Index* table);

  PageView unchecked_view() const {
    if (sparse()) {
      PageView page(layout_.view(), rows_, row_starts_.data(), cells_.span(), absent_);
      page.edition = edition_;
      page.index_ends = index_ends_.size() > 0 ? index_ends_.data() : nullptr;
      page.index_rows = index_rows_.data();
      return page;
    }
    PageView page(layout_.view(), rows_, reinterpret_cast<const std::uint8_t*>(by_row_.data()));
    page.edition = edition_;
    if (by_column_.size() > 0) page.by_column = reinterpret_cast<const std::uint8_t*>(by_column_.data());
    return page;
  }

  void clear_dense() {
    by_row_.reset(rows_ * layout_.view().row_bytes / sizeof(Word));
    context_->fill(by_row_.span(), 0);
    size_columns();
  }

  void size_columns() {
    const LayoutView& layout = layout_.view();
    const Index bytes = layout.row_bytes > column_limit_ ? 0 : rows_ * detail::end_of_codes(layout);
    by_column_.reset(detail::divide_up(bytes, sizeof(Word)));
  }

  void copy_to_columns(Index first, Index count) {
    if (by_column_.size() > 0)
      detail::BinningLoop<BackendT>::copy_to_columns(
          *context_, detail::CopyToColumns{unchecked_view(), first, bytes_of(by_column_)}, count);
  }

  void index_rows() {
    if (room() == 0 && index_ends_.size() == 0)
      detail::BinningLoop<BackendT>::index_rows(*context_, view(), index_ends_, index_rows_);
  }

  void append_dense(const detail::Binner<BackendT>& binner) {
    const detail::RowBatch& batch = binner.batch;
    std::uint8_t* rows = bytes_of(by_row_) + filled_ * binner.layout.row_bytes;
    if (batch.is_sparse) {
      if (batch.omits_zeros())
        context_->for_each_share(batch.rows * batch.columns, detail::WriteZeros{binner.layout, rows});
      detail::for_each_value(*context_, batch, 0, batch.columns, detail::ScatterValue<BackendT>{binner, rows});
    } else {
      detail::BinningLoop<BackendT>::bin(*context_, detail::BinDenseRows<BackendT>{binner, rows});
    }
    copy_to_columns(filled_, batch.rows);
  }

  void append_sparse(const detail::Binner<BackendT>& binner) {
    require(!binner.batch.is_sparse || binner.batch.sparse.absent == absent_,
            "the rows give absent entries another meaning than the page's shape does");
    const Index rows = binner.batch.rows, first_entry = cells_.size();
    Buffer<Index, BackendT> starts(*context_, rows + 1);
    context_->exclusive_scan(rows, detail::StoredValues{binner.batch}, starts.data());
    cells_.extend(first_entry + context_->download(starts.data() + rows));
    context_->for_each(rows,
                       detail::BinSparseRow<BackendT>{binner, starts.data(), first_entry,
                                                      row_starts_.data() + filled_ + 1, cells_.data()},
                       256);
  }

  [[noreturn]] void refuse(const detail::RowBatch& batch, Index row, Index feature) {
    const float value = detail::value_at(*context_, batch, row, feature);
    const std::string name = layout_.describe(feature);
    row += first_row_ + filled_;
    if (detail::is_infinite(value)) throw InputError(detail::infinite_value(name, row));
    throw InputError(detail::not_a_category(name, row, value, layout_.features()[feature].codes - 1));
  }

  DeviceContext<BackendT>* context_;
  BinLayout<BackendT> layout_;
  Index rows_, first_row_, filled_ = 0, column_limit_ = detail::Tuning::column_copy_row_bytes;
  Absent absent_;
  std::uint64_t edition_ = detail::new_edition();
  Buffer<Word, BackendT> by_row_{*context_}, by_column_{*context_};
  Buffer<Index, BackendT> row_starts_{*context_};
  Buffer<std::uint32_t, BackendT> cells_{*context_}, index_ends_{*context_};
  Buffer<std::uint16_t, BackendT> index_rows_{*context_};
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT>
EllpackPage<BackendT>::EllpackPage(DeviceContext<BackendT>& context, BinLayout<BackendT> layout, PageShape shape,
                                   Index first_row)
    : context_(&context), layout_(std::move(layout)), rows_(shape.rows), first_row_(first_row), absent_(shape.absent) {
  require(rows_ >= 0 && rows_ <= most_rows, "a page cannot have ", rows_, " rows: the most is ", most_rows);
  if (!shape.keeps_columns) column_limit_ = 0;
  if (detail::is_sparse_page(layout_.view(), shape)) {
    row_starts_.reset(rows_ + 1);
    context.fill(row_starts_.span().first(1), 0);
    cells_.reset(*shape.entries);  // this only reserves the memory, since each batch extends the cells
    cells_.reset(0);
  } else {
    clear_dense();
  }
}

template <Backend BackendT>
void EllpackPage<BackendT>::append(const Features& features) {
  detail::for_each_batch(*context_, features, [&](Index, const detail::RowBatch& batch) { append_batch(batch); });
}

template <Backend BackendT>
void EllpackPage<BackendT>::append_batch(const detail::RowBatch& batch) {
  const LayoutView& layout = layout_.view();
  require(batch.rows <= room(), batch.rows, " rows from row ", filled_, " do not fit in a page of ", rows_);
  require(batch.columns == detail::length(layout.features), "the data has ", batch.columns,
          " features but the cuts have ", layout.features.size());
  Buffer<std::int64_t, BackendT> first_refused(*context_, 1);
  context_->fill(first_refused.span(), INT64_MAX);
  const detail::Binner<BackendT> binner{batch, layout, first_refused.data()};
  if (sparse()) {
    append_sparse(binner);
  } else {
    append_dense(binner);
  }
  if (const Index cell = context_->download(first_refused.data()); cell != INT64_MAX) {
    refuse(batch, cell / batch.columns, cell % batch.columns);
  }
  filled_ += batch.rows;
}

template <Backend BackendT>
void EllpackPage<BackendT>::coarsen(const PageView& from, BinLayout<BackendT> layout, const Index* table) {
  // Every code is about to be written, so only padding that is new needs clearing.
  const bool same_padding = !sparse() && rows_ == from.rows &&
                            layout.view().narrow_features == layout_.view().narrow_features &&
                            layout.view().stored.size() == layout_.view().stored.size();
  layout_ = std::move(layout);
  rows_ = filled_ = from.rows;
  absent_ = from.absent;
  edition_ = detail::new_edition();
  row_starts_.reset(from.sparse() ? rows_ + 1 : 0);
  cells_.reset(from.entries);
  index_ends_.reset(0);
  if (sparse()) {
    context_->copy(from.row_starts, rows_ + 1, row_starts_.data());
    return context_->for_each(cells_.size(), detail::CoarsenCell{from.cells, table, cells_.data()});
  }
  if (!same_padding) clear_dense();
  const detail::CoarsenCodes work{from, layout_.view(), table, bytes_of(by_row_)};
  if (by_column_.size() > 0 &&
      detail::BinningLoop<BackendT>::coarsen_with_columns(*context_, work, bytes_of(by_column_)))
    return;
  detail::BinningLoop<BackendT>::coarsen(*context_, work);
  copy_to_columns(0, rows_);
}

}  // namespace hedgerow::inline v1
