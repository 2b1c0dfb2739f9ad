// Divides the rows of delimited text among ranks and among threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "files/delimited/scanner.hpp"
#include "files/ranks/peers.hpp"

namespace cli {

/// A run of whole rows.
struct Share {
  std::string_view text;
  std::int64_t first_row = 0;
  std::int64_t rows = 0;
  std::int64_t blank_rows = 0;  ///< Those that are kept although they have no value.
};

/// Cuts `text` into `parts` shares of about equal length and counts their rows, so that each thread can then parse
/// straight into its own part of one matrix.
std::vector<Share> divide_rows(std::string_view text, char delimiter, Skip skip, std::size_t parts);

/// The same cut among ranks, which all call it. Each scans only its own share, and gets only that.
std::string_view take_own_rows(std::string_view text, char delimiter, Skip skip, const Peers& peers);

}  // namespace cli
