// A round of training and its parts outside the tree. Items are rows.
#include "support/bench.hpp"

namespace training_benchmark {

hr::MatrixView<const float> column(const hr::Buffer<float, Measured>& cells) {
  return hr::row_major(cells.data(), Bench::rows, 1, Measured::memory);
}

void objective(benchmark::State& state, Bench& bench) {
  const hr::AnyObjective<Measured> logistic = hr::Logistic{};
  const hr::Team team(bench.context);
  hr::Buffer<hr::GradientPair, Measured> out(bench.context, Bench::rows);
  bench.measure(state, Bench::rows, [&] {
    logistic.gradients(team, {{column(bench.y)}, column(bench.x)},
                       hr::row_major(out.data(), Bench::rows, 1, Measured::memory));
  });
}
COMPONENT_BENCHMARK(objective);

void metric(benchmark::State& state, Bench& bench) {
  const hr::Team team(bench.context);
  bench.measure(state, Bench::rows,
                [&] { benchmark::DoNotOptimize(hr::Rmse{}.evaluate(team, {{column(bench.y)}, column(bench.x)})); });
}
COMPONENT_BENCHMARK(metric);

void trainer_step(benchmark::State& state, Bench& bench) {
  hr::HistTrainer trainer{bench.context, hr::Logistic{}, {.max_depth = 8, .eta = 0.1}};
  trainer.start(bench.dataset());
  bench.measure(state, Bench::rows, [&] { trainer.step(); });
}
COMPONENT_BENCHMARK(trainer_step);

void approx_step(benchmark::State& state, Bench& bench) {
  hr::ApproxTrainer trainer{bench.context, hr::Logistic{}, {.max_depth = 8, .eta = 0.1}};
  trainer.start(bench.dataset());
  bench.measure(state, Bench::rows, [&] { trainer.step(); });
}
COMPONENT_BENCHMARK(approx_step);

}  // namespace training_benchmark
