// A place in a stream that the host can wait for.
#pragma once

#include <hedgerow/backend/detail/cuda/binding.cuh>

namespace hedgerow::inline v1::detail {

/// It waits as it ends, so that an error cannot give up memory that a transfer still uses. The GPU must be bound.
class Event {
 public:
  Event() { check_cuda(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "copying"); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() {
    cudaEventSynchronize(event_);
    cudaEventDestroy(event_);
  }

  void record(cudaStream_t stream) const { check_cuda(cudaEventRecord(event_, stream), "copying"); }
  void wait() const { check_cuda(cudaEventSynchronize(event_), "running kernels"); }

 private:
  cudaEvent_t event_ = nullptr;
};

}  // namespace hedgerow::inline v1::detail
