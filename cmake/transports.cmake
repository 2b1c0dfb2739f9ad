# Defines a target for each collective whose library is found: hedgerow::staged, ::mpi, ::gloo and ::nccl.

function(hedgerow_add_transport name)
  add_library(hedgerow_${name} INTERFACE)
  add_library(hedgerow::${name} ALIAS hedgerow_${name})
  target_link_libraries(hedgerow_${name} INTERFACE ${ARGN})
endfunction()

hedgerow_add_transport(staged hedgerow)

if(NOT DEFINED MPI_CXX_SKIP_MPICXX)
  set(MPI_CXX_SKIP_MPICXX ON)  # the C++ bindings that MPI 3 removed
endif()
find_package(MPI 3 QUIET COMPONENTS CXX)
if(TARGET MPI::MPI_CXX)
  hedgerow_add_transport(mpi hedgerow MPI::MPI_CXX)
endif()

find_package(Gloo QUIET)
if(TARGET gloo)
  hedgerow_add_transport(gloo hedgerow gloo)
endif()

# NCCL has no package file. Set HEDGEROW_NCCL_INCLUDE and HEDGEROW_NCCL_LIBRARY if it is not beside nvcc or the system's.
if(HEDGEROW_HAS_CUDA)
  find_path(HEDGEROW_NCCL_INCLUDE nccl.h HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  find_library(HEDGEROW_NCCL_LIBRARY nccl HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
  if(HEDGEROW_NCCL_INCLUDE AND HEDGEROW_NCCL_LIBRARY)
    hedgerow_add_transport(nccl hedgerow_cuda ${HEDGEROW_NCCL_LIBRARY})
    target_include_directories(hedgerow_nccl SYSTEM INTERFACE ${HEDGEROW_NCCL_INCLUDE})
  endif()
endif()
