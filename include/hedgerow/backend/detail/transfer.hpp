// Moving a caller's views to and from a backend, explicitly and in batches.
#pragma once

#include <string_view>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/views.hpp>

namespace hedgerow::inline v1::detail {

/// Bounds the staging memory at 64 MiB of floats, which is still long enough to hide a copy's latency.
inline constexpr Index batch_cells = Index{1} << 24;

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

/// Writes any view as packed floats in backend memory. Blocks.
template <Backend BackendT>
void pack(DeviceContext<BackendT>& context, const InputView& from, float* to) {
  if (from.packed()) {
    context.copy(static_cast<const float*>(from.data()), from.rows() * from.columns(), to);
  } else if (from.memory() == BackendT::memory) {
    context.for_each(from.rows(), PackRow{from, to});
  } else {
    HostArray<float> packed;
    const Index step = batch_rows(from.columns());
    for (Index first = 0; first < from.rows(); first += step) {
      const InputView batch = from.slice(first, min(step, from.rows() - first));
      packed.resize(batch.rows() * batch.columns());
      for (Index row = 0; row < batch.rows(); ++row) PackRow{batch, packed.data()}(row);
      context.copy(packed.data(), length(packed), to + first * from.columns());
      context.synchronize();
    }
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
