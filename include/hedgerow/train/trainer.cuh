// Trainer for the CPU and CUDA.
#pragma once

#include <hedgerow/data/quantile_sketch.cuh>
#include <hedgerow/train/trainer.hpp>
#include <hedgerow/tree/grower.cuh>
