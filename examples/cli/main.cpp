// The `hedgerow` command: its arguments and its exit status.
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include <CLI/CLI.hpp>

#include <hedgerow/core/config.hpp>
#include <hedgerow/core/messages.hpp>

#include "commands.hpp"
#include "process/failure.hpp"
#include "process/launcher.hpp"
#include "views/printable.hpp"

namespace {

using hedgerow::join;

CLI::Validator at_least(int least) {
  const auto check = [least](const std::string& text) {
    const bool fits = hedgerow::parse_number<std::int64_t>(text) >= least;
    return fits ? std::string() : join(text, " is out of range: use a whole number of ", least, " or more");
  };
  return {check, ""};
}

void add_ignore(CLI::App& command, cli::DatasetSource& to) {
  command.add_option("--ignore", to.ignore, "Columns to leave out, joined by commas")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_data_options(CLI::App& command, cli::DatasetSource& to) {
  command
      .add_option("--data", to.path, "Training data: delimited text, .parquet, .npy or .svm; or - for standard input")
      ->required();
  command.add_option("--label", to.label,
                     "The label's column, several joined by commas, or a .npy file. LibSVM has its own");
  command.add_option("--weight", to.weight, "The column of row weights, or a .npy file");
  command.add_option("--label-upper", to.upper_label,
                     "Likewise, for survival:aft, where each label's interval ends, or inf");
  command.add_option("--base-margin", to.base_margin, "Likewise, the margins to start from, one for each output");
  command.add_option("--group", to.group, "Likewise, the groups of consecutive rows. LibSVM has its qid");
  command.add_option("--row-id", to.row_id, "Likewise, the integers that key row sampling and target encoding");
  add_ignore(command, to);
  command.add_option("--categorical", to.categorical, "Columns of numbers to read as names, joined by commas")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--drop-unlabelled", to.drop_unlabelled, "Skip rows that have no label");
}

void add_validation_options(CLI::App& command, cli::ValidationFiles& to) {
  CLI::Option* valid =
      command.add_option("--valid", to.paths, "Validation data, scored after each round. May be repeated")
          ->allow_extra_args(false);
  for (const cli::TargetOption& option : cli::target_options) {
    command
        .add_option(join("--valid-", option.name), to.targets[option.role],
                    join("Its ", option.noun, "s, if not in the same column"))
        ->allow_extra_args(false)
        ->needs(valid);
  }
}

void add_report_and_parameters(CLI::App& command, std::filesystem::path& report, std::vector<std::string>& parameters) {
  command.add_option("--report", report, "Where to write times and metrics, as JSON");
  command.add_option("parameters", parameters, "name=value, as in XGBoost: num_round=100 max_depth=8 device=cuda");
}

void add_train(CLI::App& app, cli::TrainArguments& to, cli::Job& job) {
  CLI::App& command = *app.add_subcommand("train", "Train a model");
  add_data_options(command, to.data);
  add_validation_options(command, to.valid);
  command.add_option("--model", to.model, "Where to save the model, as XGBoost's .json or .ubj")->required();
  // The last one counts, so that an interrupted run is always continued by adding to its command.
  command.add_option("--from", to.from, "A model to add num_round rounds to, or with process_type=update to refit")
      ->take_last();
  CLI::Option* checkpoint = command.add_option("--checkpoint", to.checkpoint, "Where to save the model as it grows");
  command.add_option("--checkpoint-every", to.checkpoint_every, "The fewest rounds between checkpoints")
      ->check(at_least(1))
      ->capture_default_str()
      ->needs(checkpoint);
  add_report_and_parameters(command, to.report, to.parameters);
  command.callback([&] { cli::train(to, job); });
}

void add_cv(CLI::App& app, cli::CvArguments& to, cli::Job& job) {
  CLI::App& command = *app.add_subcommand("cv", "Score each round by cross-validation");
  add_data_options(command, to.data);
  command.add_option("--folds", to.folds, "How many parts to deal the rows into")
      ->check(at_least(2))
      ->capture_default_str();
  add_report_and_parameters(command, to.report, to.parameters);
  command.callback([&] { cli::cross_validate(to, job); });
}

void add_predict(CLI::App& app, cli::PredictArguments& to) {
  CLI::App& command = *app.add_subcommand("predict", "Predict with a saved model");
  command
      .add_option("--data", to.data.path,
                  "Rows to predict: delimited text, .parquet, .npy or .svm; or - for standard input")
      ->required();
  command.add_option("--model", to.model, "The model, as XGBoost's JSON or UBJSON")->required();
  command.add_option("--output", to.output, "What to give for each row")
      ->check(CLI::IsMember(cli::output_kinds))
      ->capture_default_str();
  command.add_option("--out", to.out, "A .csv, .tsv, .parquet, .npy or .gz file to write, instead of standard output");
  command.add_option("--keep", to.data.keep, "Columns to copy to the output, such as ids, joined by commas")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--header", to.header, "Begin the output with the names of its columns");
  command.add_option("--base-margin", to.data.base_margin, "Columns or a .npy file of margins to start from");
  add_ignore(command, to.data);
  command.add_option("--rounds", to.rounds, "Use only the first rounds");
  command.add_option("parameters", to.parameters, "device=... and nthread=N");
  command.callback([&] { cli::predict(to); });
}

void add_inspect(CLI::App& app, cli::InspectArguments& to) {
  CLI::App& command = *app.add_subcommand("inspect", "Show a model's summary and important features, or one tree");
  command.add_option("--model", to.model, "The model to show")->required();
  CLI::Option* tree = command.add_option("--tree", to.tree, "Show this tree, counting from 0")->check(at_least(0));
  CLI::Option* dot = command.add_flag("--dot", to.dot, "Write that tree, or else the first, for Graphviz");
  command.add_option("--top", to.top, "How many features the summary ranks")
      ->check(at_least(1))
      ->capture_default_str()
      ->excludes(tree, dot);
  command.callback([&] { cli::inspect(to); });
}

int run(int count, char** words, cli::Job& job) {
  CLI::App app("Gradient-boosted trees on a CPU or a GPU, with the same model on both.", "hedgerow");
  app.set_version_flag("--version", std::string(hedgerow::version));
  app.require_subcommand(1);
  cli::TrainArguments train;
  cli::CvArguments cv;
  cli::PredictArguments predict;
  cli::InspectArguments inspect;
  add_train(app, train, job);
  add_cv(app, cv, job);
  add_predict(app, predict);
  add_inspect(app, inspect);
  try {
    app.parse(count, words);
    return 0;
  } catch (const CLI::ParseError& error) {
    std::ostringstream message;
    const int status = app.exit(error, std::cout, message);
    std::cerr << cli::printable(message.str());
    return status == 0 ? 0 : cli::bad_input;
  }
}

}  // namespace

int main(int count, char** words) {
  // Kernels then load with the context, and not in the middle of the first round.
  setenv("CUDA_MODULE_LOADING", "EAGER", /*overwrite=*/0);
  cli::undo_default_binding();
  cli::Job job;
  try {
    const int status = run(count, words, job);
    if (!std::cout.flush()) throw hedgerow::Error("cannot write to standard output");
    job.leave();
    return status;
  } catch (const std::exception&) {
    return cli::complain(job);
  }
}
