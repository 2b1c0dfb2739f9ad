// HistogramBuilder for the CPU and CUDA.
#pragma once

#include <hedgerow/tree/detail/histogram/cuda/loop.cuh>
#include <hedgerow/tree/histogram_builder.hpp>
