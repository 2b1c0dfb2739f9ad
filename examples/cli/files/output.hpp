// Writes predictions.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace cli {

/// Writes row-major `cells` as NPY if the path ends in .npy and as CSV otherwise. An empty path means standard output.
/// The CSV has no header, its floats parse back exactly, and whole numbers such as leaf ids have no exponent.
/// A failed write leaves an existing file as it was.
void write_matrix(const std::filesystem::path& path, std::span<const float> cells, std::int64_t columns);

}  // namespace cli
