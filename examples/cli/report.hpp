// What `--report` writes.
#pragma once

#include <chrono>
#include <filesystem>
#include <span>
#include <vector>

#include <nlohmann/json.hpp>

#include <hedgerow/train/booster.hpp>

namespace cli {

class Report {
 public:
  /// Adds the time since the last call to a stage.
  void lap(const char* stage);
  double seconds(const char* stage) const;

  /// Adds one round.
  void record(std::span<const hedgerow::Score> scores);
  void record(const hedgerow::CrossValidation& result);
  void record_opening(double taken) { json_["open_seconds"] = taken; }
  void record_histograms(hedgerow::Index bytes) { json_["peak_histogram_bytes"] = bytes; }
  void record_paging(const hedgerow::PagingReport& paging);
  void record_stages(std::span<const hedgerow::StageTime> times);

  /// Does nothing if the path is empty.
  void save(const std::filesystem::path& path, hedgerow::Booster& booster, const hedgerow::Device& device, int ranks);

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  std::vector<hedgerow::StageTime> stage_times_;
  nlohmann::json json_ = {{"seconds", nlohmann::json::object()}, {"metrics", nlohmann::json::object()}};
};

}  // namespace cli
