// The usual set for the CPU and CUDA.
#pragma once

#include <hedgerow/hedgerow.hpp>
#include <hedgerow/model/predictor.cuh>
#include <hedgerow/train/trainer.cuh>
