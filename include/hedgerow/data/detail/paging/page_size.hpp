// How much memory pages take, and how many rows each should have.
#pragma once

#include <algorithm>

#include <hedgerow/core/detail/unsigned128.hpp>
#include <hedgerow/data/ellpack_page.hpp>
#include <hedgerow/data/paging.hpp>

namespace hedgerow::inline v1::detail {

/// Of the codes alone.
inline Index page_bytes(const LayoutView& layout, const PageShape& shape) {
  return is_sparse_page(layout, shape) ? sparse_page_bytes(shape.rows, *shape.entries) : shape.rows * layout.row_bytes;
}

/// Of the codes and of what a whole page keeps to speed up partitioning: an index of a sparse page's rows, or a copy by
/// column of dense rows that have at most `row_bytes`.
inline Index whole_page_bytes(const LayoutView& layout, const PageShape& shape,
                              Index row_bytes = Tuning::column_copy_row_bytes) {
  if (is_sparse_page(layout, shape)) return page_bytes(layout, shape) + 4 * *shape.entries;
  return page_bytes(layout, shape) + (layout.row_bytes <= row_bytes ? shape.rows * end_of_codes(layout) : 0);
}

/// How a matrix keeps to its budget.
struct PagePlan {
  bool is_whole = true;  // whether every page stays, with its copies
  Index page_rows = 0;
  Index resident_bytes = INT64_MAX;

  /// A matrix that cannot be whole gets pages of about an eighth of its budget.
  static PagePlan of(const LayoutView& layout, const PageShape& shape, const Paging& paging, Memory place,
                     Index most_rows) {
    const Index bytes = page_bytes(layout, shape);
    if (bytes == 0 || (!paging.is_tight && whole_page_bytes(layout, shape) <= paging.budget)) return {true, most_rows};
    const Index most = place == Memory::host ? Tuning::cpu_page_bytes : Tuning::gpu_page_bytes;
    const Index each = std::clamp(paging.budget / 8, min(bytes / 64, Tuning::least_page_bytes), most);
    const auto rows = static_cast<Index>((Unsigned128(shape.rows) * each / bytes).low);
    return divided(bytes, shape.rows, max<Index>(rows, 1), paging.budget);
  }

  /// If some pages must be streamed, the budget keeps room for two: one is visited, and the second holds a copy of some
  /// or all of its columns.
  static PagePlan divided(Index bytes, Index rows, Index page_rows, Index budget) {
    return {false, page_rows, bytes <= budget ? budget : budget - 2 * page_rows * divide_up(bytes, rows)};
  }
};

}  // namespace hedgerow::inline v1::detail
