// From floats to codes. Items are cells of the table.
#include "support/bench.hpp"

namespace binning_benchmark {

void quantile_sketch(benchmark::State& state, Bench& bench) {
  bench.measure(state, bench.x.size(), [&] { bench.sketch(static_cast<int>(state.range(0))); });
}
COMPONENT_BENCHMARK(quantile_sketch)->ArgName("max_bin")->Arg(256)->Arg(4096);

void ellpack_page(benchmark::State& state, Bench& bench) {
  bench.measure(state, bench.x.size(), [&] { bench.bin(); });
}
COMPONENT_BENCHMARK(ellpack_page);

}  // namespace binning_benchmark
