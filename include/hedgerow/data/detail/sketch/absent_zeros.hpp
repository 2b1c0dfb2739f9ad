// The zeros that sparse rows leave out. The sketch takes those of each feature as one value, with all their weight.
#pragma once

#include <cstdint>

#include <hedgerow/data/detail/sketch/sketched_rows.hpp>

namespace hedgerow::inline v1::detail {

template <class BackendT>
struct WeighRow {
  SketchedRows<BackendT> rows;
  HEDGEROW_HOST_DEVICE std::int64_t operator()(Index row) const { return rows.weight_of(row); }
};

template <class BackendT>
struct WeighEntry {
  SketchedRows<BackendT> rows;
  std::int64_t* stored;
  HEDGEROW_HOST_DEVICE void operator()(Index row, Index feature, float) const {
    BackendT::atomic_add(stored + feature, std::int64_t{rows.weight_of(row)});
  }
};

/// Calls `take.add_zeros(feature, weight)` for each feature that has any. Items count from the first feature.
template <class Take>
struct OfferZeros {
  Take take;
  const std::int64_t* stored;
  std::int64_t total;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index feature = take.first_feature + item;
    if (stored[feature] < total) take.add_zeros(feature, total - stored[feature]);
  }
};

template <Backend BackendT>
class AbsentZeros {
 public:
  explicit AbsentZeros(DeviceContext<BackendT>& context) : context_(&context) {}

  /// Takes each batch of one pass. Blocks.
  void add(const RowBatch& batch, const SketchedRows<BackendT>& rows) {
    if (!batch.omits_zeros()) return;
    if (stored_.size() == 0) {
      stored_.reset(rows.columns);
      fill(*context_, stored_, 0);
    }
    for_each_value(*context_, batch, 0, batch.columns, WeighEntry<BackendT>{rows, stored_.data()});
    total_ += context_->reduce(batch.rows, WeighRow<BackendT>{rows}, Plus{}, std::int64_t{0});
  }

  template <class Take>
  void offer(const Take& take, Index features) const {
    if (total_ > 0) context_->for_each(features, OfferZeros<Take>{take, stored_.data(), total_});
  }

 private:
  DeviceContext<BackendT>* context_;
  std::int64_t total_ = 0;                            // the weight of the rows that leave zeros out
  Buffer<std::int64_t, BackendT> stored_{*context_};  // for each feature, that of those which have an entry
};

}  // namespace hedgerow::inline v1::detail
