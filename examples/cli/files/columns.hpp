// Decides what each column of a file is for, whatever the file's format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "files/dataset.hpp"

namespace cli {

/// The arguments of read_dataset.
struct Request {
  const DatasetSource& source;
  const Schema* schema = nullptr;  ///< Null for training data.
};

enum class Role { ignored, feature, label, weight };

/// What a column may hold. The cells themselves settle `either`.
enum class Content { numbers, names, either };

struct Column {
  std::string name;
  Role role = Role::ignored;
  Content content = Content::numbers;
  std::int64_t feature = 0;                               ///< Its place among the features.
  const std::vector<std::string>* known_names = nullptr;  ///< The model's categories or classes, if it has any.
  float* cells = nullptr;                                 ///< Where its first row goes in the dataset.
  std::int64_t stride = 1;

  float& at(std::int64_t row) const { return cells[row * stride]; }

  /// "column "speed"" or "label column "y"", for messages.
  std::string title() const;
};

/// Whether the label or weight option names a column, as opposed to a file or nothing.
bool names_a_column(const std::string& option);

/// One entry for each of the file's `width` columns. `header` is empty if they have no names.
std::vector<Column> plan_columns(const Request& request, const std::vector<std::string>& header, std::size_t width);

/// Makes a dataset of `rows` unset rows, and points each column that is not ignored at its place there.
Dataset allocate_dataset(const Request& request, std::vector<Column>& columns, std::int64_t rows, bool has_header);

}  // namespace cli
