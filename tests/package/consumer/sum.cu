// The same on a GPU, or through nvcc's host code if there is none.
#include <cstdlib>

#include <hedgerow/backend/cuda.cuh>

#include "sum.cpp"

double NAME() {  // NOLINT(readability-identifier-naming)
  try {
    return sum_on<hedgerow::Cuda>();
  } catch (const hedgerow::InputError&) {
    return std::getenv("HEDGEROW_REQUIRE_GPU") != nullptr ? 0 : sum_on<hedgerow::Cpu>();
  }
}
