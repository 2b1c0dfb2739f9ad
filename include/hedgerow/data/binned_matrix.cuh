// BinnedMatrix for the CPU and CUDA.
#pragma once

#include <hedgerow/data/binned_matrix.hpp>
#include <hedgerow/data/ellpack_page.cuh>
