// Writing UBJSON as XGBoost needs it and nlohmann-json does not: with 64-bit lengths, and each array's own type.
#pragma once

#include <cstdint>
#include <string>

#include <hedgerow/io/detail/json.hpp>

namespace hedgerow::inline v1::detail {

template <class Number>
void write_ubjson_number(Number number, std::string& out) {
  char bytes[1 + sizeof number] = {marker_of<Number>()};
  store_big_endian(number, bytes + 1);
  out.append(bytes, sizeof bytes);
}

inline void write_ubjson_text(const std::string& text, std::string& out) {
  check_utf8(text);
  write_ubjson_number<std::int64_t>(length(text), out);
  out += text;
}

inline void write_ubjson_numbers(const Json::binary_t& bytes, std::string& out) {
  const char marker = marker_of(bytes);
  out += {'[', '$', marker == 'u' ? 'I' : marker == 'm' ? 'l' : marker, '#'};
  write_ubjson_number<std::int64_t>(length(bytes) / size_of_number(marker), out);
  out.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

inline void write_ubjson(const Json& value, std::string& out) {
  if (value.is_binary()) return write_ubjson_numbers(value.get_binary(), out);
  if (value.is_number_float()) return write_ubjson_number(value.get<float>(), out);
  if (value.is_number()) return write_ubjson_number(value.get<std::int64_t>(), out);
  if (value.is_string()) return write_ubjson_text(value.get_ref<const std::string&>(), out += 'S');
  if (value.is_array()) {
    write_ubjson_number<std::int64_t>(length(value), out += "[#");
    for (const Json& item : value) write_ubjson(item, out);
    return;
  }
  out += '{';
  for (auto item = value.begin(); item != value.end(); ++item) {
    write_ubjson_text(item.key(), out);
    write_ubjson(*item, out);
  }
  out += '}';
}

}  // namespace hedgerow::inline v1::detail
