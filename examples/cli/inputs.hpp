// The rows that `train` and `cv` learn from, and those that `train` scores.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <hedgerow/train/settings.hpp>

#include "files/columns/roles.hpp"
#include "process/job.hpp"

namespace cli {

/// As typed: each --valid, and the values of --valid-label and its like in the same order.
struct ValidationFiles {
  std::vector<std::filesystem::path> paths;
  std::map<Role, std::vector<std::string>> targets;
};

struct Inputs {
  Dataset training;
  std::vector<Dataset> validation;
  int counted_classes = 0;  ///< If the objective needs their number, and the settings lack it.
};

/// What to read. Options that do not fit together are refused here, before any long work.
class InputPlan {
 public:
  InputPlan(DatasetSource training, const ValidationFiles& valid, const hedgerow::Settings& settings);

  /// Every file that any of so many ranks will read.
  std::vector<std::filesystem::path> paths(int ranks) const;

  /// Collective. Each rank gets its share. `schema` is that of a model to be continued. Without one, the training rows
  /// give theirs.
  Inputs read(const Job& job, int threads, const std::optional<Schema>& schema = {}) const;

 private:
  /// What must be the same on every rank for them to read together.
  std::vector<std::string> describe() const;

  void check_classes(const std::vector<std::string>& classes) const;

  DatasetSource training_;
  bool binary_, counts_;
  std::vector<DatasetSource> validation_;
};

}  // namespace cli
