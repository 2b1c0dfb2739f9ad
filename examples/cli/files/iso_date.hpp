// ISO 8601 dates and times as numbers.
#pragma once

#include <optional>
#include <string_view>

namespace cli {

/// Days since 1970-01-01 for 2024-01-31, 2024-01-31 12:30 or 2024-01-31T12:30:05.25+01:00. A time with no zone is UTC.
std::optional<double> parse_iso_date(std::string_view text);

}  // namespace cli
