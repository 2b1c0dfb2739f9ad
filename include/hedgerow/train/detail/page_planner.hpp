// Sharing out a run's memory among the matrices that it makes.
#pragma once

#include <memory>
#include <utility>

#include <hedgerow/data/binned_matrix.hpp>

namespace hedgerow::inline v1::detail {

/// What a run keeps beside the training rows' page if that is whole, only to be quicker.
struct PageCopies {
  Index column_row_bytes = Tuning::column_copy_row_bytes;  // up to which a row is copied by column
  Index cached_columns = 0;                                // of longer rows
  double sampled_share = 0;                                // of the columns, which each tree copies
};

/// The first matrix to ask has the first claim. Without a budget, all is resident.
class PagePlanner {
 public:
  PagePlanner() = default;
  PagePlanner(Paging room, PageCopies copies, Index scratch_bytes)
      : left_(std::move(room)), copies_(copies), scratch_bytes_(scratch_bytes) {}

  Index budget() const { return left_.budget; }

  /// For work that ends before any page is made.
  Index scratch_bytes() const { return scratch_bytes_; }

  /// For state that the plan did not know of.
  void set_aside(Index bytes) { left_.budget = max<Index>(left_.budget - bytes, 0); }

  /// For a matrix that trees are grown on. It may have up to a share of what is left.
  Paging for_growing(const LayoutView& layout, const PageShape& shape, double share = 1) {
    const Index bytes = page_bytes(layout, shape);
    // A grower's cache of columns takes about a quarter of a row and 32 bytes more, up to its limit.
    const Index cached = layout.row_bytes > copies_.column_row_bytes && !is_sparse_page(layout, shape)
                             ? shape.rows * min(copies_.cached_columns, layout.row_bytes / 4 + 32)
                             : 0;
    return take(
        bytes,
        whole_page_bytes(layout, shape, copies_.column_row_bytes) + cached + part_of(bytes, copies_.sampled_share),
        share);
  }

  Paging for_reading(const LayoutView& layout, const PageShape& shape) {
    return take(page_bytes(layout, shape), whole_page_bytes(layout, shape), 1);
  }

  /// Counts the matrix in the report, from now on.
  template <Backend BackendT>
  void watch(const BinnedMatrix<BackendT>& matrix) {
    watched_.push_back(matrix.report());
    moved_before_ += matrix.paging().moved_bytes;
  }

  PagingReport report() const {
    PagingReport all{.moved_bytes = -moved_before_};
    for (const std::shared_ptr<PagingReport>& one : watched_) all += *one;
    return all;
  }

 private:
  static Index part_of(Index bytes, double share) {
    return share == 1 ? bytes : static_cast<Index>(share * static_cast<double>(bytes));
  }

  Paging take(Index bytes, Index with_copies, double share) {
    Paging granted{part_of(left_.budget, share), part_of(left_.pinned_budget, share), left_.folder};
    granted.is_tight = with_copies > granted.budget;
    left_.budget -= min(with_copies, granted.budget);
    if (granted.is_tight) left_.pinned_budget -= min(2 * bytes, granted.pinned_budget);  // with their columns
    return granted;
  }

  Paging left_;
  PageCopies copies_;
  Index scratch_bytes_ = INT64_MAX, moved_before_ = 0;
  HostArray<std::shared_ptr<PagingReport>> watched_;
};

}  // namespace hedgerow::inline v1::detail
