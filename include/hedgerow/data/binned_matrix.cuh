// BinnedMatrix for the CPU and CUDA.
#pragma once

#include <hedgerow/backend/detail/cuda/host_block.cuh>
#include <hedgerow/data/binned_matrix.hpp>
#include <hedgerow/data/ellpack_page.cuh>
