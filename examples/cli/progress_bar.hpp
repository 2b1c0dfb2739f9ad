// One line on standard error that shows how far training has come.
#pragma once

#include <chrono>
#include <string>

#include <hedgerow/train/parameters.hpp>

namespace cli {

/// Such as "valid logloss 0.4312".
std::string describe(std::span<const hedgerow::Score> scores);

/// Draws nothing unless standard error is a terminal, and clears its line when it ends.
class ProgressBar {
 public:
  explicit ProgressBar(hedgerow::Index rounds) : rounds_(rounds) {}
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  static bool visible();

  /// Names a stage of unknown length. The time left is counted from the last such call.
  void announce(const std::string& stage);
  void update(const hedgerow::Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  hedgerow::Index rounds_;
  Clock::time_point started_ = Clock::now(), drawn_;
};

}  // namespace cli
