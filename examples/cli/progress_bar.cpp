#include "progress_bar.hpp"

#include <iomanip>
#include <iostream>
#include <sstream>

#include <sys/ioctl.h>
#include <unistd.h>

namespace cli {
namespace {

/// A line that wrapped could not be drawn over, so it is cut to the terminal's width.
void draw(const std::string& line) {
  if (!ProgressBar::visible()) return;
  winsize window{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  std::cerr << "\r\033[K" << std::string_view(line).substr(0, known ? window.ws_col - 1 : 79) << std::flush;
}

}  // namespace

std::string describe(std::span<const hedgerow::Score> scores) {
  std::ostringstream text;
  const char* separator = "";
  for (const hedgerow::Score& score : scores) {
    text << std::exchange(separator, ", ") << score.dataset << ' ' << score.metric << ' ' << score.value;
  }
  return text.str();
}

ProgressBar::~ProgressBar() { draw({}); }

bool ProgressBar::visible() { return isatty(STDERR_FILENO) == 1; }

void ProgressBar::announce(const std::string& stage) {
  started_ = Clock::now();
  draw(stage);
}

void ProgressBar::update(const hedgerow::Progress& progress) {
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < std::chrono::milliseconds(100) || !visible()) return;
  drawn_ = now;
  constexpr hedgerow::Index width = 24;
  const hedgerow::Index filled = width * progress.rounds / rounds_;
  const auto left =
      std::chrono::ceil<std::chrono::seconds>((now - started_) / progress.rounds * (rounds_ - progress.rounds));
  std::ostringstream line;
  line << '[' << std::string(filled, '#') << std::string(width - filled, '.') << "] " << progress.rounds << '/'
       << rounds_ << "  " << left.count() / 60 << ':' << std::setw(2) << std::setfill('0') << left.count() % 60
       << " left  " << describe(progress.scores);
  draw(line.str());
}

}  // namespace cli
