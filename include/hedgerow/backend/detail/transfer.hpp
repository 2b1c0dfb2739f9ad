// Moving a caller's views to and from a backend, explicitly and in batches.
#pragma once

#include <string_view>

#include <hedgerow/backend/detail/host_upload.hpp>
#include <hedgerow/core/views.hpp>

namespace hedgerow::inline v1::detail {

inline Index batch_rows(Index columns) { return max<Index>(1, batch_cells / max<Index>(1, columns)); }

template <Backend BackendT>
void check_view(DeviceContext<BackendT>& context, const InputView& view, std::string_view what) {
  require(view.rows() >= 0 && view.columns() >= 0, what, ": a view cannot be ", view.rows(), " by ", view.columns());
  if (!view.empty()) context.check_placement(view.data(), view.memory(), what);
}

/// Queues a copy of host memory, which must stay valid until the next blocking call.
template <Backend BackendT, class Items>
Buffer<typename Items::value_type, BackendT> queue_upload(DeviceContext<BackendT>& context, const Items& items) {
  Buffer<typename Items::value_type, BackendT> copy(context, length(items));
  context.copy(items.data(), copy.size(), copy.data());
  return copy;
}

struct PackRow {
  InputView from;
  float* to;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index column = 0; column < from.columns(); ++column) to[row * from.columns() + column] = from(row, column);
  }
};

/// As WriteCells, for a view in host memory.
inline void write_cells(const InputView& view, Index first, Index count, float* out) {
  const Index columns = view.columns();
  if (columns > 1 && max(view.row_stride(), -view.row_stride()) >= columns)
    return write_by_row(columns, first, count, out, view);
  write_by_column(columns, first, count, out, [view, columns](Index column, Index first_row, Index rows, float* to) {
    for (Index at = 0; at < rows; ++at) to[at * columns] = view(first_row + at, column);
  });
}

/// Writes any view as packed floats in backend memory. Blocks.
template <Backend BackendT>
void pack(DeviceContext<BackendT>& context, const InputView& from, float* to) {
  if (from.packed()) {
    context.copy(static_cast<const float*>(from.data()), from.rows() * from.columns(), to);
  } else if (from.memory() == BackendT::memory) {
    context.for_each(from.rows(), PackRow{from, to});
  } else {
    const auto write = [&](Index first, Index count, float* out) { write_cells(from, first, count, out); };
    HostUpload<BackendT>::run(context, from.rows() * from.columns(), write, to);
  }
  context.synchronize();
}

/// The view itself if the backend can read it, else a view of its copy in `storage`.
template <Backend BackendT>
InputView resident(DeviceContext<BackendT>& context, const InputView& view, Buffer<float, BackendT>& storage) {
  if (view.memory() == BackendT::memory) return view;
  storage.reset(view.rows() * view.columns());
  pack(context, view, storage.data());
  return row_major(storage.data(), view.rows(), view.columns(), BackendT::memory);
}

}  // namespace hedgerow::inline v1::detail
