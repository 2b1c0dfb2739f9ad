// Parsing XGBoost's dialect of JSON.
//
// nlohmann-json refuses the bare NaN and Infinity in XGBoost's arrays, and is slow on the numbers that are nearly all
// of a model. So arrays of numbers are lifted out of the text, and the library parses the outline that is left.
#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/io/detail/json.hpp>

namespace hedgerow::inline v1::detail {

class JsonReader {
 public:
  explicit JsonReader(std::string_view text) : text_(text) {}

  Json read() && {
    make_outline();
    try {
      Json document = Json::parse(outline_);
      put_back(document);
      return document;
    } catch (const Json::parse_error& error) {
      const std::string_view what = error.what();  // it begins with a place in the outline
      refuse(join(" near byte ", byte_in_text(error.byte)), what.substr(what.find(": ") + 2));
    } catch (const Json::out_of_range& error) {
      refuse("", error.what());
    }
  }

 private:
  struct Lifted {
    Json numbers;
    std::size_t end_in_outline, end_in_text;
  };

  [[noreturn]] static void refuse(std::string_view place, std::string_view reason) {
    throw InputError(join("it is not valid JSON", place, ", and may have been cut short: ", reason.substr(0, 200)));
  }

  void make_outline() {
    for (int depth = 0; at_ < text_.size();) {
      const char next = text_[at_++];
      outline_ += next;
      if (next == '"') copy_string();
      if (next == '[' && (lift<std::int32_t>() || lift<std::int64_t>() || lift<float>())) continue;
      if (next == '[' || next == '{') check_nesting(++depth, at_);
      if (next == ']' || next == '}') depth = max(depth - 1, 0);
    }
  }

  /// XGBoost takes a backslash before a u for plain text, and so writes "C:\users" as it stands. A file that is spaced
  /// otherwise than XGBoost's comes from another writer, which means an escape.
  void copy_string() {
    const bool by_xgboost = text_.starts_with(R"({"learner":{")");
    while (at_ < text_.size()) {
      const char next = text_[at_++];
      outline_ += next;
      if (next == '"') return;
      if (next != '\\' || at_ == text_.size()) continue;
      if (by_xgboost && text_[at_] == 'u') outline_ += '\\';
      outline_ += text_[at_++];
    }
  }

  /// If the array that has just opened holds only such numbers, the outline gets its place among the lifted instead.
  template <class ValueT>
  bool lift() {
    const char *next = text_.data() + at_, *const end = text_.data() + text_.size();
    const auto skip_spaces = [&] {
      while (next != end && (*next == ' ' || *next == '\n' || *next == '\r' || *next == '\t')) ++next;
    };
    std::vector<ValueT> numbers;
    do {
      skip_spaces();
      ValueT number{};
      const auto parsed = std::from_chars(next, end, number);
      next = parsed.ptr;
      skip_spaces();
      if (parsed.ec != std::errc{} || next == end || (*next != ',' && *next != ']')) return false;
      numbers.push_back(number);
    } while (*next++ == ',');
    at_ = next - text_.data();
    outline_ += join(lifted_.size(), "]");
    lifted_.push_back(Lifted{packed(numbers), outline_.size(), at_});
    return true;
  }

  /// Every array of one integer was lifted, so any in the outline is a place.
  void put_back(Json& value) {
    if (value.is_array() && value.size() == 1 && value[0].is_number_unsigned()) {
      value = std::move(lifted_[value[0].get<std::size_t>()].numbers);
    } else if (value.is_structured()) {
      for (Json& item : value) put_back(item);
    }
  }

  std::size_t byte_in_text(std::size_t byte) const {
    const auto after = std::ranges::upper_bound(lifted_, byte, {}, &Lifted::end_in_outline);
    return after == lifted_.begin() ? byte : after[-1].end_in_text + (byte - after[-1].end_in_outline);
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::string outline_;
  std::vector<Lifted> lifted_;
};

}  // namespace hedgerow::inline v1::detail
