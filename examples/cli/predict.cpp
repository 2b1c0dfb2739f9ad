// `hedgerow predict`.
#include <algorithm>

#include "bridge.hpp"
#include "commands.hpp"
#include "files/messages.hpp"
#include "files/output.hpp"
#include "files/writers/writers.hpp"
#include "models.hpp"
#include "process/interrupts.hpp"
#include "process/launcher.hpp"
#include "results.hpp"
#include "views/progress_bar.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;

hr::Settings settings_for_predicting(const std::vector<std::string>& words) {
  hr::Settings settings = parse_settings(words);
  for (const std::string& word : words) {
    if (!word.starts_with("device=") && !word.starts_with("nthread=") && !word.starts_with("n_jobs=") &&
        !word.starts_with("absent=")) {
      throw hr::InputError(word + " has no effect on a trained model: predict takes only device, nthread and absent");
    }
  }
  return settings;
}

/// Short enough for the bar to move and for Ctrl-C to be felt, and long enough to keep the device busy.
hr::Index rows_in_batch(hr::Index rows, const hr::Settings& settings, const hr::PredictOptions& options) {
  const bool slow = options.needs_shap() && settings.device.backend == "cpu";
  return std::max<hr::Index>(rows / 200, slow ? 1 << 11 : 1 << 18);
}

/// Refuses what the output's format cannot hold, before any long work.
void check_destination(const PredictArguments& arguments, const std::filesystem::path& out) {
  check_output(out, {arguments.data.path, arguments.data.base_margin, arguments.model});
  hr::require(!is_gzip(out) || !is_parquet(out), "cannot write ", out.string(),
              ": Parquet is packed already, so leave out .gz");
  check_format(is_gzip(out) ? out.parent_path() / out.stem() : out, {".csv", ".tsv", ".npy", ".parquet", ".pq"});
  if (is_parquet(out)) check_parquet(out);
  hr::require(!is_npy(out) || (arguments.data.keep.empty() && !arguments.header), "cannot write ", out.string(),
              ": an array has no room for --keep or --header. End the name with .csv or .parquet");
  hr::require(!is_libsvm(arguments.data.path) || arguments.data.keep.empty(), arguments.data.path.string(),
              " has no columns for --keep to copy: leave it out");
}

}  // namespace

void predict(const PredictArguments& arguments) {
  hr::require(find_launch().least_size <= 1,
              "each of the ranks would predict all the rows: run predict without mpirun");
  const hr::Settings settings = settings_for_predicting(arguments.parameters);
  const std::filesystem::path out = is_standard_stream(arguments.out) ? "" : arguments.out;
  check_destination(arguments, out);
  // On standard output a closed pipe means that the reader has had enough, and may end the process as usual.
  if (!out.empty()) survive_failed_writes();
  const hr::Forest forest = read_model(arguments.model);
  const Schema schema = schema_of(forest);
  const hr::Output output = output_kinds.at(arguments.output);
  if (output != hr::Output::leaf) check_base_margin(forest, arguments.model, arguments.data);
  const std::vector<std::string> classes = classes_to_write(forest, schema, output);
  const std::vector<float> class_values = classes_as_numbers(classes, out);
  const auto booster = open_booster(settings);

  spool_beyond(room_for_tables(hr::detail::free_host_bytes()), settings.parameters.page_folder);
  DatasetSource source = arguments.data;
  source.use = Use::prediction;
  source.threads = settings.nthread;
  const Dataset data = read_dataset(source, schema);
  review(data, source.path);
  const hr::Settings of_model{.parameters = {.absent = forest.absent()}};
  const hr::Dataset view = view_of(data, parse_settings(arguments.parameters, of_model).parameters.absent);
  const hr::PredictOptions options{output, {0, arguments.rounds}, view.base_margin, &data.schema.categories};

  const auto predictor = booster->predictor(forest, {.shap = options.needs_shap()});
  Results results{.rows = data.rows(), .kept = data.kept, .header = arguments.header};
  if (class_values.empty()) results.classes = classes;
  results.whole = output == hr::Output::leaf || (output == hr::Output::value && gives_classes(forest));
  if (arguments.header || is_parquet(out))
    results.names = result_names(forest, schema, output, predictor->columns(options), data.kept);

  // Ending at once would leave the file's draft behind.
  const bool to_file = !out.empty() && !std::filesystem::is_other(out);
  if (to_file) defer_interrupts("batch");
  const WritingGuard guard(out);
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
    predictor->predict_in_batches(view.features, {receive, rows_in_batch(data.rows(), settings, options)}, options);
  };
  write_results(out, results, produce);
}

}  // namespace cli
