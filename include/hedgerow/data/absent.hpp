// The two meanings of a cell that sparse rows do not store.
#pragma once

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1 {

/// What an absent entry of a sparse row stands for. A stored zero is a zero, and a stored NaN is missing, under both.
enum class Absent {
  missing,  ///< As XGBoost reads it.
  zero,     ///< As SciPy, LibSVM and Spark mean it. The rows then equal their dense form.
};

}  // namespace hedgerow::inline v1
