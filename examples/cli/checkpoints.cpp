#include "checkpoints.hpp"

#include <utility>

#include "models.hpp"
#include "views/printable.hpp"

namespace cli {

namespace hr = hedgerow;
namespace fs = std::filesystem;

Checkpoints::Checkpoints(fs::path path, hr::Index every, const fs::path& from) : path_(std::move(path)), every_(every) {
  std::error_code absent;
  holds_other_run_ = fs::is_regular_file(path_, absent) && !fs::equivalent(path_, from, absent);
}

void Checkpoints::after_round(const hr::Forest& forest, const Schema& schema, hr::Index rounds_left) {
  if (path_.empty() || forest.rounds() % every_ != 0) return;
  const Clock::time_point begun = Clock::now();
  if (rounds_left >= every_ && !budget_.allows(begun - started_)) return;
  try {
    if (holds_other_run_) keep_earlier_checkpoint();
    save_with_schema(forest, schema, path_);
    failing_ = false;
  } catch (const std::runtime_error& error) {
    if (!std::exchange(failing_, true)) warn(hr::join("training goes on without a checkpoint: ", error.what()));
  }
  budget_.charge(Clock::now() - begun);
}

/// A job that is started again would otherwise replace all that it had done by its first few rounds.
void Checkpoints::keep_earlier_checkpoint() {
  const fs::path kept = unused_name(path_, "earlier");
  fs::copy_file(path_, kept);
  holds_other_run_ = false;
  warn(hr::join(path_.string(), " held the checkpoint of an earlier run, which is kept as ", kept.string(),
                ". To continue that run instead, give --from ", kept.string()));
}

}  // namespace cli
