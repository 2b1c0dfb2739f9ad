// The JSON document of a model, and checked access to its members.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/io/detail/packed_numbers.hpp>

namespace hedgerow::inline v1::detail {

/// Keys are sorted and fractions are floats, as XGBoost writes them, so each is printed short and read back exactly.
/// A binary value is an array of packed numbers, whose subtype is their marker.
using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, float>;

/// A document to write, in which a null stands for one long list. Each item is made as it is written, and then dropped.
struct LazyDocument {
  Json outline;
  Index items;
  std::function<Json(Index)> item;
};

/// A model needs 8 levels. The limit keeps recursion within any stack.
inline void check_nesting(int depth, std::size_t byte) {
  constexpr int deepest = 64;
  require(depth <= deepest, "at byte ", byte, " it nests more than ", deepest, " levels deep, which no model does");
}

inline void check_utf8(const std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 128; })) return;
  const auto with_bad_bytes = [&](Json::error_handler_t how) { return Json(text).dump(-1, ' ', false, how); };
  const std::string shown = with_bad_bytes(Json::error_handler_t::replace);
  require(shown == with_bad_bytes(Json::error_handler_t::ignore), "the text ", shown,
          " is not UTF-8: convert the names and attributes to it");
}

/// An array of `number(item)` for each item.
template <class Items, class Number = std::identity>
Json packed(const Items& items, Number number = {}) {
  using ValueT = std::remove_cvref_t<std::invoke_result_t<Number, typename Items::const_reference>>;
  std::vector<std::uint8_t> bytes(items.size() * sizeof(ValueT));
  std::uint8_t* next = bytes.data();
  for (const auto& item : items)
    store_big_endian(std::invoke(number, item), std::exchange(next, next + sizeof(ValueT)));
  return Json::binary(std::move(bytes), marker_of<ValueT>());
}

inline char marker_of(const Json::binary_t& numbers) { return static_cast<char>(numbers.subtype()); }

inline const Json& member(const Json& object, const char* key) {
  require(object.is_object() && object.contains(key), "the key '", key, "' is missing");
  return object[key];
}

inline std::string text_member(const Json& object, const char* key) {
  const Json& value = member(object, key);
  require(value.is_string(), "'", key, "' is not a string");
  return value.get<std::string>();
}

/// An array of objects.
inline const Json& list_member(const Json& object, const char* key) {
  const Json& list = member(object, key);
  require(list.is_array(), "'", key, "' is not an array of objects");
  return list;
}

/// XGBoost keeps the counts in its parameter objects as strings.
inline Index count_member(const Json& object, const char* key) {
  const std::string text = text_member(object, key);
  const auto count = parse_number<std::int32_t>(text);
  require(count && *count >= 0, key, "='", text, "' is not a count from 0 to ", INT32_MAX);
  return *count;
}

inline Index count_member(const Json& object, const char* key, Index if_absent) {
  return object.contains(key) ? count_member(object, key) : if_absent;
}

template <class ValueT>
bool holds(const Json& value) {
  if constexpr (std::same_as<ValueT, std::string>) {
    return value.is_string();
  } else if constexpr (std::same_as<ValueT, float>) {
    return value.is_number();
  } else {
    if (value.is_number_unsigned()) return value.get<std::uint64_t>() <= std::numeric_limits<ValueT>::max();
    if (value.is_boolean()) return std::same_as<ValueT, int>;  // as flags are read
    return value.is_number_integer() && std::in_range<ValueT>(value.get<std::int64_t>());
  }
}

[[noreturn]] inline void refuse_item(std::size_t item, const char* key) {
  throw InputError(join("item ", item, " of '", key, "' has the wrong type or is out of range"));
}

template <class ValueT>
std::vector<ValueT> unpacked(const Json::binary_t& bytes, const char* key) {
  return with_number_of(marker_of(bytes), [&]<class Stored>(Stored) {
    require(std::floating_point<ValueT> || std::integral<Stored>, "'", key, "' has numbers that are not integers");
    std::vector<ValueT> items(bytes.size() / sizeof(Stored));
    const std::uint8_t* next = bytes.data();
    for (ValueT& item : items) {
      const auto number = load_big_endian<Stored>(std::exchange(next, next + sizeof(Stored)));
      if constexpr (std::integral<ValueT> && std::integral<Stored>) {
        if (!std::in_range<ValueT>(number)) refuse_item(&item - items.data(), key);
      }
      item = static_cast<ValueT>(+number);
    }
    return items;
  });
}

template <class ValueT>
std::vector<ValueT> array_member(const Json& object, const char* key) {
  const Json& array = member(object, key);
  if constexpr (std::is_arithmetic_v<ValueT>) {
    if (array.is_binary()) return unpacked<ValueT>(array.get_binary(), key);
  }
  require(array.is_array(), "'", key, "' is not an array of ", std::is_arithmetic_v<ValueT> ? "numbers" : "strings");
  std::vector<ValueT> items;
  items.reserve(array.size());
  for (const Json& item : array) {
    if (!holds<ValueT>(item)) refuse_item(items.size(), key);
    items.push_back(item.get<ValueT>());
  }
  return items;
}

/// Empty if the key is absent.
template <class ValueT>
std::vector<ValueT> optional_array(const Json& object, const char* key) {
  return object.contains(key) ? array_member<ValueT>(object, key) : std::vector<ValueT>{};
}

}  // namespace hedgerow::inline v1::detail
