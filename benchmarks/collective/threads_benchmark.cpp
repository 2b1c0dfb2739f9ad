// Merging histograms between two in-process ranks, with the copies that a GPU needs. Items are bytes.
#include <thread>

#include <hedgerow/collective/threads.hpp>

#include "support/bench.hpp"

namespace threads_benchmark {

void all_reduce(benchmark::State& state, Bench& bench) {
  const Index count = state.range(0) * Bench::features * 256 * 2;
  auto ranks = hr::ThreadRank::group(2);
  std::thread peer([&] {
    std::vector<std::int64_t> cells(count);
    try {
      while (true) ranks[1].all_reduce(cells, hr::Reduction::sum);
    } catch (const hr::CollectiveError&) {
      return;
    }
  });
  const hr::Team team(bench.context, ranks[0]);
  hr::Buffer cells(bench.context, std::vector<std::int64_t>(count));
  bench.measure(state, count * 8, [&] { team.all_reduce(cells.span(), hr::Reduction::sum, Measured::memory); });
  ranks[0].abort("the benchmark is over");
  peer.join();
}
COMPONENT_BENCHMARK(all_reduce)->ArgName("nodes")->Arg(1)->Arg(64);

}  // namespace threads_benchmark
