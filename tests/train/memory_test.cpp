#include <map>

#include "support/backend.hpp"
#include "support/heap.hpp"
#include "support/ranks/ranks.hpp"
#include "support/tables.hpp"

namespace memory_test {

struct Ledger {
  std::map<void*, std::size_t> live;
  std::size_t current = 0, peak = 0;
  int calls = 0, refuse_call = -1;
};

/// On CUDA it takes memory outside the default pool, so that anything found in that pool went around it.
struct CountingAllocator {
  Ledger* ledger;

  template <class... Stream>
  void* allocate(std::size_t bytes, [[maybe_unused]] Stream... stream) {
    if (ledger->calls++ == ledger->refuse_call) return nullptr;
    void* pointer = nullptr;
#ifdef __CUDACC__
    cudaMalloc(&pointer, bytes);
#elif defined(SYCL_LANGUAGE_VERSION)
    pointer = sycl::aligned_alloc_device(64, bytes, stream...);
#else
    pointer = std::aligned_alloc(64, hr::detail::round_up(static_cast<Index>(bytes), 64));
#endif
    ledger->live[pointer] = bytes;
    ledger->peak = std::max(ledger->peak, ledger->current += bytes);
    return pointer;
  }

  template <class... Stream>
  void deallocate(void* pointer, std::size_t bytes, [[maybe_unused]] Stream... stream) {
    EXPECT_EQ(ledger->live.extract(pointer).mapped(), bytes);
    ledger->current -= bytes;
#ifdef __CUDACC__
    cudaFree(pointer);
#elif defined(SYCL_LANGUAGE_VERSION)
    sycl::free(pointer, stream...);
#else
    std::free(pointer);
#endif
  }
};

/// The most bytes that the work took around the allocator.
#ifdef __CUDACC__
template <class Work>
std::size_t bytes_taken_elsewhere(Context& context, Work work) {
  const auto binding = context.bind();
  cudaMemPool_t pool = nullptr;
  std::uint64_t most = 0;
  cudaDeviceGetDefaultMemPool(&pool, context.backend().ordinal());
  cudaDeviceSynchronize();
  EXPECT_EQ(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most), cudaSuccess);
  work();
  EXPECT_EQ(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most), cudaSuccess);
  return most;
}
#else
template <class Work>
std::size_t bytes_taken_elsewhere(Context&, Work work) {
  const std::size_t before = bytes_from_new();
  work();
  return bytes_from_new() - before;
}
#endif

using Allocators = OnBackend;

hr::Forest fit(Context& context, const Table& table, const hr::AnyCollective& collective = {}) {
  hr::HistTrainer trainer{context, hr::SquaredError{}, {.max_depth = 2, .max_bin = 16}, collective};
  return trainer.fit(table.dataset(), 2, {.validation = {{.data = table.dataset()}}});
}

TEST_F(Allocators, ALentOneSeesEveryByteAndEndsAtZero) {
  Ledger ledger;
  Context counted{{.allocator = CountingAllocator{&ledger}}};
  const Table once = Table::random({.rows = 100000, .features = 1, .weighted = true});
  const auto taken_elsewhere = [&](Index copies) {
    std::vector<Index> rows(copies * once.rows());
    for (Index row = 0; row < std::ssize(rows); ++row) rows[row] = row % once.rows();
    const Table table = once.select(rows);
    std::vector<float> predictions(rows.size());
    const auto out = hr::row_major(predictions.data(), table.rows(), 1);
    return bytes_taken_elsewhere(counted,
                                 [&] { hr::Predictor(counted, fit(counted, table)).predict(table.view(), out); });
  };
  // The forest and the sketch's planning are host work on any backend, and do not grow with the rows.
#ifdef SYCL_LANGUAGE_VERSION
  taken_elsewhere(2);  // the driver compiles the kernels, on the heap
#endif
  const std::size_t bookkeeping = taken_elsewhere(2);
  EXPECT_LE(bookkeeping, (std::same_as<Tested, hr::Cuda> ? 0U : 1U << 20));
  EXPECT_LE(taken_elsewhere(4), bookkeeping + bookkeeping / 200);
  EXPECT_GT(ledger.peak, once.rows() * 4 * 40);
  EXPECT_EQ(ledger.peak, counted.backend().memory_use().peak);
  EXPECT_EQ(ledger.current, 0U);
  EXPECT_TRUE(ledger.live.empty());
}

#ifdef __CUDACC__
TEST_F(Allocators, HistTakesAtMostFiveQuartersOfAByteACellAnd64ARow) {
  for (const auto& [rows, features] :
       std::vector<std::pair<Index, Index>>{{4000000, 2}, {3000000, 13}, {2000000, 33}, {400000, 260}}) {
    std::vector<float> x(rows * features), y(rows);
    Random random(2);
    for (float& value : x) value = random.between(0, 1).to_float();
    for (Index row = 0; row < rows; ++row) y[row] = x[row * features] * x[row * features + 1];
    const auto input = upload(x);
    Context measured(test_options());
    Index histograms = 0;
    hr::FitOptions options;
    options.on_round = [&](const hr::Progress& progress) { histograms = progress.histogram_bytes; };
    const hr::Dataset data{.features = hr::row_major(input.data(), rows, features, hr::Memory::device), .labels = y};
    hr::HistTrainer(measured, hr::SquaredError{}, hr::Parameters{.max_depth = 8}).fit(data, 2, options);
    EXPECT_LE(static_cast<Index>(measured.backend().memory_use().peak) - histograms,
              rows * features * 5 / 4 + rows * 64)
        << features << " features";
  }
}
#endif

TEST_F(Allocators, RunningOutAtAnyPointIsAClearErrorAndLeaksNothing) {
  const Table table = Table::random({.rows = 300, .features = 2, .weighted = true});
  Ledger ledger;
  Context counted{{.allocator = CountingAllocator{&ledger}}};
  ledger.calls = 0;
  const hr::Forest expected = fit(counted, table);
  for (int call = ledger.calls; call-- > 0;) {
    ledger.calls = 0;
    ledger.refuse_call = call;
    ASSERT_TRUE(raises<hr::DeviceError>({"out of memory", "more bytes"}, [&] { fit(counted, table); }))
        << "call " << call;
    ASSERT_EQ(ledger.current, 0U);
  }
  EXPECT_EQ(fit(counted, table), expected);
}

TEST_F(Allocators, ARankThatRunsOutDoesNotLeaveItsPeersWaiting) {
  const Table table = Table::random({.rows = 300, .features = 2});
  for (const int call : {2, 12, 25, 45}) {
    on_ranks(2, [&](const hr::ThreadRank& rank) {
      Ledger ledger;
      Context counted{{.allocator = CountingAllocator{&ledger}}};
      if (rank.rank() == 1) ledger.refuse_call = call;
      EXPECT_TRUE(raises<hr::Error>({"out of memory"}, [&] { fit(counted, table, rank); }));
      return 0;
    });
  }
}

}  // namespace memory_test
