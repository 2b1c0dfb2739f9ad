// RowPartitioner for the CPU and CUDA.
#pragma once

#include <hedgerow/data/ellpack_page.cuh>
#include <hedgerow/tree/detail/partition/cuda/loop.cuh>
#include <hedgerow/tree/row_partitioner.hpp>
