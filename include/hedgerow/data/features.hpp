// The forms in which a caller may hold features: dense, compressed sparse, or column by column. All are views.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <hedgerow/core/views.hpp>
#include <hedgerow/data/absent.hpp>

namespace hedgerow::inline v1 {

class NarrowingCheck;

/// Indices of 32 or 64 bits, with the width known at run time.
class IndexView {
 public:
  IndexView() = default;

  /// Of 64 bits if `wide`, and otherwise 32. It takes no number there, which would be mistaken for a count.
  IndexView(const void* data, std::same_as<bool> auto wide) : data_(data), wide_(wide) {}

  template <std::signed_integral IndexT>
    requires(sizeof(IndexT) == 4 || sizeof(IndexT) == 8)
  IndexView(const IndexT* data) : IndexView(data, sizeof(IndexT) == 8) {}

  /// @cond the library's own
  IndexView from(Index first) const { return {static_cast<const char*>(data_) + first * (wide_ ? 8 : 4), wide_}; }
  const void* data() const { return data_; }
  bool wide() const { return wide_; }
  /// @endcond

  /// One index. Nothing is checked.
  HEDGEROW_HOST_DEVICE Index operator[](Index at) const {
    return wide_ ? static_cast<const std::int64_t*>(data_)[at] : static_cast<const std::int32_t*>(data_)[at];
  }

 private:
  const void* data_ = nullptr;
  bool wide_ = false;
};

/// CSR or CSC, as SciPy and cuSPARSE lay them out. Indices may be in any order, but none may come twice in its row or
/// column.
struct SparseView {
  /// Its shape.
  Index rows = 0;
  Index columns = 0;
  IndexView offsets = {};  ///< One for each row, or for each column of a CSC matrix, and one more.
  IndexView indices = {};  ///< The column of each entry, or its row in a CSC matrix.
  InputView values = {};   ///< One contiguous column, with a row for each index. The indices are in the same memory.
  bool by_column = false;  ///< Whether it is CSC.
  /// A promise that this is CSR whose indices are in range and ascend in each row. It saves the check of a matrix in
  /// the backend's memory, which would make the host wait for a device.
  bool trusted = false;
  Absent absent = Absent::missing;  ///< What the entries that it leaves out stand for.
};

/// A view of compressed sparse rows.
template <detail::InputElement ValueT>
SparseView csr(Index rows, Index columns, IndexView offsets, IndexView indices, ValueT* values, Index entries,
               Memory memory = Memory::host) {
  return {rows, columns, offsets, indices, row_major(values, entries, 1, memory), false};
}

/// A view of compressed sparse columns.
template <detail::InputElement ValueT>
SparseView csc(Index rows, Index columns, IndexView offsets, IndexView indices, ValueT* values, Index entries,
               Memory memory = Memory::host) {
  return {rows, columns, offsets, indices, row_major(values, entries, 1, memory), true};
}

/// The type of a column's values.
enum class Element {
  bit,  ///< Arrow's packed boolean. cuDF's is `uint8`.
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
};

/// One column, as Arrow and cuDF lay it out. Values are read as the nearest float.
struct ColumnView {
  const void* data = nullptr;
  Element element = Element::float32;
  const void* validity = nullptr;  ///< A bit for each row, lowest first, and 0 where it is missing. Null if none is.
  Index offset = 0;                ///< The place of row 0 in both arrays.
  Index stride = 1;                ///< Elements from one place of `data` to the next, as in a column of a matrix.
};

/// A column whose Element is that of the pointer.
template <class ValueT>
  requires std::integral<ValueT> || detail::InputElement<ValueT>
ColumnView column_of(const ValueT* data, const void* validity = nullptr, Index offset = 0) {
  constexpr int size = sizeof(ValueT), doublings = size == 1 ? 0 : size == 2 ? 1 : size == 4 ? 2 : 3;
  constexpr auto integer =
      static_cast<Element>(static_cast<int>(Element::int8) + 2 * doublings + std::is_unsigned_v<ValueT>);
  return {data, std::integral<ValueT> ? integer : size == 4 ? Element::float32 : Element::float64, validity, offset};
}

/// A table whose columns each have their own type and place.
struct ColumnarView {
  Index rows = 0;                        ///< The length of every column.
  std::vector<ColumnView> columns = {};  ///< One for each feature.
  Memory memory = Memory::host;
};

/// A view of features: dense, sparse or columnar. docs/data.md shows how to make each.
class Features {
 public:
  Features() = default;
  /// From each form. A dense one is anything that makes an InputView.
  Features(const SparseView& view) : form_(Form::sparse), sparse_(view) {}
  Features(ColumnarView view) : form_(Form::columnar), columnar_(std::move(view)) {}

  template <std::convertible_to<InputView> Dense>
  Features(const Dense& view) : dense_(view) {}

  /// Its shape.
  Index rows() const { return dense() ? dense_.rows() : sparse() ? sparse_.rows : columnar_.rows; }
  Index columns() const {
    return dense() ? dense_.columns() : sparse() ? sparse_.columns : detail::length(columnar_.columns);
  }
  /// Where the data is.
  Memory memory() const { return dense() ? dense_.memory() : sparse() ? sparse_.values.memory() : columnar_.memory; }

  /// Null unless the features have that form.
  const InputView* dense() const { return form_ == Form::dense ? &dense_ : nullptr; }
  const SparseView* sparse() const { return form_ == Form::sparse ? &sparse_ : nullptr; }
  const ColumnarView* columnar() const { return form_ == Form::columnar ? &columnar_ : nullptr; }

  /// For floats that were made from wider values, the check that saw those. It must last as long as the view.
  const NarrowingCheck* narrowing() const { return narrowing_; }
  void set_narrowing(const NarrowingCheck* check) { narrowing_ = check; }

 private:
  // nvcc 12.2 cannot compile a std::variant that holds a vector.
  enum class Form { dense, sparse, columnar };

  Form form_ = Form::dense;
  InputView dense_;
  SparseView sparse_;
  ColumnarView columnar_;
  const NarrowingCheck* narrowing_ = nullptr;
};

}  // namespace hedgerow::inline v1
