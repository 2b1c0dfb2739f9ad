// Quantiser for the CPU and CUDA.
#pragma once

#include <hedgerow/tree/detail/rounding.cuh>
#include <hedgerow/tree/quantiser.hpp>
