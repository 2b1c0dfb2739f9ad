// Grower and its stages, for the CPU and CUDA.
#pragma once

#include <hedgerow/data/binned_matrix.cuh>
#include <hedgerow/tree/detail/sampling/feature_sampler.cuh>
#include <hedgerow/tree/detail/sampling/influence.cuh>
#include <hedgerow/tree/grower.hpp>
#include <hedgerow/tree/histogram_builder.cuh>
#include <hedgerow/tree/quantiser.cuh>
#include <hedgerow/tree/row_partitioner.cuh>
#include <hedgerow/tree/split_evaluator.cuh>
