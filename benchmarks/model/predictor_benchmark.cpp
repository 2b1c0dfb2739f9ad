// Predicting and explaining with 20 trees of depth 8. Items are rows.
#include "support/bench.hpp"

namespace predictor_benchmark {

void measure(benchmark::State& state, Bench& bench, Index rows, hr::Output output) {
  static const hr::Forest forest =
      hr::HistTrainer{bench.context, hr::Logistic{}, {.max_depth = 8, .eta = 0.1}}.fit(bench.dataset(), 20);
  const hr::Predictor measured(bench.context, forest, {.shap = true});
  const Index columns = measured.columns({output});
  hr::Buffer<float, Measured> out(bench.context, rows * columns);
  bench.measure(state, rows, [&] {
    measured.predict(bench.table().slice(0, rows), hr::row_major(out.data(), rows, columns, Measured::memory),
                     {output});
  });
}

void predictor(benchmark::State& state, Bench& bench) { measure(state, bench, Bench::rows, hr::Output::value); }
COMPONENT_BENCHMARK(predictor);

void one_row(benchmark::State& state, Bench& bench) { measure(state, bench, 1, hr::Output::value); }
COMPONENT_BENCHMARK(one_row);

void shap_values(benchmark::State& state, Bench& bench) {
  measure(state, bench, Bench::rows / 100, hr::Output::contribs);
}
COMPONENT_BENCHMARK(shap_values);

void shap_interactions(benchmark::State& state, Bench& bench) {
  measure(state, bench, Bench::rows / 100, hr::Output::interactions);
}
COMPONENT_BENCHMARK(shap_interactions);

}  // namespace predictor_benchmark
