// What the microbenchmarks share: the backend that the compiler implies, and one table in its memory.
#pragma once

#include <random>
#include <vector>

#include <benchmark/benchmark.h>

#ifdef __CUDACC__
#include <hedgerow/hedgerow.cuh>
#else
#include <hedgerow/hedgerow.hpp>
#endif

namespace hr = hedgerow;
using hr::Index;

#ifdef __CUDACC__
using Measured = hr::Cuda;
#else
using Measured = hr::Cpu;
#endif

HEDGEROW_DECLARE_INSTANCES(Measured);

/// Normal features with the shape of the higgs workload, large enough to leave the device's caches.
struct Bench {
  static constexpr Index rows = Measured::memory == hr::Memory::device ? 10'000'000 : 1'000'000, features = 28;

  hr::DeviceContext<Measured> context;
  hr::Buffer<float, Measured> x{context}, y{context};
  hr::Buffer<hr::GradientPair, Measured> gradients{context};
  hr::Cuts cuts;

  Bench() {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::vector<float> cells(rows * features), labels(rows);
    std::vector<hr::GradientPair> pairs(rows);
    for (float& cell : cells) cell = normal(random);
    for (Index row = 0; row < rows; ++row) {
      float signal = normal(random);
      for (Index f = 0; f < features; ++f) signal += cells[row * features + f] / static_cast<float>(2 + f);
      labels[row] = signal > 0 ? 1 : 0;
      pairs[row] = {0.5F - labels[row], 0.25F};
    }
    x = hr::Buffer(context, cells);
    y = hr::Buffer(context, labels);
    gradients = hr::Buffer(context, pairs);
    cuts = sketch(256);
  }

  hr::InputView table() const { return hr::row_major(x.data(), rows, features, Measured::memory); }
  hr::Dataset dataset() const { return {table(), hr::row_major(y.data(), rows, 1, Measured::memory)}; }
  hr::BinnedMatrix<Measured> bin() { return {context, cuts, table()}; }

  hr::Cuts sketch(int max_bin) {
    hr::QuantileSketch sketch(context, features, {.max_bin = max_bin});
    while (sketch.needs_pass()) sketch.push(table());
    return sketch.cuts();
  }

  /// Times `work` until the device is idle, after one run to warm up.
  template <class Work>
  void measure(benchmark::State& state, Index items, Work work) {
    const auto run = [&] {
      work();
      context.synchronize();
    };
    run();
    for ([[maybe_unused]] const auto iteration : state) run();
    state.SetItemsProcessed(state.iterations() * items);
  }
};

/// Never destroyed, since CUDA may have shut down by the time that statics are.
inline Bench& shared_bench() {
  static auto* bench = new Bench;
  return *bench;
}

/// Runs a benchmark on the shared table, or says why there is no device to run it on.
template <void (*Body)(benchmark::State&, Bench&)>
void on_bench(benchmark::State& state) {
  try {
    Body(state, shared_bench());
  } catch (const hr::InputError& error) {
    state.SkipWithError(error.what());
  }
}

#define COMPONENT_BENCHMARK(body) BENCHMARK(on_bench<body>)->Name(#body)->UseRealTime()->Unit(benchmark::kMicrosecond)
