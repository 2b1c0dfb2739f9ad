// `hedgerow train`.
#include <chrono>
#include <iomanip>
#include <iostream>
#include <optional>

#include <hedgerow/io/xgboost_json.hpp>

#include "bridge.hpp"
#include "commands.hpp"
#include "progress_bar.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;

/// What `--report` writes.
class Report {
 public:
  /// Adds the time since the last call to a stage.
  void lap(const char* stage) {
    const auto now = std::chrono::steady_clock::now();
    json_["seconds"][stage] = seconds(stage) + std::chrono::duration<double>(now - std::exchange(last_, now)).count();
  }

  void record(std::span<const hr::Score> scores) {
    for (const hr::Score& score : scores) json_["metrics"][score.dataset][score.metric].push_back(score.value);
  }

  double seconds(const char* stage) const { return json_["seconds"].value(stage, 0.0); }

  void save(const std::filesystem::path& path, const std::string& device, std::size_t peak_device_bytes) {
    json_["device"] = device;
    json_["peak_device_bytes"] = peak_device_bytes;
    hr::replace_file(path, [&](std::ostream& stream) { stream << json_.dump(1) << '\n'; });
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  nlohmann::json json_ = {{"seconds", nlohmann::json::object()}, {"metrics", nlohmann::json::object()}, {"ranks", 1}};
};

hr::Forest fit(hr::Booster& booster, const Inputs& inputs, hr::Index rounds, Report& report, std::string& last_scores) {
  ProgressBar bar(rounds);
  bar.announce("Binning");
  hr::Dataset data = view_of(inputs.training);
  hr::Uploaded features = booster.upload(data.features);
  data.features = features.view;

  // Scoring the training rows takes time, so it is done only for someone who watches and has nothing better to see.
  hr::FitOptions options{.score_training = inputs.validation.empty() && ProgressBar::visible()};
  std::vector<hr::Uploaded> validation_features;
  for (const Dataset& rows : inputs.validation) {
    const std::size_t number = options.validation.size() + 1;
    hr::Dataset view = view_of(rows);
    view.features = validation_features.emplace_back(booster.upload(view.features)).view;
    options.validation.push_back({number == 1 ? "valid" : hr::detail::join("valid", number), view});
  }
  options.on_binned = [&] {
    features = {};
    report.lap("bin");
    bar.announce("Training");
  };
  options.on_round = [&](const hr::Progress& progress) {
    if (!inputs.validation.empty()) report.record(progress.scores);
    if (progress.rounds == rounds) last_scores = describe(progress.scores);
    bar.update(progress);
  };
  report.lap("upload");
  hr::Forest forest = booster.fit(data, options);
  report.lap("train");
  return forest;
}

}  // namespace

void train(const TrainArguments& arguments) {
  const hr::Settings settings = parse_settings(arguments.parameters);
  const DatasetSource& data = arguments.data;
  if (arguments.model.extension() != ".json") {
    throw hr::InputError("cannot write " + arguments.model.string() + ": models are JSON, so end the name with .json");
  }
  const InputPlan plan(data, arguments.valid, settings);
  std::vector<std::filesystem::path> in_use = plan.paths();
  check_output(arguments.model, in_use);
  in_use.push_back(arguments.model);
  check_output(arguments.report, in_use);

  Report report;
  const auto booster = open_booster(settings);
  report.lap("upload");
  const Inputs inputs = plan.read();
  report.lap("read");

  std::string scores;
  hr::Forest forest;
  try {
    forest = fit(*booster, inputs, settings.num_round, report, scores);
  } catch (const hr::InputError& error) {
    throw hr::InputError("cannot train on " + data.path.string() + ": " + error.what());
  }
  store_class_names(inputs.training.schema, forest);
  hr::save_model(forest, arguments.model);
  const bool on_gpu = settings.device.kind == hr::Device::Kind::cuda;
  if (!arguments.report.empty())
    report.save(arguments.report, booster->description(), on_gpu ? booster->memory_use().peak : 0);

  std::cerr << std::setprecision(3) << "Trained " << forest.rounds() << " rounds on " << inputs.training.rows()
            << " rows of " << forest.features << " features in " << report.seconds("bin") + report.seconds("train")
            << " s on " << booster->description() << "; saved " << arguments.model.string() << '\n';
  if (!inputs.validation.empty() && !scores.empty()) std::cout << scores << '\n';
}

}  // namespace cli
