#include "files/targets.hpp"

#include <algorithm>
#include <cmath>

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

void drop_unlabelled_rows(Dataset& dataset) {
  Matrix& features = dataset.features;
  std::int64_t kept = 0;
  for (std::int64_t row = 0; row < features.rows; ++row) {
    if (std::isnan(dataset.labels[row])) continue;
    if (kept != row) {
      std::copy_n(features.data() + row * features.columns, features.columns,
                  features.data() + kept * features.columns);
      dataset.labels[kept] = dataset.labels[row];
      if (!dataset.weights.empty()) dataset.weights[kept] = dataset.weights[row];
    }
    ++kept;
  }
  dataset.dropped_rows = features.rows - kept;
  features.rows = kept;
  dataset.labels.resize(kept);
  if (!dataset.weights.empty()) dataset.weights.resize(kept);
}

}  // namespace

void finish_targets(const Request& request, std::span<const Column> columns, const RowPlace& place, Dataset& dataset) {
  const DatasetSource& source = request.source;
  const std::int64_t rows = dataset.features.rows;
  if (is_npy(source.label)) dataset.labels = load_vector(source.label, "label", request, rows);
  if (is_npy(source.weight)) dataset.weights = load_vector(source.weight, "weight", request, rows);

  const auto place_of = [&](Role role, std::int64_t row) {
    const auto column = std::ranges::find(columns, role, &Column::role);
    if (column != columns.end()) return join(place(row), ", ", column->title());
    return npy_place(role == Role::label ? source.label : source.weight, row);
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
  if (unlabelled == rows) refuse(source.path.string(), "no row has a label; check --label ", source.label);
  drop_unlabelled_rows(dataset);
  // A category seen only in a dropped row would shift the codes of the others, and with them the model.
  if (request.schema == nullptr) forget_unused_categories(dataset);
}

}  // namespace cli
