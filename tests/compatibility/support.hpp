#pragma once

#include <cmath>
#include <vector>

#include <gtest/gtest.h>

#include <hedgerow/hedgerow.hpp>

HEDGEROW_DECLARE_INSTANCES(hedgerow::Cpu);

namespace compatibility {

using namespace hedgerow;
using Floats = std::vector<float>;

/// One feature from 0 to 7, and whether it is above 3.
inline const Floats x = {0, 1, 2, 3, 4, 5, 6, 7}, y = {0, 0, 0, 0, 1, 1, 1, 1};

}  // namespace compatibility
