// Rows for the examples to learn from.
#pragma once

#include <vector>

#include <hedgerow/core/random.hpp>
#include <hedgerow/data/dataset.hpp>

struct Table {
  static constexpr int columns = 3;

  std::vector<float> x, y;

  /// Features are uniform from 0 to 1. `label(features, random)` may use its key for noise.
  template <class Label>
  Table(int first_row, int rows, Label label) {
    for (int row = first_row; row < first_row + rows; ++row) {
      const hedgerow::RandomKey random(row);
      for (int column = 0; column < columns; ++column) x.push_back(random[column].uniform().to_float());
      y.push_back(hedgerow::Real(label(&x[x.size() - columns], random)).to_float());
    }
  }

  /// The label is the product of the first two features.
  Table(int first_row, int rows)
      : Table(first_row, rows, [](const float* row, hedgerow::RandomKey) { return row[0] * row[1]; }) {}

  hedgerow::Features features() const { return hedgerow::row_major(x.data(), std::ssize(y), columns); }
  hedgerow::Dataset dataset() const { return {.features = features(), .labels = y}; }

  double mean_error(const std::vector<float>& predictions) const {
    hedgerow::Real sum = 0;
    for (std::size_t row = 0; row < y.size(); ++row) sum += hedgerow::abs(predictions[row] - y[row]);
    return sum.to_double() / static_cast<double>(y.size());
  }
};
