// The JSON document of a model, and checked access to its members.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <hedgerow/core/text.hpp>
#include <hedgerow/io/replace_file.hpp>

namespace hedgerow::inline v1::detail {

/// Keys are sorted and fractions are floats, as XGBoost writes them, so each is printed short and read back exactly.
using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, float>;

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(last_system_error());
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

inline Json parse_json(std::string_view text) {
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw InputError(join("it is not valid JSON, and may have been cut short: ", error.what()));
  }
}

inline const Json& member(const Json& object, const char* key) {
  require(object.is_object() && object.contains(key), "the key '", key, "' is missing");
  return object[key];
}

inline std::string text_member(const Json& object, const char* key) {
  const Json& value = member(object, key);
  require(value.is_string(), "'", key, "' is not a string");
  return value.get<std::string>();
}

/// XGBoost keeps the counts in its parameter objects as strings.
inline Index count_member(const Json& object, const char* key) {
  const auto count = parse_number<std::int32_t>(text_member(object, key));
  require(count && *count >= 0, "'", key, "' is not a count");
  return *count;
}

template <class T>
bool holds(const Json& value) {
  if constexpr (std::same_as<T, std::string>) {
    return value.is_string();
  } else if constexpr (std::same_as<T, float>) {
    return value.is_number();
  } else {
    if (value.is_number_unsigned()) return value.get<std::uint64_t>() <= std::numeric_limits<T>::max();
    return value.is_boolean() || (value.is_number_integer() && std::in_range<T>(value.get<std::int64_t>()));
  }
}

template <class T>
std::vector<T> array_member(const Json& object, const char* key) {
  const Json& array = member(object, key);
  require(array.is_array(), "'", key, "' is not an array");
  std::vector<T> items;
  items.reserve(array.size());
  for (const Json& item : array) {
    require(holds<T>(item), "item ", items.size(), " of '", key, "' has the wrong type or is out of range");
    items.push_back(item.get<T>());
  }
  return items;
}

/// Empty if the key is absent.
template <class T>
std::vector<T> optional_array(const Json& object, const char* key) {
  return object.contains(key) ? array_member<T>(object, key) : std::vector<T>{};
}

}  // namespace hedgerow::inline v1::detail
