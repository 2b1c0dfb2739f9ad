// A round of training and its parts outside the tree, and prediction. Items are rows.
#include "support/bench.hpp"

namespace training_benchmark {

void objective(benchmark::State& state, Bench& bench) {
  const hr::AnyObjective<Measured> logistic = hr::Logistic{};
  const hr::Team team(bench.context);
  hr::Buffer<hr::GradientPair, Measured> out(bench.context, Bench::rows);
  bench.measure(state, Bench::rows, [&] {
    logistic.gradients(team, {bench.y.span()}, hr::row_major(bench.x.data(), Bench::rows, 1, Measured::memory),
                       hr::row_major(out.data(), Bench::rows, 1, Measured::memory));
  });
}
COMPONENT_BENCHMARK(objective);

void metric(benchmark::State& state, Bench& bench) {
  const hr::Team team(bench.context);
  const auto predictions = hr::row_major(bench.x.data(), Bench::rows, 1, Measured::memory);
  bench.measure(state, Bench::rows,
                [&] { benchmark::DoNotOptimize(hr::Rmse{}.evaluate(team, {bench.y.span()}, predictions)); });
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

void predictor(benchmark::State& state, Bench& bench) {
  hr::HistTrainer trainer{bench.context, hr::Logistic{}, {.max_depth = 8, .eta = 0.1}};
  const hr::Predictor measured(bench.context, trainer.fit(bench.dataset(), state.range(0)));
  hr::Buffer<float, Measured> out(bench.context, Bench::rows);
  bench.measure(state, Bench::rows,
                [&] { measured.predict(bench.table(), hr::row_major(out.data(), Bench::rows, 1, Measured::memory)); });
}
COMPONENT_BENCHMARK(predictor)->ArgName("trees")->Arg(20);

}  // namespace training_benchmark
