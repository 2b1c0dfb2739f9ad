// A random forest, composed from the sketch, the binned matrix and the grower.
#include <cstdio>
#include <vector>

#include "instances.hpp"
#include "table.hpp"

/// How often each row is drawn, in as many draws as there are rows.
std::vector<float> bootstrap(hr::Index rows, hr::RandomKey random) {
  std::vector<float> counts(rows);
  for (hr::Index draw = 0; draw < rows; ++draw) ++counts[random[draw].below(rows)];
  return counts;
}

hr::Forest random_forest(hr::DeviceContext<Backend>& context, const Table& table, int trees) {
  const hr::Features features = table.features();
  hr::QuantileSketch sketch(context, features.columns());
  while (sketch.needs_pass()) sketch.push(features);
  const hr::BinnedMatrix bins(context, sketch.cuts(), features);

  // With these derivatives and no penalty, a leaf is the mean of its rows' labels.
  std::vector<hr::GradientPair> pairs(table.y.size());
  for (std::size_t row = 0; row < pairs.size(); ++row) pairs[row] = {-table.y[row], 1};
  const hr::Buffer gradients(context, pairs);
  hr::Grower grower(context, {.max_depth = 0, .eta = 1.0 / trees, .lambda = 0, .colsample_bynode = 0.7});

  hr::Forest forest{.features = features.columns(), .base_score = {0}};
  for (int tree = 0; tree < trees; ++tree) {
    const hr::Buffer weights(context, bootstrap(features.rows(), hr::RandomKey(tree)));
    forest.trees.push_back(grower.grow(bins, gradients.span(), {.weights = weights.span(), .round = tree}));
    forest.round_ends.push_back(tree + 1);
  }
  return forest;
}

int main() {
  const Table noisy(0, 5000, [](const float* row, hr::RandomKey random) {
    return hr::Real(row[0]) * row[1] + (random.uniform() - 0.5);
  });
  const Table clean(5000, 1000);

  hr::DeviceContext<Backend> context;
  for (const int trees : {1, 50}) {
    const hr::Predictor predictor(context, random_forest(context, noisy, trees));
    std::printf("error of %d: %.2f\n", trees, clean.mean_error(predictor.predict(clean.features())));
  }
}

//> error of 1: 0.25
//> error of 50: 0.08
