// The backend under test: CUDA or SYCL where the test is compiled as that, else the CPU.
#pragma once

#include <memory>
#include <span>
#include <vector>

#ifdef __CUDACC__
#include <hedgerow/hedgerow.cuh>
#else
#include <hedgerow/hedgerow.hpp>
#endif
#ifdef SYCL_LANGUAGE_VERSION
#include <hedgerow/backend/sycl.hpp>
#endif

#include "support/expect.hpp"

namespace hr = hedgerow;

#ifdef HEDGEROW_CPU_BOOSTER
HEDGEROW_DECLARE_INSTANCES(hr::Cpu);
#endif
#if defined(HEDGEROW_CUDA_BOOSTER) && defined(__CUDACC__)
HEDGEROW_DECLARE_INSTANCES(hr::Cuda);
#endif
#if defined(HEDGEROW_SYCL_BOOSTER) && defined(SYCL_LANGUAGE_VERSION)
HEDGEROW_DECLARE_INSTANCES(hr::Sycl);
#endif

#ifdef __CUDACC__
#define TESTED_ON_DEVICE
using Tested = hr::Cuda;
inline constexpr const char* tested_device = "cuda";
inline Tested::Options test_options() { return {}; }

/// Lesser devices, for which the loops are tuned otherwise.
inline std::vector<Tested::Options> lesser_options() {
  return {Tested::Options{.shared_bytes = 64 << 10}, Tested::Options{.shared_bytes = 48 << 10}};
}
#elif defined(SYCL_LANGUAGE_VERSION)
#define TESTED_ON_DEVICE
using Tested = hr::Sycl;
inline constexpr const char* tested_device = "sycl";

/// With HEDGEROW_SYCL_AS_GPU set, every test has the work-groups of a GPU.
inline Tested::Options test_options() { return {.as_gpu = std::getenv("HEDGEROW_SYCL_AS_GPU") != nullptr}; }
inline std::vector<Tested::Options> lesser_options() { return {Tested::Options{.as_gpu = !test_options().as_gpu}}; }
#else
using Tested = hr::Cpu;
inline constexpr const char* tested_device = "cpu";
inline Tested::Options test_options() { return {.threads = 3}; }
inline std::vector<Tested::Options> lesser_options() {
  return {Tested::Options{.threads = 1, .vectors = hr::Vectors::portable},
          Tested::Options{.threads = 7, .vectors = hr::Vectors::avx2}};
}
#endif

/// The same device under another name, for which no loop is tuned.
struct Untuned : Tested {
  explicit Untuned(const Options& options) : Tested(options) {}
};

/// Without groups of threads either, it runs the reference loops.
struct Plain : Untuned {
  using Untuned::Untuned;
  void group_limits() = delete;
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
