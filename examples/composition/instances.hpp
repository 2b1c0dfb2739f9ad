// A file that includes this links the usual components instead of compiling them again.
#pragma once

#include "backend.hpp"

HEDGEROW_DECLARE_INSTANCES(Backend);
