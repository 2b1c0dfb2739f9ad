// Each transport's all-reduce time, and the calls and bytes of a tree. Run it with mpirun; the first rank prints.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>

#include "support/ranks/counting.hpp"
#include "support/ranks/transports.hpp"

#ifdef __CUDACC__
#include <hedgerow/backend/cuda.cuh>
using Measured = hedgerow::Cuda;
#else
using Measured = hedgerow::Cpu;
#endif
#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/collective/team.hpp>

namespace {

namespace hr = hedgerow;
using hr::Index;

constexpr Index features = 28, node_numbers = features * 256 * 2;  // the higgs workload's

/// The median time in microseconds until the sums of so many numbers are in backend memory.
double time_all_reduce(const hr::Team<Measured>& team, Index count) {
  hr::Buffer<std::int64_t, Measured> numbers(team.context(), count);
  team.context().fill(numbers.span(), 0);
  std::vector<double> times(21);
  for (double& time : times) {
    team.all_reduce(0, hr::Reduction::sum);
    const auto start = std::chrono::steady_clock::now();
    team.all_reduce(numbers.span(), hr::Reduction::sum, Measured::memory);
    team.context().synchronize();
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The bytes of each call in one round of a full tree.
std::vector<std::size_t> calls_of_a_round(const char* tree_method, int depth) {
  const hr::AnyCollective host = over_mpi({});
  constexpr Index rows = 100000;
  std::mt19937 random(host.rank());
  std::normal_distribution<float> normal;
  std::vector<float> x(rows * features), y(rows);
  std::ranges::generate(x, [&] { return normal(random); });
  for (Index row = 0; row < rows; ++row) {
    const auto first = x.begin() + row * features;
    y[row] = std::accumulate(first, first + features, 5 * normal(random)) > 0 ? 1 : 0;
  }
  hr::Settings settings{.parameters = {.max_depth = depth}, .objective = "binary:logistic", .tree_method = tree_method};
  settings.num_round = 3;
  settings.nthread = 1;
  const auto calls = std::make_shared<std::vector<std::size_t>>();
  std::vector<std::size_t> last_round;
  hr::FitOptions options;
  options.on_round = [&](const hr::Progress&) { last_round = std::exchange(*calls, {}); };
  hr::make_booster<hr::Cpu>(settings, {Counting{host, calls}})
      ->fit({hr::row_major(x.data(), rows, features), y}, options);
  return last_round;
}

}  // namespace

int main() try {
  const MpiJob job;
  const hr::AnyCollective world = over_mpi({});
  const auto print = [&](const char* format, auto... values) {
    if (world.rank() == 0) std::printf(format, values...);
  };
  hr::DeviceContext<Measured> context;
  print("All-reduce between %d ranks on %s, in microseconds\n", world.size(), context.backend().description().c_str());
  print("%-10s %12s %12s %12s\n", "", "16 bytes", "1 node", "64 nodes");
  for (const Transport<Measured>& transport : transports<Measured>()) {
    const hr::Team<Measured> team(context, transport.connect(context.backend()));
    const double pair = time_all_reduce(team, 2), node = time_all_reduce(team, node_numbers);
    print("%-10s %12.1f %12.1f %12.1f\n", transport.name.c_str(), pair, node, time_all_reduce(team, 64 * node_numbers));
  }
  print("\n%-10s %12s %12s %12s\n", "One tree", "depth", "calls", "bytes");
  for (const char* method : {"hist", "approx"}) {
    for (const int depth : {6, 8}) {
      const std::vector<std::size_t> calls = calls_of_a_round(method, depth);
      print("%-10s %12d %12zu %12zu\n", method, depth, calls.size(), std::reduce(calls.begin(), calls.end()));
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
