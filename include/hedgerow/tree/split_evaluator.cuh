// SplitEvaluator for the CPU and CUDA.
#pragma once

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/tree/detail/fused/fused_loop.cuh>
#include <hedgerow/tree/detail/split/cuda/numeric_search.cuh>
#include <hedgerow/tree/split_evaluator.hpp>
