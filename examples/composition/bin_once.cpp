// A search among parameters that bins its training and validation rows once.
#include <cstdio>

#include "instances.hpp"
#include "table.hpp"

int main() {
  const auto noisy = [](const float* row, hr::RandomKey random) {
    return hr::Real(row[0]) * row[1] + (random.uniform() - 0.5);
  };
  const Table rows(0, 5000, noisy), held_out(5000, 2000, noisy);
  hr::DeviceContext<Backend> context;

  hr::HistTrainer binner{context, hr::SquaredError{}};
  const hr::BinnedFeatures bins = binner.bin(rows.dataset());
  const hr::Dataset training{.labels = rows.y, .bins = bins};
  const hr::Dataset validation{.labels = held_out.y, .bins = binner.bin(held_out.dataset(), bins)};

  for (const int depth : {1, 3, 8}) {
    hr::HistTrainer trainer{context, hr::SquaredError{}, {.max_depth = depth}};
    const hr::Forest forest =
        trainer.fit(training, 200, {.validation = {{"valid", validation}}, .early_stopping_rounds = 10});
    std::printf("depth %d: %.3f after %ld rounds\n", depth, std::stod(forest.attributes.at("best_score")),
                forest.rounds());
  }
}

//> depth 1: 0.298 after 31 rounds
//> depth 3: 0.287 after 10 rounds
//> depth 8: 0.292 after 5 rounds
