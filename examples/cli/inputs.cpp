#include "inputs.hpp"

#include <utility>

#include "bridge.hpp"
#include "classes.hpp"
#include "files/columns/columns.hpp"
#include "files/messages.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;
using hr::require;

/// Whether the file's rows would be scored wrongly if the training rows had this target and they were given none.
bool needed_to_score(Role role, const std::filesystem::path& path) {
  if (role == Role::label || role == Role::group) return !is_libsvm(path);
  return role == Role::upper_label || role == Role::base_margin;
}

/// A column's name serves every file that has columns. A .npy file belongs to the training rows.
DatasetSource inherit(const DatasetSource& training, const std::filesystem::path& path) {
  DatasetSource source = training;
  source.path = path;
  source.use = Use::validation;
  for (const TargetOption& option : target_options) {
    if (is_libsvm(path) || !names_a_column(source.*option.given)) (source.*option.given).clear();
  }
  // Rows that are only scored are not sampled, so their file may lack the ids.
  if (!source.row_id.empty()) source.ignore.push_back(std::exchange(source.row_id, {}));
  if (is_libsvm(path)) source.ignore = source.categorical = {};
  return source;
}

DatasetSource plan_validation(const DatasetSource& training, const ValidationFiles& valid, std::size_t index) {
  DatasetSource source = inherit(training, valid.paths[index]);
  for (const auto& [role, values] : valid.targets) {
    if (values.empty()) continue;
    const TargetOption& option = option_of(role);
    require(values.size() == valid.paths.size(), "there are ", valid.paths.size(), " of --valid but ", values.size(),
            " of --valid-", option.name, ": give one for each file, in the same order");
    if (!values[index].empty()) source.*option.given = values[index];
  }
  for (const TargetOption& option : target_options) {
    const bool trained_with = option.role == Role::label || !(training.*option.given).empty();
    require(!trained_with || !needed_to_score(option.role, source.path) || !(source.*option.given).empty(), "the ",
            option.noun, "s of ", shown(training.path), " do not serve for ", shown(source.path),
            ": give its own with --valid-", option.name);
  }
  return source;
}

/// The readers of a model's columns must all look for the same ones.
std::vector<std::string> texts_of(const Schema& schema) {
  std::vector<std::string> texts = {count_of(schema.features, "feature")};
  const auto add = [&](const std::vector<std::string>& names) {
    texts.push_back(count_of(std::ssize(names), "name"));
    texts.insert(texts.end(), names.begin(), names.end());
  };
  add(schema.feature_names);
  add(schema.class_names);
  std::ranges::for_each(schema.categories, add);
  for (const std::int64_t feature : schema.date_features) texts.push_back(join("dates in feature ", feature));
  return texts;
}

Dataset read_and_review(DatasetSource source, const Schema* schema, const Job& job, int threads) {
  source.peers = job.peers();
  source.threads = threads;
  try {
    Dataset data = schema != nullptr ? read_dataset(source, *schema) : read_dataset(source);
    if (job.leads()) review(data, source.path);
    return data;
  } catch (const hr::InputError& error) {
    throw hr::Agreed<hr::InputError>(error.what());  // as the readers promise
  }
}

}  // namespace

InputPlan::InputPlan(DatasetSource training, const ValidationFiles& valid, const hr::Settings& settings)
    : training_(std::move(training)),
      binary_(settings.objective.starts_with("binary:")),
      counts_(boosters::counts_classes(settings)) {
  require(!training_.label.empty() || is_libsvm(training_.path), "--label is needed: name the label's column in ",
          shown(training_.path), ". If the file is LibSVM, give it the extension .svm instead");
  training_.use = Use::training;
  training_.text_labels = binary_ || settings.objective.starts_with("multi:");
  for (std::size_t index = 0; index < valid.paths.size(); ++index) {
    validation_.push_back(plan_validation(training_, valid, index));
  }
  require(std::ranges::count_if(valid.paths, is_standard_stream) + (is_standard_stream(training_.path) ? 1 : 0) <= 1,
          "standard input can be read only once: give the other data as files");
  const auto has_intervals = [](const DatasetSource& source) { return !source.upper_label.empty(); };
  require(settings.objective == "survival:aft" ||
              !(has_intervals(training_) || std::ranges::any_of(validation_, has_intervals)),
          "--label-upper has no effect on ", settings.objective, ": leave it out, or use objective=survival:aft");
}

std::vector<std::filesystem::path> InputPlan::paths(int ranks) const {
  std::vector<std::filesystem::path> paths;
  const auto add_path = [&](const std::filesystem::path& path) {
    for (int rank = 0; rank < ranks; ++rank) paths.push_back(path_for_rank(path, rank));
  };
  const auto add = [&](const DatasetSource& source) {
    add_path(source.path);
    for (const TargetOption& option : target_options) {
      if (!names_a_column(source.*option.given)) add_path(source.*option.given);
    }
  };
  add(training_);
  std::ranges::for_each(validation_, add);
  return paths;
}

std::vector<std::string> InputPlan::describe() const {
  std::vector<std::string> texts = {
      join(validation_.size(), " of --valid"),
      training_.text_labels ? "the objective of a classifier" : "the objective of a regression",
      counts_ ? "no num_class" : "num_class, or no need of it",
      training_.drop_unlabelled ? "--drop-unlabelled" : "no --drop-unlabelled"};
  const auto add = [&](const DatasetSource& source) {
    texts.push_back(source.path.string());
    for (const TargetOption& option : target_options)
      texts.push_back(join("--", option.name, " ", source.*option.given));
    for (const std::string& name : source.ignore) texts.push_back(join("--ignore ", name));
    for (const std::string& name : source.categorical) texts.push_back(join("--categorical ", name));
  };
  add(training_);
  std::ranges::for_each(validation_, add);
  return texts;
}

Inputs InputPlan::read(const Job& job, int threads, const std::optional<Schema>& schema) const {
  job.agree_on(describe(), "options");
  job.agree_on(schema ? texts_of(*schema) : std::vector<std::string>{"no --from"}, "models to continue");
  job.agree([&] {
    const std::vector<std::filesystem::path> read = paths(job.size());
    for (const std::filesystem::path& path : paths(job.size() + 1)) {
      require(std::ranges::count(read, path) > 0 || !std::filesystem::exists(path), "no rank would read ",
              path.string(), ": start a rank for each file, or join the files");
    }
  });
  // Classes that are numbers are read as numbers, so that every format can give them, and are coded afterwards.
  std::optional<Schema> model = schema;
  std::vector<float> numbered = model ? numbered_classes(model->class_names) : std::vector<float>();
  if (!numbered.empty()) model->class_names.clear();
  Inputs inputs{read_and_review(training_, model ? &*model : nullptr, job, threads), {}};
  const std::vector<std::string>& names = inputs.training.schema.class_names;
  if (counts_ && names.empty()) numbered = count_classes(inputs.training, training_.path, job);
  if (!schema) job.agree([&] { check_classes(numbered.size() == 1 ? std::vector{join(numbered[0])} : names); });
  for (const DatasetSource& source : validation_) {
    inputs.validation.push_back(read_and_review(source, &inputs.training.schema, job, threads));
  }
  job.agree([&] {
    if (numbered.empty()) return;
    code_classes(numbered, training_.path, inputs.training);
    for (std::size_t at = 0; at < validation_.size(); ++at)
      code_classes(numbered, validation_[at].path, inputs.validation[at]);
  });
  if (counts_) inputs.counted_classes = static_cast<int>(std::max(numbered.size(), names.size()));
  return inputs;
}

// Which class is the positive one follows from the order of the names, so a lone "yes" would be taught as 0.
void InputPlan::check_classes(const std::vector<std::string>& classes) const {
  if (classes.empty()) return;
  require(classes.size() > 1, shown(training_.path), ": every label is the class ", in_quotes(classes[0]),
          "; give rows of the other classes too, or write the labels as numbers from 0",
          counts_ ? " and give num_class" : "");
  require(!binary_ || classes.size() == 2, shown(training_.path),
          ": a binary objective takes two classes, but the labels are ", list_of(classes),
          "; respell them, or use objective=multi:softprob");
}

}  // namespace cli
