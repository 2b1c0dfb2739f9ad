// Weighted quantiles of rows that come in batches, and are never held together.
#include <cstdio>
#include <vector>

#include "instances.hpp"
#include "table.hpp"

int main() {
  hr::DeviceContext<Backend> context;
  hr::QuantileSketch sketch(context, Table::columns, {.max_bin = 1024});
  while (sketch.needs_pass()) {
    for (int first = 0; first < 100000; first += 10000) {
      const Table batch(first, 10000, [](const float* row, hr::RandomKey) { return row[0]; });
      sketch.push(batch.features(), /*weights=*/batch.y);
    }
  }
  // Weighted by itself, a uniform number has the median sqrt(1/2).
  for (const int feature : {0, 1}) {
    std::printf("feature %d has %zu bins and the median %.2f\n", feature, sketch.cuts()[feature].size(),
                sketch.quantile(feature, 0.5));
  }
}

//> feature 0 has 1023 bins and the median 0.71
//> feature 1 has 1023 bins and the median 0.50
