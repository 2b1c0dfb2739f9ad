// Views of memory that someone else owns. All are trivially copyable, so a kernel takes them by value.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include <hedgerow/core/detail/indices.hpp>
#include <hedgerow/core/detail/wrapping.hpp>

namespace hedgerow::inline v1 {

/// Where a view points.
enum class Memory {
  host,
  device,  ///< That of the context's device, such as a GPU.
};

/// A matrix with any strides, which count elements and may be negative. A functor may read it.
/// `row_major(data, rows, columns, memory)` and `column_major` make the usual ones, in host memory by default.
template <class ValueT>
struct MatrixView {
  ValueT* data = nullptr;  ///< Row 0 of column 0.
  Index rows = 0;
  Index columns = 0;
  Index row_stride = 0;
  Index column_stride = 0;
  Memory memory = Memory::host;

  /// One cell. Nothing is checked.
  HEDGEROW_HOST_DEVICE ValueT& operator()(Index row, Index column) const {
    return data[row * row_stride + column * column_stride];
  }

  /// The rows [first, first + count).
  HEDGEROW_HOST_DEVICE MatrixView slice(Index first, Index count) const {
    return {data + first * row_stride, count, columns, row_stride, column_stride, memory};
  }

  template <std::same_as<const ValueT> Constant>
  HEDGEROW_HOST_DEVICE operator MatrixView<Constant>() const {
    return {data, rows, columns, row_stride, column_stride, memory};
  }
};

/// A view of rows that follow one another.
template <class ValueT>
MatrixView<ValueT> row_major(ValueT* data, Index rows, Index columns, Memory memory = Memory::host) {
  return {data, rows, columns, columns, 1, memory};
}

/// A view of columns that follow one another.
template <class ValueT>
MatrixView<ValueT> column_major(ValueT* data, Index rows, Index columns, Memory memory = Memory::host) {
  return {data, rows, columns, 1, rows, memory};
}

namespace detail {
template <class ValueT>
concept InputElement =
    std::same_as<std::remove_const_t<ValueT>, float> || std::same_as<std::remove_const_t<ValueT>, double>;

template <class Column>
concept Contiguous = requires(const Column column) {
  { column.data() } -> std::convertible_to<const typename Column::value_type*>;
  column.size();
};
}  // namespace detail

/// Input of floats or doubles, read as floats, with NaN for a missing value. The element type is known at run time:
/// every thread takes the same branch, and no kernel is compiled twice.
class InputView {
 public:
  InputView() = default;

  /// A matrix in either memory.
  template <detail::InputElement ValueT>
  InputView(MatrixView<ValueT> view)
      : data_(view.data),
        rows_(view.rows),
        columns_(view.columns),
        row_stride_(view.row_stride),
        column_stride_(view.column_stride),
        memory_(view.memory),
        doubles_(sizeof(ValueT) == sizeof(double)) {}

  /// One column in host memory, such as a std::vector of labels. As with a std::span, that must outlive the view.
  template <detail::Contiguous Column>
    requires detail::InputElement<typename Column::value_type>
  InputView(const Column& column) : InputView(row_major(column.data(), static_cast<Index>(column.size()), 1)) {}

  /// Its shape.
  HEDGEROW_HOST_DEVICE Index rows() const { return rows_; }
  HEDGEROW_HOST_DEVICE Index columns() const { return columns_; }
  HEDGEROW_HOST_DEVICE bool empty() const { return rows_ == 0 || columns_ == 0; }
  Memory memory() const { return memory_; }

  /// One cell. Nothing is checked.
  HEDGEROW_HOST_DEVICE float operator()(Index row, Index column = 0) const {
    const Index at = row * row_stride_ + column * column_stride_;
    return doubles_ ? static_cast<float>(static_cast<const double*>(data_)[at]) : static_cast<const float*>(data_)[at];
  }

  /// The rows [first, first + count).
  InputView slice(Index first, Index count) const {
    InputView part = *this;
    const auto element_bytes = static_cast<Index>(doubles_ ? sizeof(double) : sizeof(float));
    part.data_ = static_cast<const char*>(data_) + first * row_stride_ * element_bytes;
    part.rows_ = count;
    return part;
  }

  /// @cond the library's own
  HEDGEROW_HOST_DEVICE const void* data() const { return data_; }
  Index row_stride() const { return row_stride_; }
  Index column_stride() const { return column_stride_; }
  bool holds_doubles() const { return doubles_; }

  /// A cell as it is stored, if the view holds doubles.
  HEDGEROW_HOST_DEVICE const double* double_at(Index row, Index column) const {
    return static_cast<const double*>(data_) + row * row_stride_ + column * column_stride_;
  }

  /// Whether the cells are floats with no gaps, row after row.
  HEDGEROW_HOST_DEVICE bool packed() const {
    return !doubles_ && row_stride_ == columns_ && (column_stride_ == 1 || columns_ == 1);
  }

  /// Asks a CPU to fetch a cell that will soon be read.
  void prefetch(Index row, Index column) const {
    const auto element_bytes = static_cast<Index>(doubles_ ? sizeof(double) : sizeof(float));
    __builtin_prefetch(static_cast<const char*>(data_) + (row * row_stride_ + column * column_stride_) * element_bytes);
  }
  /// @endcond

 private:
  const void* data_ = nullptr;
  Index rows_ = 0, columns_ = 0, row_stride_ = 0, column_stride_ = 0;
  Memory memory_ = Memory::host;
  bool doubles_ = false;
};

/// A view as a field of a struct, such as the labels of a Dataset. It converts from whatever the view does. Given a
/// temporary container, it keeps that container alive, since the struct may outlast the expression that made it.
template <class View>
class Kept : public View {
 public:
  using View::View;
  Kept() = default;
  Kept(const View& view) : View(view) {}

  template <detail::Contiguous Column>
    requires std::constructible_from<View, const Column&>
  Kept(Column&& temporary)  // NOLINT(bugprone-forwarding-reference-overload): no reference is Contiguous
      : owner_(detail::share<std::remove_const_t<Column>>(std::forward<Column>(temporary))) {
    View::operator=(View(*static_cast<const Column*>(owner_.get())));
  }

 private:
  std::shared_ptr<void> owner_;
};

namespace detail {

template <class ValueT>
MatrixView<ValueT> columns_of(const MatrixView<ValueT>& matrix, Index column, Index count) {
  // A rank with no rows has a null pointer, to which nothing may be added.
  ValueT* first = matrix.rows > 0 ? &matrix(0, column) : matrix.data;
  return {first, matrix.rows, count, matrix.row_stride, matrix.column_stride, matrix.memory};
}

template <class ValueT>
MatrixView<ValueT> column_of(const MatrixView<ValueT>& matrix, Index column) {
  return columns_of(matrix, column, 1);
}

}  // namespace detail
}  // namespace hedgerow::inline v1
