// `hedgerow predict`.
#include <algorithm>

#include "bridge.hpp"
#include "commands.hpp"
#include "files/messages.hpp"
#include "files/output.hpp"
#include "files/text/cell.hpp"
#include "models.hpp"
#include "process/devices.hpp"
#include "process/interrupts.hpp"
#include "process/launcher.hpp"
#include "views/progress_bar.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;

hr::Settings settings_for_predicting(const std::vector<std::string>& words) {
  hr::Settings settings = parse_settings(words);
  for (const std::string& word : words) {
    if (!word.starts_with("device=") && !word.starts_with("nthread=") && !word.starts_with("n_jobs=")) {
      throw hr::InputError(word + " has no effect on a trained model: predict takes only device and nthread");
    }
  }
  return settings;
}

/// Short enough for the bar to move and for Ctrl-C to be felt, and long enough to keep the device busy.
hr::Index rows_in_batch(hr::Index rows, const hr::Settings& settings, const hr::PredictOptions& options) {
  const bool slow = options.needs_shap() && settings.device.kind == hr::Device::Kind::cpu;
  return std::max<hr::Index>(rows / 200, slow ? 1 << 11 : 1 << 18);
}

/// The names to write in place of the predicted codes, if the values are classes and the model has names for them.
std::vector<std::string> classes_to_write(const hr::Forest& forest, const Schema& schema, hr::Output output) {
  const bool gives_classes =
      forest.objective == "multi:softmax" || (forest.objective == "binary:hinge" && forest.outputs() == 1);
  return gives_classes && output == hr::Output::value ? schema.class_names : std::vector<std::string>();
}

/// An array has no room for names, so it takes only classes that are numbers.
std::vector<float> classes_as_floats(const std::vector<std::string>& classes, const std::filesystem::path& path) {
  std::vector<float> values;
  for (const std::string& name : classes) {
    const Cell cell = parse_cell(name);
    const bool exact = cell.spelling == Spelling::boolean ||
                       (cell.is_plain() && (cell.value == cell.exact || join(cell.value) == name));
    hr::require(exact, "cannot write ", path.string(), ": an array of floats cannot hold the class ", in_quotes(name),
                ". End the name with .csv, or use --output margin");
    values.push_back(cell.value);
  }
  return values;
}

}  // namespace

void predict(const PredictArguments& arguments) {
  hr::require(find_launch().least_size <= 1,
              "each of the ranks would predict all the rows: run predict without mpirun");
  const hr::Settings settings = settings_for_predicting(arguments.parameters);
  check_output(arguments.out, {arguments.data.path, arguments.data.base_margin, arguments.model});
  check_format(arguments.out, {".csv", ".tsv", ".npy"});
  // On standard output a closed pipe means that the reader has had enough, and may end the process as usual.
  if (!arguments.out.empty()) survive_failed_writes();
  const hr::Forest forest = read_model(arguments.model);
  const Schema schema = schema_of(forest);
  const hr::Output output = output_kinds.at(arguments.output);
  if (output != hr::Output::leaf) check_base_margin(forest, arguments.model, arguments.data);
  const std::vector<std::string> classes = classes_to_write(forest, schema, output);
  const std::vector<float> class_values =
      is_npy(arguments.out) ? classes_as_floats(classes, arguments.out) : std::vector<float>();
  const auto booster = open_booster(settings);

  DatasetSource source = arguments.data;
  source.use = Use::prediction;
  source.threads = settings.nthread;
  const Dataset data = read_dataset(source, schema);
  review(data, source.path);
  const hr::Dataset view = view_of(data);
  const hr::PredictOptions options{output, {0, arguments.rounds}, view.base_margin, &data.schema.categories};

  // Ending at once would leave the file's draft behind.
  const bool to_file = !arguments.out.empty() && !std::filesystem::is_other(arguments.out);
  if (to_file) defer_interrupts("batch");
  const WritingGuard guard(arguments.out);
  ProgressBar bar(settings, to_file);
  const auto produce = [&](const AddRows& add) {
    const auto receive = [&](hr::Index first, hr::MatrixView<const float> batch) {
      hr::require(batch.columns > 0, "there is nothing to write: no trees to give leaves for");
      if (interrupted()) throw hr::Error("interrupted; nothing was written");
      const std::span cells(batch.data, static_cast<std::size_t>(batch.rows * batch.columns));
      std::vector<float> values;
      for (const float code : classes.empty() ? cells.first(0) : cells) {
        const auto index = static_cast<std::size_t>(code);
        hr::require(index < classes.size(), "the model predicts class ", code, " but has names for only ",
                    classes.size(), ": use --output margin");
        if (!class_values.empty()) values.push_back(class_values[index]);
      }
      add(values.empty() ? cells : std::span<const float>(values), batch.columns);
      bar.update_rows(first + batch.rows, data.rows());
    };
    booster->predictor(forest, {.shap = options.needs_shap()})
        ->predict_in_batches(view.features, {receive, rows_in_batch(data.rows(), settings, options)}, options);
  };
  write_matrix(arguments.out, data.rows(), produce, classes);
}

}  // namespace cli
