// Trains on a GPU and on the CPU, and compares the models.
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include <hedgerow/hedgerow.cuh>

namespace hr = hedgerow;

std::vector<float> read_numbers(const char* path) {
  std::ifstream file(path);
  return {std::istream_iterator<float>(file), {}};
}

template <class Backend>
hr::Forest train_on(const hr::Dataset& training) {
  hr::DeviceContext<Backend> context;
  hr::HistTrainer trainer{context, hr::SquaredError{}, hr::Parameters{.max_depth = 8}};
  return trainer.fit(training, 100);
}

int main() {
  const std::vector<float> x = read_numbers("train_x.txt"), y = read_numbers("train_y.txt");
  const hr::Dataset training{.features = hr::row_major(x.data(), std::ssize(y), 6), .labels = y};

  const hr::Forest from_gpu = train_on<hr::Cuda>(training);
  std::puts(from_gpu == train_on<hr::Cpu>(training) ? "the models are the same" : "the models differ");
}

//> the models are the same
