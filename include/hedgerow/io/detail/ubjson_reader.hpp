// Parsing UBJSON. nlohmann-json's parser recurses without limit, and lets a few bytes ask for any number of items.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/io/detail/json.hpp>

namespace hedgerow::inline v1::detail {

class UbjsonReader {
 public:
  explicit UbjsonReader(std::string_view bytes) : bytes_(bytes) {}

  /// Whether an object begins as only UBJSON's can: with the length of a key, a count or a type.
  static bool recognises(std::string_view bytes) {
    return bytes.size() > 1 && bytes[0] == '{' && is_one_of("iUIlL#$", bytes[1]);
  }

  Json read() && {
    Json document = value(marker(), 1);
    expect(at_ == bytes_.size(), "more follows the end of the document");
    return document;
  }

 private:
  /// What may follow an opening bracket. Items of one type have no markers, and counted ones no closing bracket.
  struct Container {
    std::optional<char> type;
    std::optional<std::size_t> count;
  };

  static bool is_one_of(std::string_view markers, char marker) { return markers.find(marker) != markers.npos; }

  template <class... Pieces>
  void expect(bool holds, const Pieces&... reason) const {
    require(holds, "it is not valid UBJSON near byte ", at_, ", and may have been cut short: ", reason...);
  }

  std::string_view take(std::size_t size) {
    expect(size <= bytes_.size() - at_, "it ends too soon");
    return bytes_.substr(std::exchange(at_, at_ + size), size);
  }

  char marker() { return take(1)[0]; }

  bool skip(char wanted) {
    const bool found = at_ < bytes_.size() && bytes_[at_] == wanted;
    at_ += found ? 1 : 0;
    return found;
  }

  Json number(char type) {
    return with_number_of(
        type, [&]<class ValueT>(ValueT) { return Json(load_big_endian<ValueT>(take(sizeof(ValueT)).data())); });
  }

  /// Every item takes a byte at least, so no more can be promised than there are bytes left.
  std::size_t count() {
    const char type = marker();
    expect(is_one_of("iUIlL", type), "a length is not an integer");
    const auto size = number(type).get<std::int64_t>();
    expect(size >= 0 && std::cmp_less_equal(size, bytes_.size() - at_), "a length of ", size, " is beyond its end");
    return size;
  }

  std::string text() {
    std::string result(take(count()));
    check_utf8(result);
    return result;
  }

  Container container() {
    Container header;
    if (skip('$')) header.type = marker();
    if (skip('#')) header.count = count();
    expect(!header.type || header.count, "items of one type have no count");
    expect(!header.type || !is_one_of("ZTF", *header.type), "items of one type take no bytes");
    return header;
  }

  bool has_more(const Container& header, std::size_t items, char closing) {
    return header.count ? items < *header.count : !skip(closing);
  }

  Json item(const Container& header, int depth) { return value(header.type ? *header.type : marker(), depth + 1); }

  Json array(int depth) {
    const Container header = container();
    if (header.type && is_one_of(number_markers, *header.type)) {
      const std::size_t size = *header.count * size_of_number(*header.type);
      const auto* first = reinterpret_cast<const std::uint8_t*>(take(size).data());
      return Json::binary(std::vector<std::uint8_t>(first, first + size), *header.type);
    }
    Json items = Json::array();
    while (has_more(header, items.size(), ']')) items.push_back(item(header, depth));
    return items;
  }

  Json object(int depth) {
    const Container header = container();
    Json members = Json::object();
    for (std::size_t read = 0; has_more(header, read, '}'); ++read) {
      Json& slot = members[text()];
      slot = item(header, depth);
    }
    return members;
  }

  Json value(char type, int depth) {
    check_nesting(depth, at_);
    if (type == '{') return object(depth);
    if (type == '[') return array(depth);
    if (type == 'S') return text();
    if (type == 'T' || type == 'F') return type == 'T';
    if (type == 'Z') return nullptr;
    if (type == 'C') return number('i');  // as XGBoost takes a character
    expect(is_one_of(number_markers, type), "no value begins with the byte ", static_cast<unsigned char>(type));
    return number(type);
  }

  std::string_view bytes_;
  std::size_t at_ = 0;
};

}  // namespace hedgerow::inline v1::detail
