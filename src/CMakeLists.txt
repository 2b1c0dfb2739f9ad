# The components and the Booster, compiled once for each backend. The command, the tests and the benchmarks link them.
add_library(hedgerow_boosters STATIC booster_cpu.cpp)
target_link_libraries(hedgerow_boosters PUBLIC hedgerow::hedgerow PRIVATE hedgerow_warnings)
target_compile_definitions(hedgerow_boosters INTERFACE HEDGEROW_CPU_BOOSTER)
if(HEDGEROW_HAS_CUDA)
  target_sources(hedgerow_boosters PRIVATE booster_cuda.cu)
  target_link_libraries(hedgerow_boosters PRIVATE hedgerow::cuda)
  target_compile_definitions(hedgerow_boosters INTERFACE HEDGEROW_CUDA_BOOSTER)
endif()
