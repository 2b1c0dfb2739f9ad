// What the command and the bindings keep among a model's attributes, so that each reads the others' models.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <hedgerow/model/forest.hpp>

namespace boosters {

inline constexpr const char* class_names_key = "class_names";

/// Another program may have its own use for an attribute, so anything but a list of simple values counts as empty.
inline nlohmann::json list_in(const hedgerow::Forest& forest, const char* key) {
  const auto attribute = forest.attributes.find(key);
  if (attribute == forest.attributes.end()) return nlohmann::json::array();
  const auto list = nlohmann::json::parse(attribute->second, nullptr, /*allow_exceptions=*/false);
  return list.is_array() && std::ranges::all_of(list, &nlohmann::json::is_primitive) ? list : nlohmann::json::array();
}

/// In a model from Python they may be numbers or booleans.
inline std::vector<std::string> class_names_of(const hedgerow::Forest& forest) {
  std::vector<std::string> texts;
  for (const nlohmann::json& name : list_in(forest, class_names_key))
    texts.push_back(name.is_string() ? name.get<std::string>() : name.dump());
  return texts;
}

/// A number that stands for a missing value, as NaN does.
inline std::optional<double> missing_in(const hedgerow::Forest& forest) {
  const auto attribute = forest.attributes.find("missing");
  return attribute == forest.attributes.end() ? std::nullopt : hedgerow::parse_number<double>(attribute->second);
}

}  // namespace boosters
