// QuantileSketch for the CPU and CUDA.
#pragma once

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/data/detail/sketch/counting_cuda.cuh>
#include <hedgerow/data/quantile_sketch.hpp>
