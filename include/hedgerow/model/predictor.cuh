// All that predicting on a GPU needs, and nothing of training.
#pragma once

#include <hedgerow/model/detail/predict/cuda/leaf_vectors.cuh>
#include <hedgerow/model/detail/predict/walk_cuda.cuh>
#include <hedgerow/model/detail/shap/shap_cuda.cuh>
#include <hedgerow/model/predictor.hpp>
