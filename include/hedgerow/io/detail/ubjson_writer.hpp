// Writing UBJSON as XGBoost needs it and nlohmann-json does not: with 64-bit lengths, and each array's own type.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>

#include <hedgerow/io/detail/json.hpp>

namespace hedgerow::inline v1::detail {

class UbjsonWriter {
 public:
  UbjsonWriter(const LazyDocument& document, std::ostream& out) : document_(document), out_(out) {}

  void write() && { write(document_.outline); }

 private:
  void write(const Json& value) {
    if (value.is_binary()) return write_numbers(value.get_binary());
    if (value.is_number_float()) return write_number(value.get<float>());
    if (value.is_number()) return write_number(value.get<std::int64_t>());
    if (value.is_object()) return write_object(value);
    if (value.is_array()) return write_array(std::ssize(value), [&](Index at) -> const Json& { return value[at]; });
    if (value.is_null()) return write_array(document_.items, document_.item);
    out_ << 'S';
    write_text(value.get_ref<const std::string&>());
  }

  void write_object(const Json& object) {
    out_ << '{';
    for (const auto& item : object.items()) {
      write_text(item.key());
      write(item.value());
    }
    out_ << '}';
  }

  template <class Item>
  void write_array(Index count, const Item& item) {
    out_ << "[#";
    write_number<std::int64_t>(count);
    for (Index at = 0; at < count; ++at) write(item(at));
  }

  void write_text(const std::string& text) {
    check_utf8(text);
    write_number<std::int64_t>(length(text));
    out_ << text;
  }

  template <class Number>
  void write_number(Number number) {
    char bytes[1 + sizeof number] = {marker_of<Number>()};
    store_big_endian(number, bytes + 1);
    out_.write(bytes, sizeof bytes);
  }

  void write_numbers(const Json::binary_t& bytes) {
    const char marker = marker_of(bytes);
    out_ << "[$" << (marker == 'u' ? 'I' : marker == 'm' ? 'l' : marker) << '#';
    write_number<std::int64_t>(length(bytes) / size_of_number(marker));
    out_.write(reinterpret_cast<const char*>(bytes.data()), length(bytes));
  }

  const LazyDocument& document_;
  std::ostream& out_;
};

}  // namespace hedgerow::inline v1::detail
