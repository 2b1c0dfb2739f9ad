// How a check fails.
#pragma once

#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1 {

/// What a check raises. Its message gives the first difference, and the case in which it was found.
struct CheckFailure : Error {
  using Error::Error;
};

namespace detail {

template <class... Pieces>
void expect(bool holds, const Pieces&... pieces) {
  if (!holds) throw CheckFailure(join(pieces...));
}

}  // namespace detail
}  // namespace hedgerow::inline v1
