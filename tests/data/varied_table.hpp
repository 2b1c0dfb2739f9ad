// A table with the columns that tuned loops find awkward, and its cuts.
#pragma once

#include <array>

#include "support/backend.hpp"
#include "support/tables.hpp"

/// Columns take turns at being smooth, constant, two-valued, mostly missing, long-tailed, of a few hundred uneven
/// levels, spiked among smooth values, and all missing.
inline Table varied_table(Index rows, Index features, bool weighted) {
  Random random(rows);
  const auto value_of = [&](Index feature) {
    const float smooth = random.bell().to_float();
    const std::array values = {smooth,
                               2.5F,
                               random.below(4) == 0 ? 1.0F : -0.0F,
                               random.below(5) == 0 ? smooth : missing,
                               hr::exp(12 * hr::Real(smooth)).to_float(),
                               static_cast<float>(random.below(1 + random.below(400))),
                               random.below(3) == 0 ? smooth : static_cast<float>(random.below(3)),
                               missing};
    return values[feature % values.size()];
  };
  Table table{features};
  table.y.resize(rows);
  for (Index cell = 0; cell < rows * features; ++cell) table.x.push_back(value_of(cell % features));
  for (Index row = 0; row < rows && weighted; ++row) {
    table.w.push_back(random.below(10) == 0 ? 0 : hr::exp(5 * random.bell()).to_float());
  }
  return table;
}

template <class BackendT>
hr::Cuts sketch_of(hr::DeviceContext<BackendT>& context, const hr::InputView& values, const hr::InputView& weights,
                   int max_bin) {
  hr::QuantileSketch sketch(context, values.columns(), hr::SketchOptions{.max_bin = max_bin});
  while (sketch.needs_pass()) sketch.push(values, weights);
  return sketch.cuts();
}
