// The exceptions that the library raises. It never prints, aborts or exits.
#pragma once

#include <charconv>
#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

namespace hedgerow::inline v1 {

/// The base of every error. A message gives the value, the place and the remedy.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Data, a parameter, a device name or a model file is wrong; the caller can correct it and try again.
struct InputError : Error {
  using Error::Error;
};

/// The device failed, or ran out of memory.
struct DeviceError : Error {
  using Error::Error;
};

/// A peer failed or did not answer. The collective cannot be used again.
struct CollectiveError : Error {
  using Error::Error;
};

/// A further base of an error that every rank raises at the same point, after which the collective can still be used.
struct RaisedOnAll {};

namespace detail {

template <class E>
struct Agreed : E, RaisedOnAll {
  using E::E;
};

inline void append(std::string& text, std::string_view piece) { text += piece; }

template <class Number>
  requires std::integral<Number> || std::floating_point<Number>
void append(std::string& text, Number number) {
  char digits[32];
  text += std::string_view(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
}

/// Joins text and numbers. Numbers ignore the locale and parse back exactly.
template <class... Pieces>
std::string join(const Pieces&... pieces) {
  std::string text;
  (append(text, pieces), ...);
  return text;
}

/// Raises an InputError made of `pieces` unless the condition holds.
template <class... Pieces>
void require(bool holds, const Pieces&... pieces) {
  if (!holds) throw InputError(join(pieces...));
}

}  // namespace detail
}  // namespace hedgerow::inline v1
