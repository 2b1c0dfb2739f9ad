// The subcommands, with their arguments as typed. docs/command.md describes them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <hedgerow/model/prediction.hpp>

#include "inputs.hpp"

namespace cli {

struct TrainArguments {
  DatasetSource data;
  ValidationFiles valid;
  std::filesystem::path model, from, checkpoint, report;
  std::int64_t checkpoint_every = 10;
  std::vector<std::string> parameters;
};

struct CvArguments {
  DatasetSource data;
  int folds = 5;
  std::filesystem::path report;
  std::vector<std::string> parameters;
};

inline const std::map<std::string, hedgerow::Output> output_kinds = {{"value", hedgerow::Output::value},
                                                                     {"margin", hedgerow::Output::margin},
                                                                     {"leaf", hedgerow::Output::leaf},
                                                                     {"contribs", hedgerow::Output::contribs},
                                                                     {"interactions", hedgerow::Output::interactions}};

struct PredictArguments {
  DatasetSource data;
  std::filesystem::path model, out;
  std::string output = "value";
  bool header = false;
  std::optional<std::int64_t> rounds;
  std::vector<std::string> parameters;
};

struct InspectArguments {
  std::filesystem::path model;
  std::optional<std::int64_t> tree;
  bool dot = false;
  std::int64_t top = 20;
};

/// These two join the job.
void train(const TrainArguments& arguments, Job& job);
void cross_validate(const CvArguments& arguments, Job& job);

void predict(const PredictArguments& arguments);
void inspect(const InspectArguments& arguments);

}  // namespace cli
