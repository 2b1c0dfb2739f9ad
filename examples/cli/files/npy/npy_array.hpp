// NumPy's .npy format: a magic string, a version, a Python dictionary as text, and then the elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "files/columns/narrowing.hpp"

namespace cli {

/// A checked view of an array of numbers. An array of one dimension is one column.
class NpyArray {
 public:
  NpyArray(std::string file_name, std::string_view bytes);

  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }

  /// A run of the rows. It counts them from 0, but its messages give their indices in the file.
  NpyArray slice(std::int64_t first, std::int64_t rows) const;

  /// Where rows `first` up to `last` are stored. Empty if the array is column-major, since they are then scattered.
  std::string_view bytes_of(std::int64_t first, std::int64_t last) const;

  /// "x.npy, row index 7", which counts from 0 as NumPy does.
  std::string place(std::int64_t row) const;

  /// A double keeps apart the whole numbers beyond 2^24 that serve as category names.
  double at(std::int64_t row, std::int64_t column) const;

  /// One cell with all its digits, or nothing if it is NaN.
  std::string text(std::int64_t row, std::int64_t column) const;

  /// One cell as copy_column would give it to a target that takes ids.
  std::optional<std::int64_t> id(std::int64_t row, std::int64_t column, const Column& target) const;

  /// Copies rows `first` up to `last` of one column, and refuses an infinite feature.
  void copy_column(std::int64_t column, std::int64_t first, std::int64_t last, const Column& target) const;

  /// Whether different elements can become one float.
  bool is_wide() const { return element_bytes_ > (element_kind_ == 'f' ? 4 : 2); }
  void log_column(std::int64_t column, std::int64_t first, std::int64_t last, std::int64_t feature,
                  NarrowingLog& log) const;

 private:
  void read_element_type(std::string_view description);
  void read_shape(std::string_view shape);
  const char* address(std::int64_t row, std::int64_t column) const;

  /// Calls `visit` with a function that loads an element from an address. Says whether the element type is known.
  template <class Visit>
  bool with_loader(Visit visit) const;

  std::string file_name_;
  std::string_view elements_;
  std::int64_t file_rows_ = 0;
  std::int64_t first_row_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 1;
  std::int64_t element_bytes_ = 0;
  char element_kind_ = 0;
  bool reversed_bytes_ = false;
  bool column_major_ = false;
};

/// The bytes that go before a row-major array of floats. One column is written with one dimension.
std::string npy_float_header(std::int64_t rows, std::int64_t columns);

}  // namespace cli
