// A round of training and its parts outside the tree. Items are rows.
#include "support/bench.hpp"
#include "train/own_policies.hpp"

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

/// Trees change as a run goes on, so each benchmark takes the same rounds.
constexpr int rounds = Measured::memory == hr::Memory::device ? 100 : 5;

template <class Parts>
void measure_steps(benchmark::State& state, Bench& bench, const hr::AnyObjective<Measured>& objective,
                   const Parts& parts) {
  hr::Trainer trainer{bench.context, objective, hr::Parameters{.max_depth = 8, .eta = 0.1}, parts};
  trainer.start(bench.dataset());
  bench.measure(state, Bench::rows, [&] { trainer.step(); });
}

void trainer_step(benchmark::State& state, Bench& bench) { measure_steps(state, bench, hr::Logistic{}, hr::Parts<>{}); }
COMPONENT_BENCHMARK(trainer_step)->Iterations(rounds);

void own_criterion_step(benchmark::State& state, Bench& bench) {
  measure_steps(state, bench, hr::Logistic{}, hr::Parts<hr::Hist, hr::GradientAndHessian, own::Gain>{});
}
COMPONENT_BENCHMARK(own_criterion_step)->Iterations(rounds);

void own_policies_step(benchmark::State& state, Bench& bench) {
  measure_steps(state, bench, own::Logistic{}, hr::Parts<hr::Hist, own::Statistic, own::Gain>{});
}
COMPONENT_BENCHMARK(own_policies_step)->Iterations(rounds);

void approx_step(benchmark::State& state, Bench& bench) {
  measure_steps(state, bench, hr::Logistic{}, hr::Parts<hr::Approx>{});
}
COMPONENT_BENCHMARK(approx_step)->Iterations(rounds);

}  // namespace training_benchmark
