// The .npy file of one target, matched to the rows of the data.
#pragma once

#include <cstdint>

#include "files/npy/npy_array.hpp"
#include "files/ranks/agreement.hpp"
#include "files/ranks/input_file.hpp"

namespace cli {

class TargetFile {
 public:
  /// All ranks open it together. Refuses an array that does not have one row for each row of the data.
  TargetFile(const DatasetSource& source, const TargetOption& option, const Extent& extent);

  /// The rows of the extent.
  const NpyArray& array() const { return array_; }

 private:
  InputFile file_;
  NpyArray array_;
};

}  // namespace cli
