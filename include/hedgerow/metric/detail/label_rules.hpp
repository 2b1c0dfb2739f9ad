// The tests of a label that objectives and metrics share.
#pragma once

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1::detail {

/// Whether a label is one of so many classes or grades, which are numbered from 0.
struct IsWholeBelow {
  Index count;
  HEDGEROW_HOST_DEVICE bool operator()(float label) const {
    return label >= 0 && label < static_cast<float>(count) && label == static_cast<float>(static_cast<int>(label));
  }
};

struct IsFromZeroTo {
  float most;
  HEDGEROW_HOST_DEVICE bool operator()(float label) const { return label >= 0 && label <= most; }
};

}  // namespace hedgerow::inline v1::detail
