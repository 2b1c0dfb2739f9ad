// Making messages, raising errors with them, and reading numbers back from text.
#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <hedgerow/core/errors.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Text, which it borrows, or a number. Hundreds of checks make messages of these, and share the code that does so.
class Fragment {
 public:
  Fragment(const char* text) : Fragment(std::string_view(text)) {}
  Fragment(const std::string& text) : Fragment(std::string_view(text)) {}
  Fragment(std::string_view text) : kind_(Kind::text), size_(text.size()), text_(text.data()) {}
  Fragment(float number) : kind_(Kind::single), real_(number) {}
  Fragment(double number) : kind_(Kind::real), real_(number) {}

  template <std::integral Number>
  Fragment(Number number)
      : kind_(std::is_signed_v<Number> ? Kind::integer : Kind::natural), bits_(static_cast<std::uint64_t>(number)) {}

  void append_to(std::string& text) const {
    char digits[32];
    const auto spelled = [&](auto number) {
      return std::string_view(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
    };
    if (kind_ == Kind::text) text += std::string_view(text_, size_);
    if (kind_ == Kind::single) text += spelled(static_cast<float>(real_));
    if (kind_ == Kind::real) text += spelled(real_);
    if (kind_ == Kind::integer) text += spelled(static_cast<std::int64_t>(bits_));
    if (kind_ == Kind::natural) text += spelled(bits_);
  }

 private:
  enum class Kind { text, single, real, integer, natural };

  Kind kind_;
  std::size_t size_ = 0;
  union {
    const char* text_;
    double real_;
    std::uint64_t bits_;
  };
};

[[gnu::noinline]] inline std::string join_all(std::initializer_list<Fragment> fragments) {
  std::string text;
  for (const Fragment& fragment : fragments) fragment.append_to(text);
  return text;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void raise_input_error(std::initializer_list<Fragment> fragments) {
  throw InputError(join_all(fragments));
}

}  // namespace detail

/// Joins text and numbers. Numbers ignore the locale and parse back exactly. The pieces are taken by value, here
/// and below, so that literals of all lengths have one type: give a long text as a view.
template <class... Pieces>
std::string join(Pieces... pieces) {  // NOLINT(performance-unnecessary-value-param)
  return detail::join_all({detail::Fragment(pieces)...});
}

/// Raises an InputError made of `pieces` unless the condition holds.
template <class... Pieces>
void require(bool holds, Pieces... pieces) {  // NOLINT(performance-unnecessary-value-param)
  if (!holds) detail::raise_input_error({detail::Fragment(pieces)...});
}

/// The number, if the whole text is one. The locale has no say.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// "feature 3", or "feature 'speed'" where the features have names.
inline std::string describe_feature(std::int64_t feature, std::span<const std::string> names) {
  const auto place = static_cast<std::size_t>(feature);
  return place < names.size() ? join("feature '", names[place], "'") : join("feature ", feature);
}

}  // namespace hedgerow::inline v1
