// One line on standard error that shows how far training or predicting has come.
#pragma once

#include <chrono>
#include <string>

#include <hedgerow/train/settings.hpp>

namespace cli {

/// Such as "valid logloss 0.4312".
std::string describe(std::span<const hedgerow::Score> scores);

/// On a terminal it draws a bar, and clears its line when it ends. Elsewhere it logs each round, if verbosity is 2
/// or 3.
class ProgressBar {
 public:
  ProgressBar(const hedgerow::Settings& settings, bool visible);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  bool shows_scores() const { return on_terminal_ || verbose_; }

  /// Names a stage of unknown length. The time left is counted from the last such call.
  void announce(const std::string& stage);
  void update(const hedgerow::Progress& progress);
  void update_rows(hedgerow::Index done, hedgerow::Index all);

 private:
  using Clock = std::chrono::steady_clock;

  void draw_bar(hedgerow::Index done, hedgerow::Index all, const std::string& remark);
  void draw(const std::string& line) const;

  hedgerow::Index earlier_rounds_ = 0;  ///< Of a model that is being continued.
  hedgerow::Index done_ = 0, new_rounds_;
  bool on_terminal_, verbose_;
  Clock::time_point started_ = Clock::now(), drawn_;
};

}  // namespace cli
