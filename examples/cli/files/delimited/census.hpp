// Judges the type of each column, and the file's decimal mark, from the spellings of all its cells. A judgement from a
// sample would be quicker to make, but would let the order of the rows change the result.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "files/columns/codes.hpp"
#include "files/text/cell.hpp"
#include "files/text/text_file.hpp"

namespace cli {

/// Some cells of one column: how many, and the text of the first, which also tells its place.
struct Sighting {
  std::int64_t count = 0;
  std::string_view first;
  int rank = 0;  ///< That saw the first. On the others `first` is empty.

  Sighting& operator+=(const Sighting& other);
};

/// Sums each sighting over all ranks.
std::vector<Sighting> pool(const Peers& peers, const std::vector<Sighting>& own);

/// The spellings seen in one column.
class Census {
 public:
  void add(Spelling spelling, std::string_view text) {
    Sighting& sighting = sightings_[static_cast<std::size_t>(spelling)];
    if (sighting.count++ == 0) sighting.first = text;
  }

  Census& operator+=(const Census& other);

  /// Sums each column's census over all ranks.
  static void pool_all(const Peers& peers, std::span<Census> columns);

  Sighting of(std::initializer_list<Spelling> spellings) const;
  Sighting words() const { return of({Spelling::word}); }
  Sighting numbers() const;
  Sighting values() const;  ///< Numbers, booleans and dates.

  /// Whether this very cell was the first of its spelling.
  bool began_with(std::string_view cell) const {
    return std::ranges::any_of(sightings_, [&](const Sighting& seen) { return seen.first.data() == cell.data(); });
  }

  bool mostly_words() const { return words().count > values().count; }

 private:
  std::array<Sighting, spelling_count> sightings_;
};

// These judge pooled findings, so all ranks call them and reach the same verdict.

/// Refuses a numeric column that has a stray word or a mix of numbers, dates and booleans. A feature must also be
/// finite, and have dates only where the model had them.
void check_numbers(const TextFile& file, const Request& request, const Column& column, const Census& census);

/// Refuses a column that was not declared categorical if its names are mostly numbers or dates in disguise.
void check_names(const FoundNames& found, const Column& column, Dataset& dataset);

/// Refuses a file in which a comma or a point might be grouping thousands. `numeric` has a census for each column,
/// which is empty unless the column is numeric.
void check_decimal_mark(const TextFile& file, const Peers& peers, char delimiter, std::span<const Column> columns,
                        std::span<const Census> numeric);

}  // namespace cli
