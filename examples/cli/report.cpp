#include "report.hpp"

#include <fstream>
#include <string>
#include <utility>

#include <hedgerow/io/replace_file.hpp>

#include "files/spool.hpp"
#include "process/interrupts.hpp"

namespace cli {

namespace hr = hedgerow;

namespace {

/// Zero where the system does not say. `getrusage` would count the parent's memory too.
hr::Index peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  hr::Index kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return 1024 * kibibytes;
}

}  // namespace

void Report::lap(const char* stage) {
  const auto now = std::chrono::steady_clock::now();
  json_["seconds"][stage] = seconds(stage) + std::chrono::duration<double>(now - std::exchange(last_, now)).count();
}

double Report::seconds(const char* stage) const { return json_["seconds"].value(stage, 0.0); }

void Report::record(std::span<const hr::Score> scores) {
  for (const hr::Score& score : scores) json_["metrics"][score.dataset][score.metric].push_back(score.value);
}

void Report::record(const hr::CrossValidation& result) {
  for (const std::vector<hr::Score>& scores : result.rounds) {
    record(scores);
    for (const hr::Score& score : scores) json_["deviations"][score.dataset][score.metric].push_back(score.deviation);
  }
  if (!result.rounds.empty()) json_["best_num_round"] = result.best_round + 1;
}

void Report::record_paging(const hr::PagingReport& paging) {
  paging.for_each_figure([&](const char* name, hr::Index figure) { json_["paging"][name] = figure; });
}

void Report::record_stages(std::span<const hr::StageTime> times) { stage_times_.assign(times.begin(), times.end()); }

void Report::save(const std::filesystem::path& path, hr::Booster& booster, const hr::Device& device, int ranks) {
  if (path.empty()) return;
  for (const hr::StageTime& time : stage_times_) json_["stage_seconds"][std::string(time.stage)] = time.seconds;
  json_["ranks"] = ranks;
  json_["device"] = booster.description();
  json_["peak_device_bytes"] = device.backend == "cpu" ? 0 : booster.memory_use().peak;
  json_["peak_resident_bytes"] = peak_resident_bytes();
  json_["spooled_bytes"] = most_spooled_bytes();
  const WritingGuard guard(path);
  hr::replace_file(path, [&](std::ostream& stream) { stream << json_.dump(1) << '\n'; });
}

}  // namespace cli
