// The only difference between building an example as C++ and as CUDA.
#pragma once

#ifdef __CUDACC__
#include <hedgerow/hedgerow.cuh>
using Backend = hedgerow::Cuda;
#else
#include <hedgerow/hedgerow.hpp>
using Backend = hedgerow::Cpu;
#endif

namespace hr = hedgerow;
