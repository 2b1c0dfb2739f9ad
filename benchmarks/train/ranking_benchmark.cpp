// What depends on the order of scores. Items are rows.
#include <algorithm>

#include "support/bench.hpp"

namespace ranking_benchmark {

hr::MatrixView<const float> column(const hr::Buffer<float, Measured>& cells) {
  return hr::row_major(cells.data(), Bench::rows, 1, Measured::memory);
}

/// Grades from 0 to 4, in groups of one size.
struct Queries {
  hr::Buffer<float, Measured> grades;
  hr::Buffer<Index, Measured> starts;

  Queries(Bench& bench, Index size) : grades(bench.context), starts(bench.context) {
    std::mt19937 random(2);
    std::vector<float> labels(Bench::rows);
    for (float& label : labels) label = static_cast<float>(std::min(random() % 5, random() % 5));
    std::vector<Index> firsts;
    for (Index row = 0; row < Bench::rows; row += size) firsts.push_back(row);
    firsts.push_back(Bench::rows);
    grades = hr::Buffer(bench.context, labels);
    starts = hr::Buffer(bench.context, firsts);
  }

  hr::Targets targets() const { return hr::Targets{.labels = column(grades), .group_starts = starts.span()}; }
};

void auc(benchmark::State& state, Bench& bench) {
  const hr::Team team(bench.context);
  bench.measure(state, Bench::rows,
                [&] { benchmark::DoNotOptimize(hr::Auc{}.evaluate(team, {{column(bench.y)}, column(bench.x)})); });
}
COMPONENT_BENCHMARK(auc);

void ndcg(benchmark::State& state, Bench& bench) {
  const hr::Team team(bench.context);
  const Queries queries(bench, 100);
  const hr::Ndcg metric{.top = 10};
  bench.measure(state, Bench::rows,
                [&] { benchmark::DoNotOptimize(metric.evaluate(team, {queries.targets(), column(bench.x)})); });
}
COMPONENT_BENCHMARK(ndcg);

void rank_ndcg(benchmark::State& state, Bench& bench) {
  const hr::Team team(bench.context);
  const Queries queries(bench, state.range(0));
  hr::Buffer<hr::GradientPair, Measured> out(bench.context, Bench::rows);
  bench.measure(state, Bench::rows, [&] {
    hr::RankNdcg().gradients(team, {queries.targets(), column(bench.x)},
                             hr::row_major(out.data(), Bench::rows, 1, Measured::memory));
  });
}
COMPONENT_BENCHMARK(rank_ndcg)->ArgName("group")->Arg(10)->Arg(100)->Arg(Bench::rows);

}  // namespace ranking_benchmark
