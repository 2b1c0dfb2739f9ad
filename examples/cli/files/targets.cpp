#include "files/targets.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "files/codes.hpp"
#include "files/file_bytes.hpp"
#include "files/messages.hpp"
#include "files/npy_array.hpp"

namespace cli {
namespace {

std::vector<float> load_vector(const std::string& path, std::string_view noun, const Request& request,
                               std::int64_t rows) {
  const FileBytes bytes(path);
  const NpyArray array(path, bytes.view());
  if (array.rows() != rows || array.columns() != 1) {
    refuse(path, "the array has ", count_of(array.rows(), "row"), " and ", count_of(array.columns(), "column"),
           ", but ", request.source.path.string(), " has ", count_of(rows, "row"), "; give one ", noun,
           " for each row");
  }
  std::vector<float> values(rows);
  array.copy_column(0, 0, rows, {.name = std::string(noun), .cells = values.data()});
  return values;
}

/// The rising indices of the rows that stay.
using KeptRows = std::span<const std::int64_t>;

template <class Value>
void keep_rows(std::vector<Value>& values, KeptRows kept) {
  if (values.empty()) return;
  for (std::size_t next = 0; const std::int64_t row : kept) values[next++] = values[row];
  values.resize(kept.size());
}

void keep_rows(Matrix& matrix, KeptRows kept) {
  matrix.rows = 0;
  for (const std::int64_t row : kept) {
    float* const cells = matrix.data();
    std::memmove(cells + matrix.rows++ * matrix.columns, cells + row * matrix.columns, matrix.columns * sizeof(float));
  }
}

void keep_rows(SparseMatrix& matrix, KeptRows kept) {
  std::vector<std::int64_t> offsets = {0};
  std::int64_t next = 0;
  for (const std::int64_t row : kept) {
    for (std::int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry, ++next) {
      matrix.indices[next] = matrix.indices[entry];
      matrix.values[next] = matrix.values[entry];
    }
    offsets.push_back(next);
  }
  matrix.offsets = std::move(offsets);
  matrix.indices.resize(next);
  matrix.values.resize(next);
}

void drop_unlabelled_rows(Dataset& dataset) {
  std::vector<std::int64_t> kept;
  for (std::int64_t row = 0; row < dataset.rows(); ++row) {
    if (!std::isnan(dataset.labels[row])) kept.push_back(row);
  }
  dataset.dropped_rows = dataset.rows() - std::ssize(kept);
  if (dataset.sparse) {
    keep_rows(*dataset.sparse, kept);
  } else {
    keep_rows(dataset.features, kept);
  }
  keep_rows(dataset.labels, kept);
  keep_rows(dataset.weights, kept);
  keep_rows(dataset.groups, kept);
}

}  // namespace

void finish_targets(const Request& request, std::span<const Column> columns, const RowPlace& place, Dataset& dataset) {
  const DatasetSource& source = request.source;
  const std::int64_t rows = dataset.rows();
  if (is_npy(source.label)) dataset.labels = load_vector(source.label, "label", request, rows);
  if (is_npy(source.weight)) dataset.weights = load_vector(source.weight, "weight", request, rows);

  const auto place_of = [&](Role role, std::int64_t row) {
    const auto column = std::ranges::find(columns, role, &Column::role);
    if (column != columns.end()) return join(place(row), ", ", column->title());
    const std::string& option = role == Role::label ? source.label : source.weight;
    return is_npy(option) ? npy_place(option, row) : place(row);
  };
  std::int64_t unlabelled = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (!dataset.labels.empty() && std::isnan(dataset.labels[row])) {
      if (!source.drop_unlabelled) {
        refuse(place_of(Role::label, row),
               "the label is missing; fill it in, or skip such rows with --drop-unlabelled");
      }
      ++unlabelled;
    } else if (!dataset.weights.empty() && !(dataset.weights[row] >= 0)) {
      const float weight = dataset.weights[row];
      refuse(place_of(Role::weight, row), "the weight ",
             std::isnan(weight) ? "is missing" : join(weight, " is negative"),
             "; give 0 or more, where 0 leaves the row out");
    }
  }
  if (unlabelled == 0) return;
  if (unlabelled == rows) {
    refuse(source.path.string(), "no row has a label; ",
           source.label.empty() ? "begin each line with one" : join("check --label ", source.label));
  }
  drop_unlabelled_rows(dataset);
  // A category seen only in a dropped row would shift the codes of the others, and with them the model.
  if (request.schema == nullptr) forget_unused_categories(dataset);
}

}  // namespace cli
