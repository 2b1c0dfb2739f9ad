// The wording that all refusals and warnings share.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <hedgerow/core/messages.hpp>

namespace cli {

using hedgerow::join;

/// Raises an InputError that reads "place: fault; remedy".
template <class... Pieces>
[[noreturn]] void refuse(std::string_view place, const Pieces&... pieces) {
  throw hedgerow::InputError(join(place, ": ", pieces...));
}

/// Text from a file, for a message: in quotes, short and on one line. Whoever prints the message escapes it.
std::string in_quotes(std::string_view text);

/// The first few names in quotes, and the number of the others.
std::string list_of(std::span<const std::string> names);

/// "1 row" or "2 rows".
std::string count_of(std::int64_t count, std::string_view noun);

}  // namespace cli
