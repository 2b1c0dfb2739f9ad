#include "models.hpp"

#include <algorithm>
#include <iostream>

#include <hedgerow/io/model_file.hpp>

#include "bridge.hpp"
#include "interrupts.hpp"
#include "printable.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;
namespace fs = std::filesystem;
using hr::detail::join;

constexpr const char* class_names_key = "class_names";

/// Another program may have its own use for the attribute, so anything but a list of names counts as none. In
/// a model from Python they may be numbers or booleans.
std::vector<std::string> class_names_of(const hr::Forest& forest) {
  const auto attribute = forest.attributes.find(class_names_key);
  if (attribute == forest.attributes.end()) return {};
  const auto names = nlohmann::json::parse(attribute->second, nullptr, /*allow_exceptions=*/false);
  if (!names.is_array() || !std::ranges::all_of(names, &nlohmann::json::is_primitive)) return {};
  std::vector<std::string> texts;
  for (const nlohmann::json& name : names) texts.push_back(name.is_string() ? name.get<std::string>() : name.dump());
  return texts;
}

}  // namespace

hr::Forest read_model(const std::filesystem::path& path) { return hr::load_model(path); }

void check_model_output(const fs::path& path, const std::vector<fs::path>& others) {
  hr::detail::require(path.extension() == ".json" || path.extension() == ".ubj", "cannot write ", path.string(),
                      ": models are JSON or UBJSON, so end the name with .json or .ubj");
  check_output(path, others);
}

void check_names_can_be_saved(const Schema& schema, const hr::Forest* earlier, const fs::path& path) {
  if (path.extension() != ".json") return;
  hr::Forest names{.features = schema.features, .base_score = {0}, .feature_names = schema.feature_names};
  if (earlier != nullptr) names.attributes = earlier->attributes;
  hr::to_json(names);
}

void save_with_classes(hr::Forest forest, const Schema& schema, const fs::path& path) {
  if (!schema.class_names.empty() && schema.class_names != class_names_of(forest))
    forest.attributes[class_names_key] = nlohmann::json(schema.class_names).dump();
  const WritingGuard guard(path);
  hr::save_model(forest, path);
}

Schema schema_of(const hr::Forest& forest) {
  for (std::size_t feature = 0; feature < forest.categories.size(); ++feature) {
    const auto& names = forest.categories[feature];
    const auto padded = std::ranges::find_if(names, [](const auto& name) { return hr::detail::trimmed(name) != name; });
    if (padded == names.end()) continue;
    const std::string place = hr::detail::describe_feature(static_cast<hr::Index>(feature), forest.feature_names);
    std::cerr << printable(join("hedgerow: warning: the model's category '", *padded, "' of ", place,
                                " will match no cell, since spaces around a cell are dropped\n"));
  }
  return {forest.features, forest.feature_names, forest.categories, class_names_of(forest)};
}

fs::path name_for_interrupted(const fs::path& model) {
  for (int number = 1;; ++number) {
    fs::path path = model;
    path.replace_extension(join(".interrupted", number == 1 ? "" : join("-", number), model.extension().string()));
    if (!fs::exists(fs::symlink_status(path))) return path;
  }
}

}  // namespace cli
