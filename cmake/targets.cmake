# Defines the library's targets, for a checkout and for an installed package alike. It may run any number of times.
# It takes hedgerow_include_dir, and hedgerow_wanted: which of json, mpi, gloo and nccl to look for.

function(hedgerow_add_library name)
  add_library(hedgerow::${name} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(hedgerow::${name} INTERFACE ${ARGN})
endfunction()

if(NOT TARGET hedgerow::hedgerow)
  find_package(Threads REQUIRED)
  hedgerow_add_library(hedgerow Threads::Threads)
  target_include_directories(hedgerow::hedgerow INTERFACE ${hedgerow_include_dir})
  target_compile_features(hedgerow::hedgerow INTERFACE cxx_std_20)
  # A compiler would keep quiet about a policy's faults, which show where the headers call it.
  set_target_properties(hedgerow::hedgerow PROPERTIES SYSTEM OFF)

  # Intel's compiler reorders arithmetic by default, and links code that flushes subnormal numbers.
  target_compile_options(hedgerow::hedgerow INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise>)
  target_link_options(hedgerow::hedgerow INTERFACE $<$<LINK_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise>)

  # CUB comes with nvcc, or from whichever CCCL the consumer links: looking for one here could only conflict with that.
  # Device code uses std::span and std::bit_cast. A policy that lacks HEDGEROW_HOST_DEVICE would otherwise compile to
  # an empty kernel with only a warning.
  hedgerow_add_library(cuda hedgerow::hedgerow)
  target_compile_features(hedgerow::cuda INTERFACE cuda_std_20)
  target_compile_options(hedgerow::cuda INTERFACE
    "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--expt-relaxed-constexpr;-Werror=cross-execution-space-call>")
endif()

# With an image for each kernel, a driver compiles only those that run.
if(CMAKE_CXX_COMPILER_ID STREQUAL IntelLLVM AND NOT TARGET hedgerow::sycl)
  hedgerow_add_library(sycl hedgerow::hedgerow)
  target_compile_options(hedgerow::sycl INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fsycl>)
  target_link_options(hedgerow::sycl INTERFACE -fsycl -fsycl-device-code-split=per_kernel)
endif()

# CMake 3.25.1 does not know CUDA C++20.
if(CMAKE_CUDA_COMPILER_LOADED AND NOT cuda_std_20 IN_LIST CMAKE_CUDA_COMPILE_FEATURES)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
endif()

if(json IN_LIST hedgerow_wanted AND NOT TARGET hedgerow::json)
  if(NOT TARGET nlohmann_json::nlohmann_json)
    find_package(nlohmann_json 3.11 QUIET)
  endif()
  if(TARGET nlohmann_json::nlohmann_json)
    hedgerow_add_library(json hedgerow::hedgerow nlohmann_json::nlohmann_json)
  endif()
endif()

if(mpi IN_LIST hedgerow_wanted AND NOT TARGET hedgerow::mpi)
  find_package(MPI 3 QUIET COMPONENTS CXX)
  if(TARGET MPI::MPI_CXX)
    hedgerow_add_library(mpi hedgerow::hedgerow MPI::MPI_CXX)
  endif()
endif()

if(gloo IN_LIST hedgerow_wanted AND NOT TARGET hedgerow::gloo)
  if(NOT TARGET gloo)
    find_package(Gloo QUIET)
  endif()
  if(TARGET gloo)
    hedgerow_add_library(gloo hedgerow::hedgerow gloo)
  endif()
endif()

# NCCL has no package file. Set HEDGEROW_NCCL_INCLUDE and HEDGEROW_NCCL_LIBRARY if it is not beside nvcc or the system's.
if(nccl IN_LIST hedgerow_wanted AND CMAKE_CUDA_COMPILER_LOADED AND NOT TARGET hedgerow::nccl)
  find_path(HEDGEROW_NCCL_INCLUDE nccl.h HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  find_library(HEDGEROW_NCCL_LIBRARY nccl HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
  if(HEDGEROW_NCCL_INCLUDE AND HEDGEROW_NCCL_LIBRARY)
    hedgerow_add_library(nccl hedgerow::cuda ${HEDGEROW_NCCL_LIBRARY})
    target_include_directories(hedgerow::nccl INTERFACE ${HEDGEROW_NCCL_INCLUDE})
  endif()
endif()
