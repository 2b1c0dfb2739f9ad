// An NCCL communicator whose calls fail in time.
//
// A kernel that waits for a dead peer holds its stream, and the host then waits for the stream in any copy. So a thread
// watches the calls that are queued, and aborts the communicator, which ends its kernels, when one is overdue.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <nccl.h>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/collective/collective.hpp>
#include <hedgerow/collective/detail/deadline.hpp>

namespace hedgerow::inline v1::detail {

class NcclCommunicator {
 public:
  NcclCommunicator(Cuda& gpu, int rank, std::chrono::milliseconds timeout)
      : gpu_(&gpu), rank_(rank), timeout_(timeout) {}
  NcclCommunicator(const NcclCommunicator&) = delete;

  ~NcclCommunicator() {
    const auto binding = gpu_->bind();
    std::unique_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
    lock.unlock();
    if (watcher_.joinable()) watcher_.join();
    if (owned_ && handle_ != nullptr) {
      if (outcome(ncclCommFinalize(handle_)) == ncclSuccess) {
        ncclCommDestroy(handle_);
      } else {
        ncclCommAbort(handle_);
      }
    }
    for (const Call& call : queued_) cudaEventDestroy(call.done);
    for (cudaEvent_t event : spare_) cudaEventDestroy(event);
  }

  void borrow(ncclComm_t handle) {
    handle_ = handle;
    watcher_ = std::thread([this] { watch(); });
  }

  /// Collective. It is made non-blocking, so that connecting can time out too. Returns how that went.
  ncclResult_t connect(const ncclUniqueId& id, int size) {
    const auto binding = gpu_->bind();
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    owned_ = true;
    const ncclResult_t result = outcome(ncclCommInitRankConfig(&handle_, size, id, rank_, &config));
    fail_unless_success(result, "connecting");
    if (result == ncclSuccess) borrow(handle_);
    return result;
  }

  /// `start(handle, stream)` makes one NCCL call.
  template <class Start>
  void enqueue(const char* name, Start start) {
    const auto binding = gpu_->bind();
    keep_queue_short();
    const std::lock_guard lock(mutex_);
    if (failure_.empty()) fail_unless_success(outcome(start(handle_, gpu_->stream())), name);
    if (!failure_.empty()) throw CollectiveError(failure_);
    if (spare_.empty()) {
      cudaEvent_t event = nullptr;
      check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
      spare_.push_back(event);
    }
    check_cuda(cudaEventRecord(spare_.back(), gpu_->stream()), "recording an event");
    if (queued_.empty()) deadline_ = Deadline(timeout_);
    queued_.push_back(Call{name, spare_.back()});
    spare_.pop_back();
  }

  /// Empty unless a call has failed.
  std::string failure() {
    const std::lock_guard lock(mutex_);
    return failure_;
  }

  void abort(std::string message) {
    const auto binding = gpu_->bind();
    const std::lock_guard lock(mutex_);
    fail(std::move(message));
  }

 private:
  struct Call {
    const char* name;
    cudaEvent_t done;
  };

  /// A launch into a full stream would block with the lock held, and the watcher could then never abort.
  void keep_queue_short() {
    constexpr std::size_t most_calls = 16;
    std::unique_lock lock(mutex_);
    if (queued_.size() < most_calls) return;
    cudaEvent_t earlier = queued_[queued_.size() - most_calls].done;
    lock.unlock();
    check_cuda(cudaEventSynchronize(earlier), "waiting for NCCL");
  }

  /// A non-blocking communicator may return before a call is queued. Still in progress means that it timed out.
  ncclResult_t outcome(ncclResult_t result) const {
    for (const Deadline deadline(timeout_); result == ncclInProgress && !deadline.has_passed(); deadline.pause()) {
      if (const ncclResult_t asking = ncclCommGetAsyncError(handle_, &result); asking != ncclSuccess) return asking;
    }
    return result;
  }

  void fail_unless_success(ncclResult_t result, std::string_view call) {
    if (result == ncclSuccess) return;
    fail(result == ncclInProgress ? timed_out(rank_, timeout_, call)
                                  : join("NCCL failed on rank ", rank_, " in ", call, ": ", ncclGetErrorString(result),
                                         ". ", ncclGetLastError(handle_)));
  }

  void fail(std::string message) {
    if (!failure_.empty()) return;
    failure_ = std::move(message);
    if (handle_ != nullptr) ncclCommAbort(std::exchange(handle_, nullptr));
  }

  /// It goes on after `closing_` until the queued calls have ended, one way or the other.
  void watch() {
    const auto binding = gpu_->bind();
    std::unique_lock lock(mutex_);
    while (failure_.empty()) {
      for (; !queued_.empty() && cudaEventQuery(queued_.front().done) != cudaErrorNotReady; queued_.pop_front()) {
        spare_.push_back(queued_.front().done);
        deadline_ = Deadline(timeout_);
      }
      if (queued_.empty() && closing_) return;
      if (!queued_.empty()) {
        ncclResult_t state = ncclSuccess;
        ncclCommGetAsyncError(handle_, &state);
        if (state != ncclInProgress) fail_unless_success(state, queued_.front().name);
        if (deadline_.has_passed()) fail_unless_success(ncclInProgress, queued_.front().name);
      }
      changed_.wait_for(lock, std::chrono::milliseconds(20));
    }
  }

  Cuda* gpu_;
  int rank_;
  std::chrono::milliseconds timeout_;
  bool owned_ = false;

  std::mutex mutex_;  // for all below. NCCL allows one call at a time on a communicator
  std::condition_variable changed_;
  ncclComm_t handle_ = nullptr;
  std::string failure_;
  std::deque<Call> queued_;
  std::vector<cudaEvent_t> spare_;
  Deadline deadline_{timeout_};  // of the first of the queued calls
  bool closing_ = false;
  std::thread watcher_;
};

}  // namespace hedgerow::inline v1::detail
