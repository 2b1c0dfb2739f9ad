// Features of any form and memory as batches of rows that the backend can read: dense, or sorted CSR.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/core/detail/function_ref.hpp>
#include <hedgerow/core/random.hpp>
#include <hedgerow/data/detail/input/columnar.hpp>
#include <hedgerow/data/detail/input/sparse_rows.hpp>

namespace hedgerow::inline v1::detail {

/// The sketch and the matrix make it a friend, since its batches are checked already and can be taken as they are.
template <Backend BackendT>
class CheckedData;

struct RowBatch {
  Index rows = 0, columns = 0;
  bool is_sparse = false;
  InputView dense = {};
  SparseLines sparse = {};

  HEDGEROW_HOST_DEVICE float operator()(Index row, Index feature) const {
    if (!is_sparse) return dense(row, feature);
    const Index entry = sparse.seek(row, feature);
    return entry < sparse.end(row) && sparse.indices[entry] == feature ? sparse.values(entry) : sparse.absent_value();
  }

  HEDGEROW_HOST_DEVICE bool omits_zeros() const { return is_sparse && sparse.absent == Absent::zero; }

  RowBatch slice(Index first, Index count) const {
    if (!is_sparse) return {count, columns, false, dense.slice(first, count)};
    RowBatch part{count, columns, true, dense, sparse};
    part.sparse.count = count;
    part.sparse.offsets = sparse.offsets.from(first);
    return part;
  }

  /// Calls `visit(feature, value)` for each value that the row stores for the features [first, last).
  template <class Visit>
  HEDGEROW_HOST_DEVICE void for_each_in(Index row, Index first, Index last, Visit visit) const {
    if (!is_sparse) {
      for (Index feature = first; feature < last; ++feature) visit(feature, dense(row, feature));
      return;
    }
    for (Index entry = sparse.seek(row, first), end = sparse.end(row); entry < end && sparse.indices[entry] < last;
         ++entry) {
      visit(sparse.indices[entry], sparse.values(entry));
    }
  }
};

struct ValueAt {
  RowBatch batch;
  Index row, feature;
  HEDGEROW_HOST_DEVICE float operator()(Index) const { return batch(row, feature); }
};

/// Blocks.
template <Backend BackendT>
float value_at(DeviceContext<BackendT>& context, const RowBatch& batch, Index row, Index feature) {
  return context.reduce(1, ValueAt{batch, row, feature}, Plus{}, 0.0F);
}

/// It is given the number of the first row, and the batch.
using VisitBatch = FunctionRef<Index, const RowBatch&>;

/// Checks the features, and visits them in order. A batch lasts for its visit and the work that the visit queues.
template <Backend BackendT>
void for_each_batch(DeviceContext<BackendT>& context, const Features& features, const VisitBatch& visit) {
  const Index rows = features.rows(), columns = features.columns();
  const auto visit_all = [&](auto next) {
    for (Index first = 0; first < rows && columns > 0;) {
      const RowBatch batch = next(first);
      visit(first, batch);
      first += batch.rows;
    }
  };
  const auto dense_batch = [&](const InputView& view) { return RowBatch{view.rows(), columns, false, view}; };

  if (const SparseView* sparse = features.sparse()) {
    SparseRows<BackendT> source(context, *sparse);
    visit_all([&](Index first) {
      const SparseLines lines = source.rows_from(first);
      return RowBatch{lines.count, columns, true, InputView(), lines};
    });
  } else if (const ColumnarView* columnar = features.columnar()) {
    ColumnarRows<BackendT> source(context, *columnar);
    visit_all([&](Index first) { return dense_batch(source.rows_from(first)); });
  } else {
    const InputView& view = *features.dense();
    check_view(context, view, "features");
    Buffer<float, BackendT> staging(context);
    const Index step = view.memory() == BackendT::memory ? rows : batch_rows(columns);
    visit_all([&](Index first) {
      return dense_batch(resident(context, view.slice(first, min(step, rows - first)), staging));
    });
  }
}

template <class Visit>
struct VisitDenseValues {
  InputView values;
  Index first_feature, features;
  Visit visit;

  /// Neighbouring items are different features, so a GPU's loads are contiguous and its atomics are spread.
  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (GridWalk at(share, features); !at.done(); at.advance()) {
      visit(at.row, first_feature + at.column, values(at.row, first_feature + at.column));
    }
  }
};

template <class Visit>
struct VisitSparseValues {
  RowBatch batch;
  Index first_feature, features;
  Visit visit;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    batch.for_each_in(row, first_feature, first_feature + features,
                      [&](Index feature, float value) { visit(row, feature, value); });
  }
};

/// Calls `visit(row, feature, value)` for each value that the batch stores for a range of features.
template <Backend BackendT, class Visit>
void for_each_value(DeviceContext<BackendT>& context, const RowBatch& batch, Index first_feature, Index features,
                    const Visit& visit) {
  if (batch.is_sparse)
    return context.for_each(batch.rows, VisitSparseValues<Visit>{batch, first_feature, features, visit}, 256);
  context.for_each_share(batch.rows * features, VisitDenseValues<Visit>{batch.dense, first_feature, features, visit});
}

struct RowFingerprint {
  RowBatch batch;
  InputView weights;
  Index first_row;  // negative to leave the rows' places out

  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index row) const {
    std::uint64_t hash = 0;
    batch.for_each_in(row, 0, batch.columns, [&](Index feature, float value) {
      if (batch.omits_zeros() ? key_of(value) == key_of(0.0F) : is_missing(value)) return;
      hash += scramble(static_cast<std::uint64_t>(feature) << 32 | (is_missing(value) ? 0 : key_of(value)));
    });
    hash = scramble(hash + key_of(weights.empty() ? 1 : weights(row)));
    return first_row < 0 ? hash : scramble(hash + static_cast<std::uint64_t>(first_row + row));
  }
};

/// A sum over rows that is the same however they are batched, and almost surely differs if they do. Blocks.
template <Backend BackendT>
std::uint64_t fingerprint(DeviceContext<BackendT>& context, const RowFingerprint& rows) {
  return context.reduce(rows.batch.rows, rows, Plus{}, std::uint64_t{0});
}

}  // namespace hedgerow::inline v1::detail
