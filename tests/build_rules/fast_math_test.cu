// Compiled with --use_fast_math, which sets no macro that a header could refuse.
#include <hedgerow/backend/context.hpp>
#include <hedgerow/backend/cuda.cuh>

#include "support/expect.hpp"

TEST(FastMath, IsFoundWhenAContextIsMade) {
  try {
    EXPECT_TRUE(
        raises<hedgerow::DeviceError>({"--use_fast_math"}, [] { hedgerow::DeviceContext<hedgerow::Cuda> context; }));
  } catch (const hedgerow::InputError& error) {
    skip_without_gpu(error.what());
  }
}
