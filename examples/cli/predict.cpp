// `hedgerow predict`.
#include <hedgerow/io/model_file.hpp>

#include "bridge.hpp"
#include "commands.hpp"
#include "devices.hpp"
#include "files/output.hpp"
#include "models.hpp"

namespace cli {

namespace hr = hedgerow;

void predict(const PredictArguments& arguments) {
  hr::detail::require(launched_size() <= 1, "each of the ranks would predict all the rows: run predict without mpirun");
  const hr::Settings settings = parse_settings(arguments.parameters);
  for (const std::string& word : arguments.parameters) {
    if (!word.starts_with("device=") && !word.starts_with("nthread=") && !word.starts_with("n_jobs=")) {
      throw hr::InputError(word + " has no effect on a trained model: predict takes only device and nthread");
    }
  }
  check_output(arguments.out, {arguments.data.path, arguments.data.base_margin, arguments.model});
  const hr::Forest forest = hr::load_model(arguments.model);
  const auto booster = open_booster(settings);

  DatasetSource source = arguments.data;
  source.threads = settings.nthread;
  const Dataset data = read_dataset(source, schema_of(forest));
  review(data, source.path);

  const hr::Output output = arguments.output == "value"    ? hr::Output::value
                            : arguments.output == "margin" ? hr::Output::margin
                                                           : hr::Output::leaf;
  const hr::Dataset view = view_of(data);
  const std::vector<float> cells =
      booster->predict(forest, view.features, {output, arguments.rounds, view.base_margin});
  if (cells.empty()) throw hr::InputError("there is nothing to write: no rows, or no trees to give leaves for");
  write_matrix(arguments.out, cells, static_cast<hr::Index>(cells.size()) / data.rows());
}

}  // namespace cli
