// The stages of one tree. Items are cells of the table for histograms, histogram cells for splits, and otherwise rows.
#include "support/bench.hpp"

namespace tree_benchmark {

/// A complete tree that splits each level at the median of another feature.
class EvenTree {
 public:
  EvenTree(Bench& bench, Index depth) : bins(bench.bin()), quantiser(bench.context), partitioner(bench.context) {
    quantiser.quantise(bench.gradients.span());
    for (int level = 0; level < depth; ++level) {
      std::vector<hr::Route> routes(1U << level);
      for (int node = 0; node < 1 << level; ++node) routes[node] = {{level, 127}, node, (1 << level) + node};
      levels_.emplace_back(bench.context, routes);
    }
    partition();
  }

  hr::PageView page() const { return bins.pages()[0].view(); }

  /// Lists one child of each split, as a grower that subtracts does.
  void partition() {
    partitioner.reset(Bench::rows);
    for (const auto& routes : levels_)
      partitioner.split(page(), routes.span(), {.size = 2 * routes.size(), .listed = routes.size(), .trusted = true});
  }

  hr::BinnedMatrix<Measured> bins;
  hr::Quantiser<Measured> quantiser;
  hr::RowPartitioner<Measured> partitioner;

 private:
  std::vector<hr::Buffer<hr::Route, Measured>> levels_;
};

struct Histograms {
  Histograms(Bench& bench, EvenTree& of)
      : tree(of), builder(bench.context), cells(bench.context, nodes() * tree.page().layout.cells) {}

  Index nodes() const { return static_cast<Index>(tree.partitioner.rows().segments.size()); }

  void build() {
    builder.clear(cells.span());
    builder.add(tree.page(), tree.quantiser.rows(), tree.partitioner.rows(), cells.span());
  }

  EvenTree& tree;
  hr::HistogramBuilder<Measured> builder;
  hr::Buffer<hr::Totals<2>, Measured> cells;
};

void quantiser(benchmark::State& state, Bench& bench) {
  hr::Quantiser measured(bench.context);
  bench.measure(state, Bench::rows, [&] { measured.quantise(bench.gradients.span()); });
}
COMPONENT_BENCHMARK(quantiser);

void histogram_builder(benchmark::State& state, Bench& bench) {
  EvenTree tree(bench, state.range(0));
  Histograms histograms(bench, tree);
  const Index additions = bench.x.size() / (state.range(0) == 0 ? 1 : 2);
  bench.measure(state, additions, [&] { histograms.build(); });
#ifndef __CUDACC__
  const double cycles_a_second = benchmark::CPUInfo::Get().cycles_per_second * bench.context.backend().workers();
  state.counters["cycles_a_cell"] =
      benchmark::Counter(static_cast<double>(additions) / cycles_a_second,
                         benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
#endif
}
COMPONENT_BENCHMARK(histogram_builder)->ArgName("depth")->Arg(0)->Arg(3)->Arg(7);

void split_evaluator(benchmark::State& state, Bench& bench) {
  EvenTree tree(bench, state.range(0));
  Histograms histograms(bench, tree);
  histograms.build();
  const auto cells = bench.context.download(histograms.cells.span());
  std::vector<hr::Node<2>> nodes(histograms.nodes());
  for (auto first = cells.begin(); hr::Node<2> & node : nodes) {
    node.totals = std::accumulate(first, first + 256, hr::Totals<2>{});
    first += tree.page().layout.cells;
  }
  const hr::Buffer batch(bench.context, nodes);
  hr::Buffer<hr::Split<2>, Measured> splits(bench.context, batch.size());
  hr::SplitEvaluator evaluator(bench.context);
  bench.measure(state, histograms.cells.size(), [&] {
    evaluator.evaluate(tree.page().layout, tree.quantiser.scales(), batch.span(), histograms.cells.span(),
                       splits.span());
  });
}
COMPONENT_BENCHMARK(split_evaluator)->ArgName("depth")->Arg(0)->Arg(8);

void row_partitioner(benchmark::State& state, Bench& bench) {
  EvenTree tree(bench, state.range(0));
  bench.measure(state, Bench::rows * state.range(0), [&] { tree.partition(); });
}
COMPONENT_BENCHMARK(row_partitioner)->ArgName("levels")->Arg(8);

void measure_tree(benchmark::State& state, Bench& bench, const hr::Parameters& parameters) {
  const auto bins = bench.bin();
  hr::Grower measured(bench.context, parameters);
  hr::TreeOptions options;
  bench.measure(state, Bench::rows, [&] {
    ++options.round;
    measured.grow(bins, bench.gradients.span(), options);
  });
}

double share(const benchmark::State& state) { return static_cast<double>(state.range(0)) / 100; }

void grower(benchmark::State& state, Bench& bench) {
  measure_tree(state, bench, {.max_depth = static_cast<int>(state.range(0))});
}
COMPONENT_BENCHMARK(grower)->ArgName("depth")->Arg(8)->Arg(12);

void leaf_wise(benchmark::State& state, Bench& bench) {
  const auto leaves = static_cast<int>(state.range(0));
  measure_tree(state, bench, {.max_depth = 0, .grow_policy = hr::GrowPolicy::lossguide, .max_leaves = leaves});
}
COMPONENT_BENCHMARK(leaf_wise)->ArgName("leaves")->Arg(31)->Arg(255);

void subsample(benchmark::State& state, Bench& bench) {
  measure_tree(state, bench, {.max_depth = 8, .subsample = share(state)});
}
COMPONENT_BENCHMARK(subsample)->ArgName("percent")->Arg(50)->Arg(10);

void subsample_by_gradient(benchmark::State& state, Bench& bench) {
  measure_tree(state, bench,
               {.max_depth = 8, .subsample = share(state), .sampling_method = hr::SamplingMethod::gradient_based});
}
COMPONENT_BENCHMARK(subsample_by_gradient)->ArgName("percent")->Arg(10);

void colsample_bytree(benchmark::State& state, Bench& bench) {
  measure_tree(state, bench, {.max_depth = 8, .colsample_bytree = share(state)});
}
COMPONENT_BENCHMARK(colsample_bytree)->ArgName("percent")->Arg(80)->Arg(50)->Arg(10);

void colsample_bynode(benchmark::State& state, Bench& bench) {
  measure_tree(state, bench, {.max_depth = 8, .colsample_bynode = share(state)});
}
COMPONENT_BENCHMARK(colsample_bynode)->ArgName("percent")->Arg(25);

void min_data_in_leaf(benchmark::State& state, Bench& bench) {
  measure_tree(state, bench, {.max_depth = 8, .min_data_in_leaf = 100});
}
COMPONENT_BENCHMARK(min_data_in_leaf);

}  // namespace tree_benchmark
