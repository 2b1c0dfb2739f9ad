// Ctrl-C, SIGTERM and hang-ups. Until `defer_interrupts` is called, they end the process as they would any other.
#pragma once

#include <filesystem>
#include <string_view>

namespace cli {

/// From now on a write to a closed pipe, or past the limit on a file's size, fails instead of ending the process.
void survive_failed_writes();

/// From now on the first signal is only noted, so that the unit of work in hand can finish. A second ends the process,
/// unless it is a hang-up.
void defer_interrupts(std::string_view unit = "round");

bool interrupted();

/// While one lives, a signal that would end the process waits, so that the draft of a file is never left behind.
class WritingGuard {
 public:
  explicit WritingGuard(const std::filesystem::path& path);
  WritingGuard(const WritingGuard&) = delete;
  ~WritingGuard();
};

}  // namespace cli
