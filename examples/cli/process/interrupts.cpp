#include "process/interrupts.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <string>

#include <unistd.h>

namespace cli {
namespace {

using Clock = std::chrono::steady_clock;

/// `timeout` signals the process and then its group, and that is one request.
constexpr auto echo_time = std::chrono::milliseconds(250);

// The handler may run on any thread, for which a volatile sig_atomic_t is not enough.
std::atomic<Clock::time_point> first_signal;
std::atomic<int> fatal_signal;
std::atomic<bool> writing;
std::string_view notice;  // set before the handler is, and never freed, since a signal may come as the process exits
static_assert(decltype(first_signal)::is_always_lock_free);

/// Ending by the signal itself tells a calling script that it should stop too.
void end_if_due() {
  const int signal = fatal_signal;
  if (signal == 0) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_signal(int signal) {
  const Clock::time_point now = Clock::now();
  if (Clock::time_point first; first_signal.compare_exchange_strong(first, now)) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, notice.data(), notice.size());
  } else if (now - first > echo_time && signal != SIGHUP) {  // which the terminal and the shell may each send
    fatal_signal = signal;
    if (!writing) end_if_due();
  }
}

}  // namespace

void survive_failed_writes() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
}

void defer_interrupts(std::string_view unit) {
  static char text[128];
  if (notice.empty()) {
    const std::string whole = "\nStopping after this " + std::string(unit) + ". Interrupt again to end at once.\n";
    notice = {text, whole.copy(text, sizeof text)};
  }
  struct sigaction action = {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // Under nohup a hang-up is no reason to stop.
  struct sigaction inherited = {};
  if (sigaction(SIGHUP, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);
}

bool interrupted() { return first_signal.load() != Clock::time_point(); }

WritingGuard::WritingGuard(const std::filesystem::path& path) {
  // A pipe or a device has no draft, and may block for ever.
  writing = !path.empty() && !std::filesystem::is_other(path);
  end_if_due();
}

WritingGuard::~WritingGuard() {
  writing = false;
  end_if_due();
}

}  // namespace cli
