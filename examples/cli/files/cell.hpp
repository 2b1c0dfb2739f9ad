// What the text of one cell means. Nothing here consults the locale.
#pragma once

#include <cstddef>
#include <limits>
#include <string_view>

namespace cli {

inline constexpr float missing = std::numeric_limits<float>::quiet_NaN();

/// How a cell is spelt. Whether the spellings in a column or a file fit together is judged once all have been seen.
enum class Spelling {
  absent,          ///< empty, NA, N/A, null, NaN or ?
  whole,           ///< 12 or 1e3
  point,           ///< 12.5
  comma,           ///< 12,5
  doubtful_comma,  ///< 1,234, which is read as 1.234 but might mean 1234
  infinite,        ///< inf, or a number beyond the range of a float
  boolean,         ///< true or false, read as 1 or 0
  date,            ///< 2024-01-31 with an optional time, read as days since 1970
  word,            ///< anything else
};
inline constexpr std::size_t spelling_count = static_cast<std::size_t>(Spelling::word) + 1;

struct Cell {
  Spelling spelling;
  float value;  ///< The nearest float. NaN for absent cells and words.
};

/// `text` has no quotes or spaces around it.
Cell parse_cell(std::string_view text);

/// Whether a word looks like a number or date in a form that is not read: 1,234.5, $12, (3), 4 kg or 31/01/2024.
/// Common category names that begin with a digit, such as 1st, 18-25 and 65+, do not.
bool resembles_number(std::string_view word);

}  // namespace cli
