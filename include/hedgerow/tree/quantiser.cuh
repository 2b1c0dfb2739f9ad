// Quantiser for the CPU and CUDA.
#pragma once

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/quantiser.hpp>
