# Enables the CUDA language in a top-level project, as HEDGEROW_CUDA says: AUTO where nvcc works, ON or OFF.

if(NOT HEDGEROW_CUDA)
  return()
endif()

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
