// Columns of mixed types as rows of floats.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/backend/detail/transfer.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/data/features.hpp>

namespace hedgerow::inline v1::detail {

HEDGEROW_HOST_DEVICE inline bool bit_at(const void* bits, Index at) {
  return (static_cast<const std::uint8_t*>(bits)[at / 8] >> at % 8 & 1) != 0;
}

template <class ValueT>
HEDGEROW_HOST_DEVICE float float_at(const void* data, Index at) {
  return static_cast<float>(static_cast<const ValueT*>(data)[at]);
}

HEDGEROW_HOST_DEVICE inline float read_cell(const ColumnView& column, Index row) {
  const Index place = column.offset + row, at = place * column.stride;
  if (column.validity != nullptr && !bit_at(column.validity, place)) return missing_value;
  // clang-format off
  switch (column.element) {
    case Element::bit:     return bit_at(column.data, at) ? 1 : 0;
    case Element::int8:    return float_at<std::int8_t>(column.data, at);
    case Element::uint8:   return float_at<std::uint8_t>(column.data, at);
    case Element::int16:   return float_at<std::int16_t>(column.data, at);
    case Element::uint16:  return float_at<std::uint16_t>(column.data, at);
    case Element::int32:   return float_at<std::int32_t>(column.data, at);
    case Element::uint32:  return float_at<std::uint32_t>(column.data, at);
    case Element::int64:   return float_at<std::int64_t>(column.data, at);
    case Element::uint64:  return float_at<std::uint64_t>(column.data, at);
    case Element::float32: return float_at<float>(column.data, at);
    case Element::float64: return float_at<double>(column.data, at);
  }
  // clang-format on
  return missing_value;
}

/// Writes a column's cells to every `step`th float. The usual types have loops in which the compiler knows the type.
inline void copy_cells(const ColumnView& column, Index first_row, Index rows, Index step, float* to) {
  const auto copy = [&](Element element, const void* validity) {
    const ColumnView known{column.data, element, validity, column.offset, column.stride};
    for (Index at = 0; at < rows; ++at) to[at * step] = read_cell(known, first_row + at);
  };
  const bool whole = column.validity == nullptr;
  if (whole && column.element == Element::float64) return copy(Element::float64, nullptr);
  if (whole && column.element == Element::float32) return copy(Element::float32, nullptr);
  if (whole && column.element == Element::int64) return copy(Element::int64, nullptr);
  copy(column.element, column.validity);
}

struct GatherRow {
  std::span<const ColumnView> columns;
  Index first_row;
  float* rows;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index c = 0; c < length(columns); ++c)
      rows[row * length(columns) + c] = read_cell(columns[c], first_row + row);
  }
};

template <Backend BackendT>
void check_columnar_view(DeviceContext<BackendT>& context, const ColumnarView& view) {
  require(view.rows >= 0, "a columnar view cannot have ", view.rows, " rows");
  for (Index c = 0; c < length(view.columns) && view.rows > 0; ++c) {
    const ColumnView& column = view.columns[c];
    require(column.offset >= 0 && column.element >= Element::bit && column.element <= Element::float64, "column ", c,
            " has a negative offset or an unknown element type");
    require(column.stride >= 0 || column.element != Element::bit, "column ", c, " has bits and a negative stride");
    try {  // the name is made only if it is needed, since that takes longer than predicting with the column
      context.check_placement(column.data, view.memory, "");
      if (column.validity != nullptr) context.check_placement(column.validity, view.memory, "");
    } catch (const InputError& error) {
      throw InputError(join("column ", c, error.what()));
    }
  }
}

/// Holds one batch at a time.
template <Backend BackendT>
class ColumnarRows {
 public:
  ColumnarRows(DeviceContext<BackendT>& context, const ColumnarView& view)
      : context_(context), view_(view), columns_(context, view.columns), rows_(context) {
    check_columnar_view(context, view);
  }

  /// The next rows from `first`, which last until the next call.
  InputView rows_from(Index first) {
    const Index width = length(view_.columns), count = min(batch_rows(width), view_.rows - first);
    rows_.reset(count * width);
    write(first, count, rows_.data());
    return row_major(rows_.data(), count, width, BackendT::memory);
  }

  /// Writes any rows as packed floats in backend memory. Host memory has been read when it returns.
  void write(Index first_row, Index rows, float* to) {
    const Index width = length(view_.columns);
    if (view_.memory == BackendT::memory)
      return context_.for_each(rows, GatherRow{columns_.span(), first_row, to}, divide_up(4096, max<Index>(1, width)));
    const auto copy = [&](Index column, Index row, Index count, float* out) {
      copy_cells(view_.columns[column], first_row + row, count, width, out);
    };
    const auto write_rows = [&](Index first, Index count, float* out) {
      write_by_column(width, first, count, out, copy);
    };
    HostUpload<BackendT>::run(context_, rows * width, write_rows, to);
  }

 private:
  DeviceContext<BackendT>& context_;
  const ColumnarView& view_;
  Buffer<ColumnView, BackendT> columns_;
  Buffer<float, BackendT> rows_;
};

}  // namespace hedgerow::inline v1::detail
