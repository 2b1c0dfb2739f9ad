// EllpackPage for the CPU and CUDA.
#pragma once

#include <hedgerow/data/detail/page/binning_cuda.cuh>
#include <hedgerow/data/ellpack_page.hpp>
