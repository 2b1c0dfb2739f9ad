// The writer of each format. A fault shows in the state of its stream.
#pragma once

#include <memory>
#include <ostream>

#include "files/output.hpp"

namespace cli {

class Writer {
 public:
  virtual ~Writer() = default;

  /// Takes the rows from `first`, in order.
  virtual void add(std::int64_t first, std::span<const float> cells, std::int64_t columns) = 0;
  virtual void finish() {}
};

/// Floats parse back exactly, and whole numbers such as leaf ids have no exponent.
std::unique_ptr<Writer> text_writer(std::ostream& stream, const Results& results, char delimiter);

std::unique_ptr<Writer> parquet_writer(std::ostream& stream, const Results& results);

/// Refuses to write the file if the build has no Parquet.
void check_parquet(const std::filesystem::path& path);

}  // namespace cli
