// `hedgerow predict`.
#include <algorithm>

#include "bridge.hpp"
#include "commands.hpp"
#include "devices.hpp"
#include "files/output.hpp"
#include "interrupts.hpp"
#include "models.hpp"
#include "progress_bar.hpp"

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

}  // namespace

void predict(const PredictArguments& arguments) {
  hr::detail::require(launched_size() <= 1, "each of the ranks would predict all the rows: run predict without mpirun");
  const hr::Settings settings = settings_for_predicting(arguments.parameters);
  check_output(arguments.out, {arguments.data.path, arguments.data.base_margin, arguments.model});
  const hr::Forest forest = read_model(arguments.model);
  const auto booster = open_booster(settings);

  DatasetSource source = arguments.data;
  source.threads = settings.nthread;
  const Dataset data = read_dataset(source, schema_of(forest));
  review(data, source.path);
  hr::detail::require(data.rows() > 0, "there is nothing to write: ", source.path.string(), " has no rows");
  const hr::Dataset view = view_of(data);
  const hr::PredictOptions options{output_kinds.at(arguments.output), {0, arguments.rounds}, view.base_margin};

  // Ending at once would leave the file's draft behind.
  const bool to_file = !arguments.out.empty() && !std::filesystem::is_other(arguments.out);
  if (to_file) defer_interrupts("batch");
  const WritingGuard guard(arguments.out);
  ProgressBar bar(settings, to_file);
  write_matrix(arguments.out, data.rows(), [&](const AddRows& add) {
    const auto receive = [&](hr::Index first, hr::MatrixView<const float> batch) {
      hr::detail::require(batch.columns > 0, "there is nothing to write: no trees to give leaves for");
      if (interrupted()) throw hr::Error("interrupted; nothing was written");
      add({batch.data, static_cast<std::size_t>(batch.rows * batch.columns)}, batch.columns);
      bar.update_rows(first + batch.rows, data.rows());
    };
    booster->predictor(forest, {.shap = options.needs_shap()})
        ->predict_in_batches(view.features, {receive, rows_in_batch(data.rows(), settings, options)}, options);
  });
}

}  // namespace cli
