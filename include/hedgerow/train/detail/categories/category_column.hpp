// Sums over the rows of each category of one feature.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/data/detail/input/checked_data.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1::detail {

/// A value that is no category's code is left out here, and refused when the rows are binned.
struct CopyCategories {
  RowBatch batch;
  InputView weights;
  RecodedColumn column;
  std::int32_t* categories;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const float value = batch(row, column.source);
    const bool counts = !is_missing(value) && column.covers(value) && (weights.empty() || weights(row) > 0);
    categories[row] = counts ? static_cast<std::int32_t>(value) : -1;
  }
};

template <class BackendT>
struct CountCategory {
  const std::int32_t* categories;
  std::int64_t* counts;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    if (categories[row] >= 0) BackendT::atomic_add(counts + categories[row], std::int64_t{1});
  }
};

template <class BackendT>
struct AddToFold {
  const std::int32_t *categories, *code_of;
  RowFolds folds;
  const Quantised<2>* values;
  Totals<2>* sums;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    if (categories[row] < 0) return;
    Totals<2>& cell = sums[code_of[categories[row]] * Index{RowFolds::count} + folds(row)];
    for (int c = 0; c < 2; ++c) BackendT::atomic_add(&cell[c], std::int64_t{values[row][c]});
  }
};

/// The category of each of this rank's rows. Sums are collective and block, and are of all ranks' rows that have
/// weight.
template <Backend BackendT>
class CategoryColumn {
 public:
  CategoryColumn(const Team<BackendT>& team, Index feature, Index categories, Index rows)
      : team_(team), column_{feature, 0, categories}, categories_(team.context(), rows) {}

  void copy_from(const RowBatch& batch, const InputView& weights, Index first_row) {
    team_.context().for_each(batch.rows, CopyCategories{batch, weights, column_, categories_.data() + first_row});
  }

  /// For each category.
  HostArray<std::int64_t> count_rows() const {
    Buffer<std::int64_t, BackendT> counts(team_.context(), column_.codes);
    team_.context().fill(counts.span(), 0);
    team_.context().for_each(categories_.size(), CountCategory<BackendT>{categories_.data(), counts.data()});
    team_.all_reduce(counts.span(), Reduction::sum, BackendT::memory);
    return confirmed(counts);
  }

  /// For each of so many codes, and each fold.
  HostArray<Totals<2>> sum(std::span<const Quantised<2>> values, const HostArray<std::int32_t>& code_of, Index codes,
                           const RowFolds& folds) const {
    const Buffer<std::int32_t, BackendT> table(team_.context(), code_of);
    Buffer<Totals<2>, BackendT> sums(team_.context(), codes * RowFolds::count);
    team_.context().fill(sums.span(), {});
    team_.context().for_each(categories_.size(),
                             AddToFold<BackendT>{categories_.data(), table.data(), folds, values.data(), sums.data()});
    team_.all_reduce(flatten(sums.span()), Reduction::sum, BackendT::memory);
    return confirmed(sums);
  }

 private:
  template <class ValueT>
  HostArray<ValueT> confirmed(const Buffer<ValueT, BackendT>& sums) const {
    HostArray<ValueT> found = download(team_.context(), sums);
    team_.confirm();
    return found;
  }

  Team<BackendT> team_;
  RecodedColumn column_;
  Buffer<std::int32_t, BackendT> categories_;
};

}  // namespace hedgerow::inline v1::detail
