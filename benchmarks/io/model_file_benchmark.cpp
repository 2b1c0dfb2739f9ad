// How fast models are written and read. The bytes are in memory, so the figures leave out the disk. Items are nodes.
#include <random>

#include <benchmark/benchmark.h>

#include <hedgerow/io/model_file.hpp>

namespace {

namespace hr = hedgerow;

constexpr int trees = 100, nodes = 2047, features = 28;  // full trees of depth 10

hr::Forest full_forest() {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  hr::Forest forest{.features = features, .base_score = {0}};
  while (forest.rounds() < trees) {
    hr::Tree& tree = forest.trees.emplace_back();
    for (int at = 0; at < nodes; ++at) {
      const float value = normal(random), cover = 10 + normal(random);
      const hr::TreeNode leaf{.value = value, .base_weight = value, .cover = cover};
      const hr::TreeNode split{2 * at + 1, 2 * at + 2, at % features, value < 0, value,
                               0,          -value,     value * value, cover};
      tree.nodes.push_back(at < nodes / 2 ? split : leaf);
    }
    forest.round_ends.push_back(forest.rounds() + 1);
  }
  return forest;
}

void save(benchmark::State& state, std::string (*to_bytes)(const hr::Forest&)) {
  const hr::Forest forest = full_forest();
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(to_bytes(forest));
  state.SetItemsProcessed(state.iterations() * trees * nodes);
}
BENCHMARK_CAPTURE(save, json, hr::to_json)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(save, ubjson, hr::to_ubjson)->Unit(benchmark::kMillisecond);

void load(benchmark::State& state, std::string (*to_bytes)(const hr::Forest&)) {
  const std::string bytes = to_bytes(full_forest());
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(hr::from_bytes(bytes));
  state.SetItemsProcessed(state.iterations() * trees * nodes);
}
BENCHMARK_CAPTURE(load, json, hr::to_json)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(load, ubjson, hr::to_ubjson)->Unit(benchmark::kMillisecond);

}  // namespace
