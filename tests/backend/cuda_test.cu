#include <future>

#include "support/backend.hpp"
#include "support/tables.hpp"

namespace cuda_test {

using CudaRules = OnBackend;

hr::Forest fit(Context& context) {
  return hr::HistTrainer{context, hr::SquaredError{}}.fit(Table::random({}).dataset(), 3);
}

template <class Work>
void on_fresh_thread(Work work) {
  std::async(std::launch::async, work).get();
}

TEST_F(CudaRules, AFreshThreadHasNoContextAfterFit) {
  const hr::detail::Driver driver{};
  on_fresh_thread([&] {
    const hr::Forest forest = fit(context());
    hr::Predictor(context(), forest).predict(Table::random({}).view());
    EXPECT_EQ(driver.current(), nullptr) << "with a context that another thread made";
    {
      Context own;
      EXPECT_EQ(fit(own), forest);
      EXPECT_EQ(driver.current(), nullptr) << "with its own";
    }
    EXPECT_REFUSED(Context({.ordinal = 63}), "cuda:63");
    EXPECT_EQ(driver.current(), nullptr) << "after the end of one context and the refusal of another";
  });
}

TEST_F(CudaRules, TheCallersOwnDriverContextIsRestored) {
  using hr::detail::Driver;
  const Driver driver{};
  on_fresh_thread([&] {
    CUcontext own = nullptr;
    using Create = CUresult (*)(CUcontext*, void*, int, unsigned, CUdevice);  // as CUDA 12.0 has it
    ASSERT_EQ(Driver::find<Create>("cuCtxCreate")(&own, nullptr, 0, 0, context().backend().ordinal()), CUDA_SUCCESS);
    cudaStream_t foreign = nullptr;
    ASSERT_EQ(cudaStreamCreate(&foreign), cudaSuccess);
    {
      Context second;
      EXPECT_EQ(fit(second), fit(context()));
    }
    EXPECT_REFUSED(Context({.stream = foreign}), "lent stream");
    EXPECT_EQ(driver.current(), own);
    cudaStreamDestroy(foreign);
    Driver::find<CUresult (*)(CUcontext)>("cuCtxDestroy")(own);
  });
}

/// Holds its stream until it is released.
struct Gate {
  std::promise<void> release;
  std::atomic<bool> timed_out = false;

  static void hold(void* gate) {
    auto& self = *static_cast<Gate*>(gate);
    self.timed_out = self.release.get_future().wait_for(std::chrono::seconds(20)) == std::future_status::timeout;
  }
};

TEST_F(CudaRules, ALentStreamIsTheOnlyOneThatIsWaitedFor) {
  const hr::Forest expected = fit(context());  // also loads the kernels, which may wait for the whole device
  const auto binding = context().bind();
  cudaStream_t lent = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&lent, cudaStreamNonBlocking), cudaSuccess);
  Gate gate;
  ASSERT_EQ(cudaLaunchHostFunc(cudaStreamLegacy, Gate::hold, &gate), cudaSuccess);
  {
    Context borrowing{{.stream = lent}};
    EXPECT_EQ(borrowing.backend().stream(), lent);
    EXPECT_EQ(fit(borrowing), expected);
  }
  gate.release.set_value();
  EXPECT_EQ(cudaStreamSynchronize(cudaStreamLegacy), cudaSuccess);
  EXPECT_FALSE(gate.timed_out) << "training used the default stream or synchronised the device";
  EXPECT_EQ(cudaStreamDestroy(lent), cudaSuccess) << "the context must not destroy a stream that it borrowed";
}

/// Enough for the pinned slots to be used, each several times, with a ragged end.
std::vector<std::uint32_t> long_list(std::uint32_t first) {
  std::vector<std::uint32_t> items((Index{33} << 20) + 13);
  std::iota(items.begin(), items.end(), first);
  return items;
}

TEST_F(CudaRules, LargeUploadsArriveWholeAndInOrderFromAnyThread) {
  const auto round_trip = [&](std::uint32_t first) {
    const std::vector<std::uint32_t> earlier = long_list(first + 7), later = long_list(first);
    hr::Buffer<std::uint32_t, Tested> near(context(), std::ssize(later));
    context().copy(earlier.data(), near.size(), near.data());
    context().copy(later.data(), near.size(), near.data());
    return download(near.span()) == later;
  };
  auto other = std::async(std::launch::async, round_trip, 1U << 30);
  EXPECT_TRUE(round_trip(0));
  EXPECT_TRUE(other.get());
}

TEST_F(CudaRules, ALargeUploadFollowsEarlierWorkOnEachThreadsOwnStream) {
  const std::vector<std::uint32_t> items = long_list(0);
  Context own(hr::Cuda::Options{.stream = cudaStreamPerThread});
  hr::Buffer<std::uint32_t, Tested> near(own, std::ssize(items));
  for (int again = 0; again < 200; ++again) own.fill(near.span(), 7);
  own.copy(items.data(), near.size(), near.data());
  EXPECT_TRUE(own.download(near.span()) == items);
}

TEST_F(CudaRules, ALargeUploadWaitsForNoOtherStream) {
  const std::vector<std::uint32_t> items = long_list(0);
  const auto binding = context().bind();
  Gate gate;
  ASSERT_EQ(cudaLaunchHostFunc(cudaStreamLegacy, Gate::hold, &gate), cudaSuccess);
  {
    Context own;
    EXPECT_TRUE(own.download(hr::Buffer(own, items).span()) == items);
  }
  gate.release.set_value();
  EXPECT_EQ(cudaStreamSynchronize(cudaStreamLegacy), cudaSuccess);
  EXPECT_FALSE(gate.timed_out) << "taking or freeing pinned memory synchronised the device";
}

TEST_F(CudaRules, ADownloadDoesNotWaitForTheWorkThatFollowsIt) {
  const auto first = upload<int>({1, 2}), second = upload<int>({3});
  EXPECT_EQ(context().download(second.data()), 3);  // which loads the kernel
  const auto binding = context().bind();
  Gate gate;
  int found[2] = {};
  context().download(first.data(), 2, found, [&] {
    EXPECT_EQ(context().download(second.data()), 3) << "while the first download has the staging memory";
    ASSERT_EQ(cudaLaunchHostFunc(context().backend().stream(), Gate::hold, &gate), cudaSuccess);
  });
  gate.release.set_value();
  context().synchronize();
  EXPECT_FALSE(gate.timed_out);
  EXPECT_EQ(std::vector(found, found + 2), (std::vector{1, 2}));
}

TEST_F(CudaRules, DeviceMemoryCalledHostMemoryIsRefused) {
  const auto cells = upload<float>({1, 2});
  EXPECT_REFUSED(hr::detail::check_view(context(), hr::row_major(cells.data(), 2, 1), "labels"), "Memory::device");
}

TEST_F(CudaRules, ACardWithoutMemoryPoolsTrainsTheSameModel) {
  const auto binding = context().bind();
  cudaDeviceProp card = context().backend().properties();
  card.memoryPoolsSupported = 0;
  Context plain(hr::Cuda::Options{.allocator = hr::detail::default_allocator(context().backend().ordinal(), card)});
  const Table table = Table::random({.rows = 300000, .features = 5});  // its buffers are of both sizes, kept and not
  const auto fit_table = [&](Context& on) { return hr::HistTrainer{on, hr::SquaredError{}}.fit(table.dataset(), 3); };
  EXPECT_EQ(fit_table(plain), fit_table(context()));
  EXPECT_TRUE(raises<hr::DeviceError>({"out of memory"}, [&] { hr::Buffer<char, Tested>(plain, Index{1} << 45); }));
  EXPECT_EQ(fit(plain), fit(context()));
  EXPECT_EQ(plain.backend().memory_use().current, 0U);
}

TEST(CudaErrors, ThoseOfABuildForOtherCardsHaveARemedy) {
  const auto fail_with = [](cudaError_t status) { return [status] { hr::detail::check_cuda(status, "launching"); }; };
  EXPECT_TRUE(raises<hr::DeviceError>({"no code for", "CUDAARCHS="}, fail_with(cudaErrorNoKernelImageForDevice)));
  EXPECT_TRUE(raises<hr::DeviceError>({"update the driver", "CUDAARCHS="}, fail_with(cudaErrorUnsupportedPtxVersion)));
  EXPECT_EQ(hr::detail::remedy_for(cudaErrorInvalidValue), "");
}

TEST(CudaPlacement, DataOnAnotherGpuIsAnErrorThatNamesBoth) {
  cudaPointerAttributes found{};
  found.type = cudaMemoryTypeDevice;
  found.device = 3;
  EXPECT_REFUSED(hr::detail::check_attributes(found, hr::Memory::device, 1, "features"), "features", "cuda:3",
                 "cuda:1");
}

}  // namespace cuda_test
