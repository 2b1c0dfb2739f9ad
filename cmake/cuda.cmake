# Sets HEDGEROW_HAS_CUDA, and defines hedgerow::cuda.

set(HEDGEROW_HAS_CUDA OFF)
if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/enable_cuda.cmake)
endif()
if(NOT HEDGEROW_CUDA OR (PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CUDA_COMPILER_LOADED))
  return()
endif()
if(CMAKE_CUDA_COMPILER_LOADED)
  set(HEDGEROW_HAS_CUDA ON)
endif()

add_library(hedgerow_cuda INTERFACE)
add_library(hedgerow::cuda ALIAS hedgerow_cuda)
target_link_libraries(hedgerow_cuda INTERFACE hedgerow)
# Device code uses std::span and std::bit_cast. A policy that lacks HEDGEROW_HOST_DEVICE would otherwise compile to an
# empty kernel with only a warning.
target_compile_options(hedgerow_cuda INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--expt-relaxed-constexpr;-Werror=cross-execution-space-call>")
target_compile_features(hedgerow_cuda INTERFACE cuda_std_20)

# CMake 3.25.1 does not know CUDA C++20.
if(HEDGEROW_HAS_CUDA AND NOT cuda_std_20 IN_LIST CMAKE_CUDA_COMPILE_FEATURES)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set(CMAKE_CUDA_COMPILE_FEATURES ${CMAKE_CUDA_COMPILE_FEATURES} PARENT_SCOPE)
  endif()
endif()
