// Bounds on a data file. Each lies far above real use, so passing one means a damaged or mistaken file.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cli {

inline constexpr std::size_t max_row_bytes = std::size_t{64} << 20;
inline constexpr std::size_t max_columns = 1'000'000;
inline constexpr std::int64_t max_feature_index = 1 << 24;  ///< In LibSVM.
inline constexpr std::size_t max_levels = 65'535;           ///< Distinct category or class names in one column.

}  // namespace cli
