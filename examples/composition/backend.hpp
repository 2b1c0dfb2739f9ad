// The only difference between building an example as C++, as CUDA and as SYCL.
#pragma once

#ifdef __CUDACC__
#include <hedgerow/hedgerow.cuh>
using Backend = hedgerow::Cuda;
#elif defined(SYCL_LANGUAGE_VERSION)
#include <hedgerow/backend/sycl.hpp>
#include <hedgerow/hedgerow.hpp>
using Backend = hedgerow::Sycl;
#else
#include <hedgerow/hedgerow.hpp>
using Backend = hedgerow::Cpu;
#endif

namespace hr = hedgerow;
