// Sparse tables. Items are stored entries, and memory is the backend's peak without the input.
#include <algorithm>
#include <numeric>

#include "support/bench.hpp"

namespace sparse_benchmark {

/// Each row has one entry in each of `groups` ranges of `levels` columns.
class SparseTable {
 public:
  SparseTable(Bench& bench, Index rows, int groups, int levels, bool one_hot)
      : rows_(rows),
        columns_(Index{groups} * levels),
        offsets_(bench.context),
        indices_(bench.context),
        values_(bench.context),
        labels_(bench.context) {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::vector<double> shares(levels, 1);
    for (int level = 0; one_hot && level < levels; ++level) shares[level] = 1.0 / (level + 1);
    std::discrete_distribution<int> draw(shares.begin(), shares.end());
    std::vector<std::int32_t> offsets = {0}, indices;
    std::vector<float> values, labels;
    for (Index row = 0; row < rows; ++row) {
      float signal = normal(random);
      for (int group = 0; group < groups; ++group) {
        indices.push_back(group * levels + draw(random));
        values.push_back(one_hot ? 1 : normal(random));
        signal += static_cast<float>(indices.back() % 3 - 1) / static_cast<float>(1 + group);
      }
      offsets.push_back(static_cast<std::int32_t>(indices.size()));
      labels.push_back(signal > 0 ? 1 : 0);
    }
    offsets_ = hr::Buffer(bench.context, offsets);
    indices_ = hr::Buffer(bench.context, indices);
    values_ = hr::Buffer(bench.context, values);
    labels_ = hr::Buffer(bench.context, labels);
  }

  /// Trains in a context of its own, whose peak leaves the table out. It includes histograms of up to 16 MiB.
  void measure(benchmark::State& state, Bench& bench, Index rounds) {
    const hr::Dataset data{
        hr::csr(rows_, columns_, offsets_.data(), indices_.data(), values_.data(), values_.size(), Measured::memory),
        hr::row_major(labels_.data(), rows_, 1, Measured::memory)};
    hr::DeviceContext<Measured> context;
    hr::HistTrainer trainer{context, hr::Logistic{}, {.max_depth = 8, .eta = 0.1, .histogram_budget = 1 << 24}};
    bench.measure(state, values_.size(), [&] { trainer.fit(data, rounds); });
    const auto peak = static_cast<double>(context.backend().memory_use().peak);
    state.counters["peak_MB"] = peak / 1e6;
    state.counters["bytes_an_entry_beside_64_a_row"] =
        (peak - 64 * static_cast<double>(rows_)) / static_cast<double>(values_.size());
  }

 private:
  Index rows_, columns_;
  hr::Buffer<std::int32_t, Measured> offsets_, indices_;
  hr::Buffer<float, Measured> values_, labels_;
};

/// Binning and five rounds on 32 variables of 125 Zipf-distributed levels.
void onehot_fit(benchmark::State& state, Bench& bench) {
  SparseTable(bench, state.range(0), 32, 125, true).measure(state, bench, 5);
}
COMPONENT_BENCHMARK(onehot_fit)->ArgName("rows")->Arg(200'000)->Arg(2'000'000)->Iterations(3);

/// Sketching and binning 100 entries a row over 50,000 features.
void wide_sparse_binning(benchmark::State& state, Bench& bench) {
  SparseTable(bench, state.range(0), 100, 500, false).measure(state, bench, 0);
}
COMPONENT_BENCHMARK(wide_sparse_binning)->ArgName("rows")->Arg(20'000)->Arg(200'000)->Iterations(3);

}  // namespace sparse_benchmark
