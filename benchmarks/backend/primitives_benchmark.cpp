// The ceilings that the components run against. Items are bytes for `copy`, calls for `launch`, and otherwise rows.
#include "support/bench.hpp"

namespace primitives_benchmark {

void copy(benchmark::State& state, Bench& bench) {
  hr::Buffer<float, Measured> other(bench.context, bench.x.size());
  bench.measure(state, 2 * other.size() * 4, [&] { bench.context.copy(bench.x.data(), other.size(), other.data()); });
}
COMPONENT_BENCHMARK(copy);

struct Nothing {
  HEDGEROW_HOST_DEVICE void operator()(Index) const {}
};

void launch(benchmark::State& state, Bench& bench) {
  bench.measure(state, 100, [&] {
    for (int call = 0; call < 100; ++call) bench.context.for_each(64, Nothing{}, 1);
  });
}
COMPONENT_BENCHMARK(launch);

struct Cell {
  const float* cells;
  HEDGEROW_HOST_DEVICE hr::Real operator()(Index item) const { return cells[item]; }
};

void exact_sum(benchmark::State& state, Bench& bench) {
  const hr::Team team(bench.context);
  bench.measure(state, Bench::rows, [&] { benchmark::DoNotOptimize(team.sum(Bench::rows, Cell{bench.x.data()})); });
}
COMPONENT_BENCHMARK(exact_sum);

}  // namespace primitives_benchmark
