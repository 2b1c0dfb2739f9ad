// The backend under test: CUDA where nvcc compiles the test, else the CPU.
#pragma once

#include <memory>
#include <span>
#include <vector>

#ifdef __CUDACC__
#include <hedgerow/hedgerow.cuh>
#else
#include <hedgerow/hedgerow.hpp>
#endif

#include "support/expect.hpp"

namespace hr = hedgerow;

#ifdef HEDGEROW_CPU_BOOSTER
HEDGEROW_DECLARE_INSTANCES(hr::Cpu);
#endif
#if defined(HEDGEROW_CUDA_BOOSTER) && defined(__CUDACC__)
HEDGEROW_DECLARE_INSTANCES(hr::Cuda);
#endif

#ifdef __CUDACC__
using Tested = hr::Cuda;
inline Tested::Options test_options() { return {}; }

/// Lesser devices, for which the loops are tuned otherwise.
inline std::vector<Tested::Options> lesser_options() {
  return {Tested::Options{.shared_bytes = 64 << 10}, Tested::Options{.shared_bytes = 48 << 10}};
}
#else
using Tested = hr::Cpu;
inline Tested::Options test_options() { return {.threads = 3}; }
inline std::vector<Tested::Options> lesser_options() {
  return {Tested::Options{.threads = 1, .vectors = hr::Vectors::portable},
          Tested::Options{.threads = 7, .vectors = hr::Vectors::avx2}};
}
#endif

/// The same device under another name, for which no loop is tuned.
struct Plain : Tested {
  explicit Plain(const Options& options) : Tested(options) {}
};

using Context = hr::DeviceContext<Tested>;
using hr::Index;

class OnBackend : public testing::Test {
 protected:
  void SetUp() override {
    try {
      context_ = std::make_unique<Context>(test_options());
    } catch (const hr::InputError& error) {
      skip_without_gpu(error.what());
    }
  }

  void TearDown() override {
    if (context_) {
      EXPECT_EQ(context_->backend().memory_use().current, 0U) << "the test's components leaked";
    }
  }

  Context& context() { return *context_; }

  template <class ValueT>
  hr::Buffer<ValueT, Tested> upload(const std::vector<ValueT>& items) {
    return hr::Buffer(context(), items);
  }

  /// One column of labels, which must outlive the result.
  static hr::Targets targets_of(const hr::Buffer<float, Tested>& labels, std::span<const float> weights = {}) {
    return {hr::row_major(labels.data(), labels.size(), 1, Tested::memory), weights};
  }

  template <class ValueT>
  auto download(std::span<ValueT> items) {
    return context().download(items);
  }

 private:
  std::unique_ptr<Context> context_;
};
