// Uploading floats that must first be made on the host: from doubles, from columns, or from cells with gaps.
#pragma once

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/core/detail/function_ref.hpp>
#include <hedgerow/core/detail/host_array.hpp>

namespace hedgerow::inline v1::detail {

/// Bounds the staging memory at 64 MiB of floats, which is still long enough to hide a copy's latency.
inline constexpr Index batch_cells = Index{1} << 24;

/// `write(first, count, out)` writes so many cells of a table, which are numbered row by row. Several threads may call
/// it at once.
using WriteCells = FunctionRef<Index, Index, float*>;

/// Does that for a table that is best read a row at a time. `read(row, column)` gives a cell.
template <class Read>
void write_by_row(Index columns, Index first, Index count, float* out, Read read) {
  for (Index row = first / columns, begin = first % columns; count > 0; ++row, begin = 0) {
    const Index run = min(count, columns - begin);
    for (Index at = 0; at < run; ++at) out[at] = read(row, begin + at);
    out += run;
    count -= run;
  }
}

/// The same a column at a time, in bands of rows whose part of `out` stays in the cache.
/// `copy(column, first_row, rows, to)` writes that column's cells to every `columns`th float from `to`.
template <class Copy>
void write_by_column(Index columns, Index first, Index count, float* out, Copy copy) {
  constexpr Index band_rows = 256;
  const Index first_row = first / columns, first_column = first % columns;
  const Index last_row = (first + count) / columns, end_column = (first + count) % columns;
  for (Index band = first_row; band <= last_row; band += band_rows) {
    for (Index column = 0; column < columns; ++column) {
      const Index begin = max(band, column < first_column ? first_row + 1 : first_row);
      const Index end = min(band + band_rows, column < end_column ? last_row + 1 : last_row);
      if (begin < end) copy(column, begin, end - begin, out + (begin * columns + column - first));
    }
  }
}

template <class BackendT>
struct ReferenceHostUpload {
  /// Fills `to`, which is backend memory. Blocks.
  static void run(DeviceContext<BackendT>& context, Index cells, WriteCells write, float* to) {
    HostArray<float> batch(min(cells, batch_cells));
    for (Index first = 0; first < cells; first += batch_cells) {
      const Index count = min(batch_cells, cells - first);
      write(first, count, batch.data());
      context.copy(batch.data(), count, to + first);
      context.synchronize();
    }
  }
};

template <class BackendT>
struct port::HostUpload : ReferenceHostUpload<BackendT> {};

}  // namespace hedgerow::inline v1::detail
