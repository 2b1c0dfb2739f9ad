// Fits y = x^2 and predicts at x = 0.5. For a GPU, include hedgerow.cuh in a .cu file and write hr::Cuda.
#include <iostream>
#include <vector>

#include <hedgerow/hedgerow.hpp>

namespace hr = hedgerow;

int main() {  // NOLINT(bugprone-exception-escape): bad input would end the program with its message
  std::vector<double> x, y;
  for (int i = 0; i < 1000; ++i) {
    x.push_back(i / 1000.0);
    y.push_back(x.back() * x.back());
  }

  hr::DeviceContext<hr::Cpu> context;
  hr::HistTrainer trainer{context, hr::SquaredError{}, {.max_depth = 8}};
  const hr::Forest forest = trainer.fit({.features = hr::row_major(x.data(), 1000, 1), .labels = y}, 100);
  std::cout << hr::Predictor(context, forest).predict(std::vector{0.5})[0] << '\n';
}
