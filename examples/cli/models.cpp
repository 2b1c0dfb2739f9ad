#include "models.hpp"

#include <algorithm>

#include <sys/stat.h>

#include <hedgerow/io/model_file.hpp>

#include "boosters/attributes.hpp"
#include "bridge.hpp"
#include "classes.hpp"
#include "process/interrupts.hpp"
#include "views/printable.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;
namespace fs = std::filesystem;
using boosters::class_names_of;
using hr::join;

constexpr const char* date_features_key = "date_features";
constexpr const char* duration_features_key = "duration_features";

std::vector<std::int64_t> features_in(const hr::Forest& forest, const char* key) {
  std::vector<std::int64_t> features;
  for (const nlohmann::json& number : boosters::list_in(forest, key)) {
    if (number.is_number_integer() && number >= 0 && number < forest.features) features.push_back(number);
  }
  std::ranges::sort(features);
  return features;
}

}  // namespace

hr::Forest read_model(const std::filesystem::path& path) { return hr::load_model(path); }

void check_model_output(const fs::path& path, const std::vector<fs::path>& others) {
  hr::require(path.extension() == ".json" || path.extension() == ".ubj", "cannot write ", path.string(),
              ": models are JSON or UBJSON, so end the name with .json or .ubj");
  check_output(path, others);
}

void check_names_can_be_saved(const Schema& schema, const hr::Forest* earlier, const fs::path& path) {
  if (path.extension() != ".json") return;
  hr::Forest names{.features = schema.features, .base_score = {0}, .feature_names = schema.feature_names};
  if (earlier != nullptr) names.attributes = earlier->attributes;
  hr::to_json(names);
}

void save_with_schema(hr::Forest forest, const Schema& schema, const fs::path& path) {
  if (!schema.class_names.empty() && schema.class_names != class_names_of(forest)) {
    const std::vector<float> numbers = numbered_classes(schema.class_names);
    const nlohmann::json wholes = std::vector<int>(numbers.begin(), numbers.end());
    forest.attributes[boosters::class_names_key] =
        (numbers.empty() ? nlohmann::json(schema.class_names) : wholes).dump();
  }
  for (const auto& [key, features] :
       {std::pair{date_features_key, schema.date_features}, {duration_features_key, schema.duration_features}}) {
    if (features != features_in(forest, key)) forest.attributes[key] = nlohmann::json(features).dump();
  }
  const WritingGuard guard(path);
  hr::save_model(forest, path);
}

Schema schema_of(const hr::Forest& forest) {
  for (std::size_t feature = 0; feature < forest.categories.size(); ++feature) {
    const auto& names = forest.categories[feature];
    const auto padded =
        std::ranges::find_if(names, [](const auto& name) { return name.starts_with(' ') || name.ends_with(' '); });
    if (padded == names.end()) continue;
    const std::string place = hr::describe_feature(static_cast<hr::Index>(feature), forest.feature_names);
    warn(join("the model's category '", *padded, "' of ", place,
              " will match no cell, since spaces around a cell are dropped"));
  }
  return {forest.features,
          forest.feature_names,
          forest.categories,
          class_names_of(forest),
          features_in(forest, date_features_key),
          forest.records_dates,
          features_in(forest, duration_features_key),
          boosters::missing_in(forest)};
}

void check_base_margin(const hr::Forest& forest, const fs::path& path, const DatasetSource& rows) {
  hr::require(!forest.needs_base_margin() || !rows.base_margin.empty(), path.string(),
              " was trained with base margins, and its trees only add to those: give the margins of ", shown(rows.path),
              " with --base-margin");
}

fs::path unused_name(const fs::path& model, std::string_view tag) {
  for (int number = 1;; ++number) {
    fs::path path = model;
    path.replace_extension(join(".", tag, number == 1 ? "" : join("-", number), model.extension().string()));
    if (!fs::exists(fs::symlink_status(path))) return path;
  }
}

fs::path save_aside(const hr::Forest& forest, const Schema& schema, const fs::path& model) {
  fs::path path = unused_name(model, "interrupted");
  std::error_code absent;  // in which case the permissions are all set
  const auto withheld = static_cast<mode_t>(~fs::status(model, absent).permissions()) & (S_IRWXG | S_IRWXO);
  umask(umask(S_IRWXG | S_IRWXO) | withheld);  // for good, since the run is ending
  save_with_schema(forest, schema, path);
  return path;
}

}  // namespace cli
