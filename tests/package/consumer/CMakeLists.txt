# A project that uses hedgerow. FROM is a package, a subdirectory or git, and PLACE is where it is.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(CCCL)
  enable_language(CUDA)
  cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH nvcc_dir)
endif()
if(CCCL MATCHES "before|twice")
  find_package(CCCL REQUIRED HINTS ${nvcc_dir}/../lib64/cmake)
endif()

if(FROM STREQUAL "package")
  find_package(hedgerow 0.1 REQUIRED PATHS ${PLACE} NO_DEFAULT_PATH COMPONENTS json)
  find_package(hedgerow REQUIRED)
elseif(FROM STREQUAL "subdirectory")
  add_subdirectory(${PLACE} hedgerow)
else()
  include(FetchContent)
  FetchContent_Declare(hedgerow GIT_REPOSITORY ${PLACE} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(hedgerow)
endif()

# Looking for MPI must leave the choice of its C++ bindings to this project.
if(MPI_CXX_COMPILE_DEFINITIONS MATCHES SKIP_MPICXX)
  message(FATAL_ERROR "hedgerow has changed MPI::MPI_CXX, which now defines ${MPI_CXX_COMPILE_DEFINITIONS}")
endif()

if(CCCL MATCHES "after|twice")
  find_package(CCCL REQUIRED HINTS ${nvcc_dir}/../lib64/cmake)
endif()

if(NOT CCCL)
  add_executable(program program.cpp sum.cpp)
  target_link_libraries(program PRIVATE hedgerow::hedgerow)
  target_compile_definitions(program PRIVATE FIRST=sum SECOND=sum NAME=sum)
  add_test(NAME program COMMAND program)
  return()
endif()

# The same kernels in two shared libraries, beside an object from g++.
foreach(name IN ITEMS first second)
  add_library(${name} SHARED sum.cu)
  target_link_libraries(${name} PRIVATE hedgerow::cuda CCCL::CCCL)
  target_compile_definitions(${name} PRIVATE NAME=${name})
endforeach()
add_executable(program program.cpp sum.cpp)
target_link_libraries(program PRIVATE hedgerow::hedgerow first second)
target_compile_definitions(program PRIVATE FIRST=first SECOND=second NAME=sum)
add_test(NAME program COMMAND program)

# It must not compile, even from a prefix that the compiler takes for the system's.
add_library(host_only_policy OBJECT EXCLUDE_FROM_ALL host_only_policy.cu)
target_link_libraries(host_only_policy PRIVATE hedgerow::cuda)
target_include_directories(host_only_policy SYSTEM PRIVATE ${PLACE}/include)
