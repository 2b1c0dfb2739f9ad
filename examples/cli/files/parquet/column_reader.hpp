// One column of a Parquet file, on its way into a dataset.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "files/columns/codes.hpp"
#include "files/columns/narrowing.hpp"
#include "files/columns/targets.hpp"
#include "files/parquet/arrays.hpp"

namespace cli {

/// The id of a group or a row, or nothing for a null. `cells` is a plain array as text.
std::optional<std::int64_t> id_in(const arrow::LargeBinaryArray& cells, std::int64_t at, const Column& column,
                                  const std::function<std::string()>& place);

class ColumnReader {
 public:
  /// Refuses a type that cannot play the column's role.
  ColumnReader(const Request& request, Column& column, const arrow::DataType& type, RowPlace place);

  /// Takes the rows from `first`.
  void add(const std::shared_ptr<arrow::Array>& array, std::int64_t first, NarrowingLog& log);

  /// All ranks call it. Text and categories get their values only here.
  void finish(Dataset& dataset, NarrowingLog& log);

 private:
  std::string cell_place(std::int64_t row) const { return column_->cell_place(place_(row)); }
  Kind kind_in_model() const;

  void add_numbers(const arrow::Array& array, const arrow::DoubleArray& numbers, std::int64_t first, NarrowingLog& log);
  void add_name(std::int64_t row, std::string_view name);
  void store(std::int64_t row, double value) const;

  /// What the names of all ranks stand for.
  Kind judge(const FoundNames& found) const;
  void parse_names(Kind kind, std::int64_t rows, NarrowingLog& log) const;
  void note(Kind kind, Dataset& dataset) const;

  const Request* request_;
  Column* column_;
  RowPlace place_;
  Kind kind_;
  bool by_name_;  ///< Then until the end, a cell holds the bits of its name's place in `names_`.
  bool has_values_ = false;
  std::deque<std::string> names_;
  std::vector<std::int64_t> first_rows_;
  std::unordered_map<std::string_view, std::uint32_t> places_;
};

}  // namespace cli
