// Seeded tables with a column of many categories.
#pragma once

#include <cmath>

#include <hedgerow/core/messages.hpp>

#include "support/tables.hpp"

struct LevelShape {
  std::int64_t rows = 12000;
  int levels = 100;
  double effect = 1;  ///< The standard deviation of the categories' effects. The noise has 1.
  double missing_share = 0;
  bool weighted = false;
  bool skewed = false;     ///< Whether the first categories have far more rows than the last.
  std::uint64_t seed = 1;  ///< Of the rows. The effects are always the same.
};

inline double mean_squared_error(const std::vector<float>& found, const std::vector<float>& labels) {
  double sum = 0;
  for (std::size_t row = 0; row < found.size(); ++row) sum += std::pow(double{found[row]} - labels[row], 2);
  return sum / static_cast<double>(found.size());
}

/// A category and a number, whose effects add up to the label.
struct LevelTable {
  Table table{2};
  hedgerow::Categories categories = hedgerow::Categories(2);

  explicit LevelTable(const LevelShape& shape) {
    Random of_effects(0), random(shape.seed);
    std::vector<hedgerow::Real> effects;
    for (int level = 0; level < shape.levels; ++level) {
      categories[0].push_back(hedgerow::join("c", 1000000 + level));
      effects.push_back(shape.effect * of_effects.bell());
    }
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      const int level = random.below(shape.skewed ? 1 + random.below(shape.levels) : shape.levels);
      const bool absent = random.uniform() < shape.missing_share;
      const hedgerow::Real number = random.bell();
      table.x.insert(table.x.end(), {absent ? missing : static_cast<float>(level), number.to_float()});
      table.y.push_back((effects[level] + number + random.bell()).to_float());
      if (shape.weighted) table.w.push_back(hedgerow::exp(random.bell() / 2).to_float());
    }
  }

  /// The same rows, with the categories listed in another order.
  LevelTable relisted(std::uint64_t seed) const {
    LevelTable other = *this;
    const std::vector<std::int64_t> place = Random(seed).permutation(std::ssize(categories[0]));
    for (std::size_t level = 0; level < place.size(); ++level) other.categories[0][place[level]] = categories[0][level];
    for (std::int64_t row = 0; row < table.rows(); ++row) {
      float& code = other.table.x[2 * row];
      if (!std::isnan(code)) code = static_cast<float>(place[static_cast<std::size_t>(code)]);
    }
    return other;
  }

  hedgerow::Dataset dataset() const {
    hedgerow::Dataset data = table.dataset();
    data.categories = categories;
    return data;
  }
};
