// Fits y = x^2, and predicts at x = 0.5.
#include <cstdio>
#include <vector>

#include "backend.hpp"

int main() {
  std::vector<double> x(1000), y(1000);
  for (int row = 0; row < 1000; ++row) x[row] = row / 1000.0, y[row] = x[row] * x[row];

  hr::DeviceContext<Backend> context;
  hr::HistTrainer trainer{context, hr::SquaredError{}, {.max_depth = 8}};
  const hr::Forest forest = trainer.fit({.features = hr::row_major(x.data(), 1000, 1), .labels = y}, 100);
  std::printf("%.2f\n", hr::Predictor(context, forest).predict(std::vector{0.5})[0]);
}

//> 0.25
