#include "views/progress_bar.hpp"

#include <iomanip>
#include <iostream>
#include <sstream>

#include <sys/ioctl.h>
#include <unistd.h>

namespace cli {

std::string describe(std::span<const hedgerow::Score> scores) {
  std::ostringstream text;
  const char* separator = "";
  for (const hedgerow::Score& score : scores) {
    text << std::exchange(separator, ", ") << score.dataset << ' ' << score.metric << ' ' << score.value;
  }
  return text.str();
}

ProgressBar::ProgressBar(const hedgerow::Settings& settings, bool visible)
    : new_rounds_(settings.num_round),
      on_terminal_(visible && isatty(STDERR_FILENO) == 1),
      verbose_(visible && settings.verbosity >= 2) {}

ProgressBar::~ProgressBar() { draw({}); }

void ProgressBar::announce(const std::string& stage) {
  started_ = Clock::now();
  draw(stage);
}

void ProgressBar::update(const hedgerow::Progress& progress) {
  earlier_rounds_ = progress.rounds - ++done_;
  if (on_terminal_) return draw_bar(done_, new_rounds_, describe(progress.scores));
  if (verbose_) std::cerr << hedgerow::join("Round ", progress.rounds, ": ", describe(progress.scores), "\n");
}

void ProgressBar::update_rows(hedgerow::Index done, hedgerow::Index all) {
  if (done < all) draw_bar(done, all, "");
}

void ProgressBar::draw_bar(hedgerow::Index done, hedgerow::Index all, const std::string& remark) {
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  constexpr hedgerow::Index width = 24;
  const hedgerow::Index filled = width * done / all;
  const auto left = std::chrono::ceil<std::chrono::seconds>((now - started_) / done * (all - done));
  std::ostringstream line;
  line << '[' << std::string(filled, '#') << std::string(width - filled, '.') << "] " << earlier_rounds_ + done << '/'
       << earlier_rounds_ + all << "  " << left.count() / 60 << ':' << std::setw(2) << std::setfill('0')
       << left.count() % 60 << " left  " << remark;
  draw(line.str());
}

/// A line that wrapped could not be drawn over, so it is cut to the terminal's width.
void ProgressBar::draw(const std::string& line) const {
  if (!on_terminal_) return;
  winsize window{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  std::cerr << "\r\033[K" << std::string_view(line).substr(0, known ? window.ws_col - 1 : 79) << std::flush;
}

}  // namespace cli
