// What the text of one cell means. Nothing here consults the locale.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace cli {

inline constexpr float missing = std::numeric_limits<float>::quiet_NaN();

/// How a cell is spelt. Whether the spellings in a column or a file fit together is judged once all have been seen.
enum class Spelling {
  absent,          ///< empty, NA, N/A, null, NaN or ?
  whole,           ///< 12 or 1e3
  point,           ///< 12.5
  doubtful_point,  ///< 1.234, which is read as it stands but might mean 1234
  comma,           ///< 12,5
  doubtful_comma,  ///< 1,234, likewise
  infinite,        ///< inf, or a number beyond the range of a float
  boolean,         ///< true or false, read as 1 or 0
  date,            ///< 2024-01-31 with an optional time, read as days since 1970
  word,            ///< anything else
};
inline constexpr std::size_t spelling_count = static_cast<std::size_t>(Spelling::word) + 1;

struct Cell {
  Spelling spelling;
  float value = missing;   ///< The nearest float. NaN for absent cells and words.
  double exact = missing;  ///< The value before it became a float.

  /// Whether it is a finite number with no comma, as programs write them.
  bool is_plain() const { return spelling >= Spelling::whole && spelling <= Spelling::doubtful_point; }
};

/// `text` has no quotes or spaces around it.
Cell parse_cell(std::string_view text);

/// A whole number of 64 bits. Ids are often unsigned hashes, so those from 2^63 up keep their bits.
std::optional<std::int64_t> parse_whole(std::string_view text);

/// The id of a group that is known by a name.
std::int64_t group_id_of(std::string_view name);

/// How much a word looks like a number or a date in a form that is not read, from least to most.
enum class Likeness {
  name,      ///< Lima, A12, 3f9a, or a range such as 18-25, 65+ or <=50K
  numbered,  ///< Store 12 or EUR 12
  quantity,  ///< 12kg or EUR 12.50
  number,    ///< 1,234.5, $12, (3), 4 kg or 31/01/2024
};

Likeness likeness_to_number(std::string_view word);

}  // namespace cli
