# The extension modules. Gloo and NCCL are each in one of their own, so that the package imports without them.
cmake_minimum_required(VERSION 3.25)
project(hedgerow_python LANGUAGES CXX)

set(HEDGEROW_CUDA AUTO CACHE STRING "Build for GPUs too: AUTO where nvcc is found, ON or OFF")
set(toolkit ${PROJECT_SOURCE_DIR}/../..)
if(EXISTS ${PROJECT_SOURCE_DIR}/toolkit)  # as it does in a source archive
  set(toolkit ${PROJECT_SOURCE_DIR}/toolkit)
endif()
include(${toolkit}/cmake/enable_cuda.cmake)
add_subdirectory(${toolkit} toolkit)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_subdirectory(${toolkit}/examples/c/boosters boosters)

find_package(nlohmann_json 3.11 REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

function(add_extension name library)
  nanobind_add_module(${name} STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN hedgerow ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${name} LIBRARY DESTINATION hedgerow)
endfunction()

add_extension(_core "hedgerow_factory;hedgerow::json" binding/module.cpp binding/data.cpp binding/forest.cpp
              binding/booster.cpp binding/predictor.cpp binding/metrics.cpp)
if(TARGET hedgerow::gloo)
  add_extension(_gloo hedgerow::gloo binding/gloo.cpp)
  target_include_directories(_gloo PRIVATE ${toolkit}/examples/c)
endif()
if(TARGET hedgerow_factory_nccl)
  add_extension(_nccl hedgerow_factory_nccl binding/nccl_module.cpp)
  set_target_properties(_nccl PROPERTIES INSTALL_RPATH "$ORIGIN/../nvidia/nccl/lib")  # where pip puts NCCL
endif()
