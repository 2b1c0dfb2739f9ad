// Arrow's arrays of every type as the few that a dataset needs.
#pragma once

#include <memory>
#include <string>

#include <arrow/array.h>
#include <arrow/result.h>

namespace cli {

/// Raises an InputError with the place and Arrow's own words.
void check(const arrow::Status& status, const std::string& place);

template <class Value>
Value checked(arrow::Result<Value> result, const std::string& place) {
  check(result.status(), place);
  return std::move(result).ValueUnsafe();
}

enum class Kind { numbers, dates, durations, text, other };

/// That of a dictionary is its values'.
Kind kind_of(const arrow::DataType& type);

/// Replaces a dictionary's codes by its values.
std::shared_ptr<arrow::Array> plain(const std::shared_ptr<arrow::Array>& array, const std::string& place);

/// For a plain array that is not text. Dates are days since 1970, and durations are days.
std::shared_ptr<arrow::DoubleArray> as_doubles(const std::shared_ptr<arrow::Array>& array, const std::string& place);

/// For any plain array.
std::shared_ptr<arrow::LargeBinaryArray> as_text(const std::shared_ptr<arrow::Array>& array, const std::string& place);

}  // namespace cli
