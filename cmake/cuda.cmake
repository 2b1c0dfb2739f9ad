# Enables CUDA where it is present, sets HEDGEROW_HAS_CUDA, and defines hedgerow::cuda.

set(HEDGEROW_HAS_CUDA OFF)
if(NOT HEDGEROW_CUDA)
  return()
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin)
  endif()
  set(hedgerow_nvcc "${CMAKE_CUDA_COMPILER}")
  if(NOT hedgerow_nvcc)
    set(hedgerow_nvcc "$ENV{CUDACXX}")
  endif()

  # Each architecture adds to the build time, so take only this machine's, or without a GPU only one.
  set(hedgerow_probe_flags "")
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(COMMAND nvidia-smi --list-gpus RESULT_VARIABLE hedgerow_no_gpu OUTPUT_QUIET ERROR_QUIET)
    if(hedgerow_no_gpu)
      set(CMAKE_CUDA_ARCHITECTURES 90)
    else()
      set(CMAKE_CUDA_ARCHITECTURES native)
      list(APPEND hedgerow_probe_flags -arch=native)
    endif()
  endif()
  if(CMAKE_CUDA_HOST_COMPILER OR DEFINED ENV{CUDAHOSTCXX})
    list(APPEND hedgerow_probe_flags -ccbin "${CMAKE_CUDA_HOST_COMPILER}$ENV{CUDAHOSTCXX}")
  endif()

  # enable_language cannot fail gently, and nvcc may be too old, or refuse this machine's g++ or GPU.
  if(NOT HEDGEROW_NVCC_WORKS)
    set(hedgerow_refusal "nvcc was not found")
    if(hedgerow_nvcc)
      file(WRITE ${PROJECT_BINARY_DIR}/probe.cu
        "static_assert(100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1202, \"CUDA 12.2 is needed\");\n")
      execute_process(COMMAND "${hedgerow_nvcc}" -std=c++20 ${hedgerow_probe_flags} -c probe.cu
        WORKING_DIRECTORY ${PROJECT_BINARY_DIR} RESULT_VARIABLE hedgerow_status ERROR_VARIABLE hedgerow_refusal)
    endif()
    if(hedgerow_nvcc AND hedgerow_status EQUAL 0)
      set(HEDGEROW_NVCC_WORKS ON CACHE INTERNAL "")
    elseif(HEDGEROW_CUDA STREQUAL "AUTO")
      message(NOTICE "hedgerow: building for the CPU only: ${hedgerow_refusal}")
      return()
    else()
      message(FATAL_ERROR "HEDGEROW_CUDA is on, but ${hedgerow_refusal}\nSet CUDACXX, or use HEDGEROW_CUDA=AUTO.")
    endif()
  endif()
  enable_language(CUDA)
  set(HEDGEROW_HAS_CUDA ON)
elseif(CMAKE_CUDA_COMPILER_LOADED)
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
