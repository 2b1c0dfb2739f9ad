// A GPU's timeline: events in its stream, which the host need not wait for, and NVTX ranges for Nsight Systems.
#pragma once

#include <utility>
#include <vector>

#include <hedgerow/backend/detail/cuda/binding.cuh>
#include <hedgerow/backend/detail/timeline.hpp>
#include <hedgerow/core/detail/host_array.hpp>

// Some packagings of the toolkit have NVTX apart.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define HEDGEROW_DETAIL_NVTX(call) call
#else
#define HEDGEROW_DETAIL_NVTX(call)
#endif

namespace hedgerow::inline v1::detail {

template <std::same_as<Cuda> BackendT>
class Timeline<BackendT> {
 public:
  explicit Timeline(DeviceContext<BackendT>& context) : gpu_(&context.backend()) {}
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline() {
    const auto binding = gpu_->bind();
    for (cudaEvent_t event : events_) cudaEventDestroy(event);
  }

  static void begin_range([[maybe_unused]] const char* name) { HEDGEROW_DETAIL_NVTX(nvtxRangePushA(name)); }
  static void end_range() { HEDGEROW_DETAIL_NVTX(nvtxRangePop()); }

  void mark() {
    const auto binding = gpu_->bind();
    if (marks_ == events_.size()) {
      cudaEvent_t event = nullptr;
      check_cuda(cudaEventCreate(&event), "timing");
      events_.push_back(event);
    }
    check_cuda(cudaEventRecord(events_[marks_++], gpu_->stream()), "timing");
  }

  std::vector<double> take_marks() {
    const auto binding = gpu_->bind();
    gpu_->synchronize();
    std::vector<double> seconds(std::exchange(marks_, 0));
    for (std::size_t at = 1; at < seconds.size(); ++at) {
      float milliseconds = 0;
      check_cuda(cudaEventElapsedTime(&milliseconds, events_[0], events_[at]), "timing");
      seconds[at] = milliseconds / 1e3;
    }
    return seconds;
  }

 private:
  BackendT* gpu_;
  HostArray<cudaEvent_t> events_;
  std::size_t marks_ = 0;
};

}  // namespace hedgerow::inline v1::detail

#undef HEDGEROW_DETAIL_NVTX
