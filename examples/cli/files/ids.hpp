// Groups and row ids, which are 64-bit integers and never pass through a float.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "files/columns.hpp"
#include "files/text_file.hpp"

namespace cli {

/// A cell of delimited text as an id, or nothing if it is missing. A group may be any text; a row id must be whole.
std::optional<std::int64_t> read_id(const TextFile& file, const Column& column, std::string_view cell);

}  // namespace cli
