#include "files/drop_rows.hpp"

#include <cstring>
#include <span>
#include <utility>

#include "files/roles.hpp"

namespace cli {
namespace {

/// The rising indices of the rows that stay.
using KeptRows = std::span<const std::int64_t>;

template <class Value>
void keep_rows(Value* cells, std::int64_t columns, KeptRows kept) {
  for (std::int64_t next = 0; const std::int64_t row : kept) {
    std::memmove(cells + next++ * columns, cells + row * columns, columns * sizeof(Value));
  }
}

template <class Value>
void keep_rows(std::vector<Value>& values, std::int64_t rows, KeptRows kept) {
  if (values.empty()) return;
  const std::int64_t columns = std::ssize(values) / rows;
  keep_rows(values.data(), columns, kept);
  values.resize(kept.size() * columns);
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

}  // namespace

void drop_rows(Dataset& dataset, const std::function<bool(std::int64_t row)>& unwanted) {
  const std::int64_t rows = dataset.rows();
  std::vector<std::int64_t> kept;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (!unwanted(row)) kept.push_back(row);
  }
  if (dataset.sparse) {
    keep_rows(*dataset.sparse, kept);
  } else {
    keep_rows(dataset.features.data(), dataset.features.columns, kept);
    dataset.features.rows = std::ssize(kept);
  }
  for (const TargetOption& option : target_options) {
    if (option.floats != nullptr) keep_rows(dataset.*option.floats, rows, kept);
    if (option.ids != nullptr) keep_rows(dataset.*option.ids, rows, kept);
  }
}

}  // namespace cli
