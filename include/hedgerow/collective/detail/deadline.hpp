// Waiting for a peer by asking again and again.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <thread>

#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1::detail {

inline std::string timed_out(int rank, std::chrono::milliseconds timeout, std::string_view call) {
  return join("rank ", rank, " timed out after ", timeout.count(), " ms waiting in ", call,
              ": a peer has died, stopped or fallen behind. If it is only slow, raise collective_timeout");
}

class Deadline {
 public:
  explicit Deadline(std::chrono::milliseconds timeout) : timeout_(timeout) {}

  bool has_passed() const { return waited() >= timeout_; }

  /// Whether the wait has outlasted what ranks that are in step take.
  bool long_wait() const { return waited() >= std::chrono::milliseconds(20); }

  /// A sleep takes far longer than a message, so it comes only in a long wait, where it frees the core.
  void pause() const {
    if (long_wait()) return std::this_thread::sleep_for(std::chrono::microseconds(100));
    std::this_thread::yield();
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::milliseconds waited() const {
    return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start_);
  }

  std::chrono::milliseconds timeout_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace hedgerow::inline v1::detail
