// A caller's rows, and their match to the features of a model or of other rows.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "library/boundary.hpp"

struct hedgerow_data {  // NOLINT(readability-identifier-naming)
  hedgerow::Dataset rows;
  std::vector<std::string> class_names = {};
  std::set<hedgerow::Index> unlisted = {};  ///< Features that hold codes whose names have not been given.
};

namespace c {

/// Of floats.
hr::InputView numbers_of(const hedgerow_array* array, const char* what);

/// The rows as they are, with `absent` for what a sparse matrix leaves out.
hr::Dataset dataset_of(const hedgerow_data& data, hr::Absent absent);

/// The same with the features that have these names, if both sides have names, and with categories where these have.
hr::Dataset matched_to(const std::vector<std::string>& names, const hr::Categories& categories,
                       const hedgerow_data& data, hr::Absent absent);

}  // namespace c
