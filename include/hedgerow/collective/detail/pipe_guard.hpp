// A write to a peer that has died raises SIGPIPE, which by default ends the process without a word.
#pragma once

#include <cerrno>
#include <csignal>
#include <ctime>

namespace hedgerow::inline v1::detail {

/// While it lives, such a write on this thread only fails. So does one on any thread that this one starts meanwhile,
/// for good. The process's handler is the user's, and is left alone.
class PipeGuard {
 public:
  PipeGuard() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }

  PipeGuard(const PipeGuard&) = delete;
  PipeGuard& operator=(const PipeGuard&) = delete;

  ~PipeGuard() {
    if (sigismember(&before_, SIGPIPE) == 1) return;  // one that is pending may be the user's
    const timespec no_wait{};
    while (sigtimedwait(&pipe_, nullptr, &no_wait) < 0 && errno == EINTR) continue;
    pthread_sigmask(SIG_UNBLOCK, &pipe_, nullptr);
  }

 private:
  sigset_t pipe_{}, before_{};
};

}  // namespace hedgerow::inline v1::detail
