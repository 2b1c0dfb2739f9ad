// The usual set for the CPU and CUDA.
#pragma once

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/data/detail/page/binning_cuda.cuh>
#include <hedgerow/data/detail/sketch/counting_cuda.cuh>
#include <hedgerow/backend/detail/group/thread_group.cuh>
#include <hedgerow/hedgerow.hpp>
#include <hedgerow/model/predictor.cuh>
#include <hedgerow/tree/detail/sampling/feature_sampler.cuh>
#include <hedgerow/tree/detail/histogram/cuda/loop.cuh>
#include <hedgerow/tree/detail/partition/cuda/loop.cuh>
#include <hedgerow/tree/detail/split/cuda/numeric_search.cuh>
