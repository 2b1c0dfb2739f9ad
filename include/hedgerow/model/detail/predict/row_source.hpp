// Features of any form as rows that the backend can read, in place wherever they are in its memory.
#pragma once

#include <span>

#include <hedgerow/data/detail/input/row_batch.hpp>
#include <hedgerow/model/detail/predict/conditions.hpp>

namespace hedgerow::inline v1::detail {

struct RowSource {
  RowBatch batch;
  const ColumnView* columns = nullptr;  // if given, the batch has only the shape
  Index first_row = 0;                  // of the columns

  HEDGEROW_HOST_DEVICE float operator()(Index row, Index feature) const {
    return columns != nullptr ? read_cell(columns[feature], first_row + row) : batch(row, feature);
  }

  /// The row's cells if they are adjacent floats, and otherwise null.
  HEDGEROW_HOST_DEVICE const float* packed_row(Index row) const {
    if (columns != nullptr || batch.is_sparse || !batch.dense.packed()) return nullptr;
    return static_cast<const float*>(batch.dense.data()) + row * batch.columns;
  }

  /// Whether one feature's values in neighbouring rows are adjacent.
  bool is_by_column() const { return columns != nullptr || (!batch.is_sparse && batch.dense.row_stride() == 1); }

  RowSource slice(Index first, Index count) const {
    if (columns == nullptr) return {batch.slice(first, count)};
    return {RowBatch{count, batch.columns}, columns, first_row + first};
  }

  /// Calls `store(place, value)` for each of the slots, which are in order. A later call for a place replaces an
  /// earlier.
  template <class Store>
  HEDGEROW_HOST_DEVICE void read(Index row, std::span<const Slot> slots, Store store) const {
    const auto read_all = [&](auto value_of_feature) {
      for (Index s = 0; s < length(slots); ++s) store(s, value_of_feature(slots[s].feature));
    };
    if (columns != nullptr)
      return read_all([&](Index feature) { return read_cell(columns[feature], first_row + row); });
    if (const float* cells = packed_row(row)) return read_all([cells](Index feature) { return cells[feature]; });
    if (!batch.is_sparse) return read_all([dense = batch.dense, row](Index feature) { return dense(row, feature); });
    read_all([absent = batch.sparse.absent_value()](Index) { return absent; });
    batch.for_each_in(row, 0, batch.columns, [&](Index feature, float value) {
      Index s = partition_point(0, length(slots), [&](Index at) { return slots[at].feature < feature; });
      for (; s < length(slots) && slots[s].feature == feature; ++s) store(s, value);
    });
  }

  /// Writes a row's key for each of the slots, `stride` apart.
  HEDGEROW_HOST_DEVICE void read_keys(Index row, std::span<const Slot> slots, Key* keys, Index stride) const {
    read(row, slots, [=](Index s, float value) { keys[s * stride] = slots[s].key(value); });
  }
};

/// Carries columns in a kernel's arguments. A captured graph keeps those, where it would keep only a copy's address.
struct StoreColumns {
  static constexpr Index most = 96;
  ColumnView columns[most];
  ColumnView* stored;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (Index c = share.begin; c < share.end; c += share.step) stored[c] = columns[c];
  }
};

template <Backend BackendT>
const ColumnView* resident(DeviceContext<BackendT>& context, const ColumnarView& view,
                           Buffer<ColumnView, BackendT>& storage) {
  if constexpr (BackendT::memory == Memory::host) {
    return view.columns.data();
  } else {
    storage.reset(length(view.columns));
    for (Index first = 0; first < storage.size(); first += StoreColumns::most) {
      StoreColumns store{{}, storage.data() + first};
      const Index count = min(StoreColumns::most, storage.size() - first);
      std::copy_n(view.columns.begin() + first, count, store.columns);
      context.for_each_share(count, store);
    }
    return storage.data();
  }
}

/// Checks the features, and calls `visit(first_row, source)` on them in order.
template <Backend BackendT>
void for_each_source(DeviceContext<BackendT>& context, const Features& features,
                     FunctionRef<Index, const RowSource&> visit) {
  const ColumnarView* columnar = features.columnar();
  if (columnar == nullptr || columnar->memory != BackendT::memory) {
    const auto visit_batch = [&](Index first, const RowBatch& batch) { visit(first, RowSource{batch}); };
    return for_each_batch(context, features, visit_batch);
  }
  check_columnar_view(context, *columnar);
  Buffer<ColumnView, BackendT> storage(context);
  if (features.rows() == 0) return;
  visit(0, RowSource{RowBatch{features.rows(), features.columns()}, resident(context, *columnar, storage)});
}

}  // namespace hedgerow::inline v1::detail
