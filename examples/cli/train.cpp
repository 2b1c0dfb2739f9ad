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

/// A column's name serves both files. A .npy file belongs to the training rows.
std::string for_validation(const std::string& given, const std::string& of_training, const std::string& option) {
  if (!given.empty()) return given;
  if (!of_training.ends_with(".npy")) return of_training;
  if (option.empty()) return {};
  throw hr::InputError(of_training + " is for the training rows: give the validation rows' with " + option);
}

struct Inputs {
  Dataset training;
  std::optional<Dataset> validation;
};

Inputs read_inputs(const TrainArguments& arguments, const hr::Settings& settings) {
  DatasetSource source = arguments.data;
  source.threads = settings.nthread;
  source.text_labels = settings.objective.starts_with("binary:") || settings.objective.starts_with("multi:");
  DatasetSource valid = source;
  if (!arguments.valid.empty()) {
    valid.path = arguments.valid;
    valid.label = for_validation(arguments.valid_label, source.label, "--valid-label");
    valid.weight = for_validation(arguments.valid_weight, source.weight, "");
  }

  Inputs inputs{read_dataset(source), {}};
  review(inputs.training, source.path);
  if (!arguments.valid.empty()) {
    if (is_libsvm(valid.path))
      valid = {.path = valid.path,
               .label = arguments.valid_label,
               .weight = arguments.valid_weight,
               .threads = source.threads};
    inputs.validation = read_dataset(valid, inputs.training.schema);
    review(*inputs.validation, valid.path);
  }
  return inputs;
}

hr::Forest fit(hr::Booster& booster, const Inputs& inputs, hr::Index rounds, Report& report, std::string& last_scores) {
  ProgressBar bar(rounds);
  bar.announce("Binning");
  hr::Dataset data = view_of(inputs.training);
  hr::Uploaded features = booster.upload(data.features), validation_features;
  data.features = features.view;

  // Scoring the training rows takes time, so it is done only for someone who watches and has nothing better to see.
  hr::FitOptions options{.score_training = !inputs.validation && ProgressBar::visible()};
  if (inputs.validation) {
    options.validation = {{.data = view_of(*inputs.validation)}};
    validation_features = booster.upload(options.validation[0].data.features);
    options.validation[0].data.features = validation_features.view;
  }
  options.on_binned = [&] {
    features = {};
    report.lap("bin");
    bar.announce("Training");
  };
  options.on_round = [&](const hr::Progress& progress) {
    if (inputs.validation) report.record(progress.scores);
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
  if (data.label.empty() && !is_libsvm(data.path))
    throw hr::InputError("--label is needed: name the label's column in " + data.path.string());
  check_output(arguments.model, {data.path, arguments.valid});
  check_output(arguments.report, {data.path, data.label, data.weight, arguments.valid, arguments.valid_label,
                                  arguments.valid_weight, arguments.model});

  Report report;
  const auto booster = open_booster(settings);
  report.lap("upload");
  const Inputs inputs = read_inputs(arguments, settings);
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
  if (inputs.validation && !scores.empty()) std::cout << scores << '\n';
}

}  // namespace cli
